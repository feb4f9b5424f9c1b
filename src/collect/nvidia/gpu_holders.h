// From the ids that device plugins give the kubelet to GPUs and MIG instances.
//
//   GPU-UUID                 a GPU              nvidia0       the same on GKE, by minor number
//   MIG-UUID                 a MIG device       nvidia0/gi3   an instance on GKE
//   MIG-GPU-UUID/GI/CI       the same before driver 470
//
// A time slice of any of them has "::N" after it, or on GKE "/vgpuN".
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "collect/nvidia/report.h"
#include "collect/pods/holders.h"

namespace fleetlens {

using GpuPlace = std::pair<uint32_t, std::optional<uint32_t>>;  // NVML's index, and the MIG instance.

// Who holds a whole GPU holds all its instances. A lost GPU counts as one without any.
Holdings<GpuPlace> HoldersOfGpus(const kube::DeviceGrants& grants, const GpuReport& report);

}  // namespace fleetlens
