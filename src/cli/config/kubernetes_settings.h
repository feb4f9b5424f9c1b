#pragma once

#include <vector>

#include "cli/config/setting.h"
#include "server/server.h"

namespace fleetlens {

// Flags of the server, and keys under `server:`, for taking runs from Kubernetes.
std::vector<Setting> KubernetesSettings(ServerOptions& server);

}  // namespace fleetlens
