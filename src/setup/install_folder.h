// The folder from which the nodes of a Slurm cluster install fleetlens.
//
//   nodes/       install.sh, options, agent.token, the packages and SHA256SUMS: for every node to read
//   controller/  viewer.token and admin.token: for the controller alone
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace fleetlens::setup {

// deploy/install/install.sh, with its parts in place of the lines that read them.
std::string InstallScript();

// `options`, the text of that file, with "NAME=VALUE" in place of the name's line or of its example.
Result<std::string> WithInstallOption(std::string_view options, std::string_view assignment);

// Refuses what install.sh would, and keys that are not among `config_keys`, like "server.retention". A hook
// exits 0 regardless, so such a slip would otherwise show only as a new cluster without fleetlens.
Status CheckInstallOptions(std::string_view options, const std::vector<std::string>& config_keys);

struct InstallChoices {
  std::vector<std::string> packages;     // Tarballs. Each replaces the folder's one for its architecture.
  std::vector<std::string> assignments;  // For WithInstallOption.
  bool force = false;                    // As for WriteFiles. Even so, no token is replaced.
  std::vector<std::string> config_keys;  // For CheckInstallOptions.
};

// Creates the folder or brings it up to date, and returns the paths that it wrote.
Result<std::vector<std::string>> WriteInstallFolder(const std::string& folder, const InstallChoices& choices);

}  // namespace fleetlens::setup
