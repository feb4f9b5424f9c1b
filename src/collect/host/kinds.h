#pragma once

#include <vector>

#include "collect/collector_kind.h"

namespace fleetlens {

// Under node_exporter's names for them, and on or off by default as they are there.
std::vector<CollectorKind> HostCollectorKinds();

}  // namespace fleetlens
