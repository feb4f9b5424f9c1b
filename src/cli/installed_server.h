// The server that the .deb or the install script has set up on this machine.
#pragma once

#include <string>
#include <string_view>

namespace fleetlens {

constexpr std::string_view kServicesConfig = "/etc/fleetlens/fleetlens.yaml";

// The data folder for a command that was given none: $FLEETLENS_DATA; else that server's, if this user may
// write there; else the user's own.
std::string UsualDataFolder();

}  // namespace fleetlens
