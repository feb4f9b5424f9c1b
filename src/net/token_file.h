#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace fleetlens {

// The tokens in a file, one a line; at least one. Blank lines and those that start with # are skipped.
// A sender uses the first. Errors never quote the content.
Result<std::vector<std::string>> ReadTokenFile(const std::string& path);

}  // namespace fleetlens
