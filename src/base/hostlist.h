// Slurm's short way to write many names, like "gpu[01-04,9],login".
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace fleetlens {

constexpr size_t kMostHosts = 1'000'000;

// The names, in the order written. Padding is kept, and several brackets multiply.
// More than `most` names are refused before any is made, and so are names of over 64 bytes times `most` in
// all.
Result<std::vector<std::string>> ExpandHostlist(std::string_view hostlist, size_t most = kMostHosts);

// A hostlist that expands to `names`.
std::string CompressHostlist(std::span<const std::string> names);

}  // namespace fleetlens
