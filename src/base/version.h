#pragma once

#include <string_view>

namespace fleetlens {

// This build's release, like "1.2.3".
std::string_view Version();

}  // namespace fleetlens
