// The syntax that slurm.conf and gres.conf share.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace fleetlens::slurm {

// One line of Key=Value settings, with its continuations.
struct ConfLine {
  std::string place;                                         // "PATH:LINE", for errors.
  std::map<std::string, std::string, std::less<>> settings;  // Keys are in lower case.

  // Empty if the line does not have `key`.
  std::string_view operator[](std::string_view key) const;
};

// The lines that have settings, with those of included files in their place. `cluster` is what %c in an
// Include stands for, until a line sets ClusterName. kNotFound only if `path` itself does not exist.
Result<std::vector<ConfLine>> ReadConfLines(const std::string& path, std::string cluster = "");

}  // namespace fleetlens::slurm
