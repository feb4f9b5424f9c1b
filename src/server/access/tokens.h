// The token files of the data folder, one for each role.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "server/access/caller.h"
#include "server/access/refreshed.h"

namespace fleetlens {

std::string_view TokenFileName(Role role);
std::string TokenPath(const std::string& data_folder, Role role);

// Writes those that are absent, and checks the others.
Status PrepareTokenFiles(const std::string& data_folder);

// For a folder that someone else keeps, such as a Kubernetes Secret. Nothing is written.
Status CheckTokenFiles(const std::string& folder);

// Thread-safe.
class Tokens {
 public:
  explicit Tokens(const std::string& data_folder);

  // A change to a file counts within a second.
  std::set<Role> RolesOf(std::string_view token, Time now);

 private:
  Refreshed<std::map<Role, std::vector<std::string>>> files_;
};

}  // namespace fleetlens
