#pragma once

#include <string>
#include <vector>

namespace fleetlens {

// Those of the config's sections 'server' and 'agent', like "server.retention_size".
std::vector<std::string> ProgramKeys();

}  // namespace fleetlens
