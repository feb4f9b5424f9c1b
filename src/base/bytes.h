// Sizes as people write and read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fleetlens {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;
constexpr int64_t kGiB = 1024 * kMiB;

// "512", "6.50G", "20GiB", "1 TB". K, M, G, T and P are powers of 1024, as in Slurm; KB to PB of 1000.
Result<int64_t> ParseBytes(std::string_view text);

// Three significant digits: "512 B", "1.50 GiB", "204 MiB".
std::string FormatBytes(double bytes);

}  // namespace fleetlens
