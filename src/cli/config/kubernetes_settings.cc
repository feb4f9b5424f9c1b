#include "cli/config/kubernetes_settings.h"

namespace fleetlens {

std::vector<Setting> KubernetesSettings(ServerOptions&) { return {}; }

}  // namespace fleetlens
