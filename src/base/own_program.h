#pragma once

#include <string>
#include <vector>

namespace fleetlens {

// The words that start this program again, followed by `argument`. They hold even after an upgrade has
// replaced its file, and name the loader and its options if it was started through one, as in `ld.so
// PROGRAM`.
std::vector<std::string> OwnProgramWith(std::string argument);

}  // namespace fleetlens
