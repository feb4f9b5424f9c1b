// The files of deploy/ that the program carries.
#pragma once

#include <span>
#include <string_view>

namespace fleetlens {

struct DeployFile {
  std::string_view name;  // Its path below deploy/.
  std::string_view digest;
  std::string_view content;
};

// Defined in a source file that cmake/EmbedFiles.cmake writes.
std::span<const DeployFile> DeployFiles();

}  // namespace fleetlens
