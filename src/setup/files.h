// What is generated, and how it gets onto the disk.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace fleetlens::setup {

struct File {
  std::string path;
  std::string content;
};

// `text` as a YAML scalar in double quotes, which any reader takes for that very text.
std::string YamlString(std::string_view text);

// Writes those that do not have their content yet, and returns their paths. Missing folders are created, and
// all that is new can be read by everyone. Unless `force`, one file with other content keeps all from being
// written. A replaced file keeps its owner and mode.
Result<std::vector<std::string>> WriteFiles(std::span<const File> files, bool force);

}  // namespace fleetlens::setup
