#pragma once

#include <optional>

#include "collect/neuron/report.h"
#include "collect/pods/holders.h"

namespace fleetlens::neuron {

// By core. Neuron's device plugin names a device or a core by its index on the node, and who holds a device
// holds all its cores. Without `hardware`, nothing can be matched.
Holdings<int> HoldersOfCores(const kube::DeviceGrants& grants, const std::optional<Hardware>& hardware);

}  // namespace fleetlens::neuron
