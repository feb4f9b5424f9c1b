// zstd, with its checksum. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace fleetlens {

std::string Compress(std::string_view bytes);
Result<std::string> Decompress(std::string_view compressed);

}  // namespace fleetlens
