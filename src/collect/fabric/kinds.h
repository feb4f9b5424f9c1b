#pragma once

#include <vector>

#include "collect/collector_kind.h"

namespace fleetlens {

// EFA, InfiniBand and the Lustre client.
std::vector<CollectorKind> FabricCollectorKinds();

}  // namespace fleetlens
