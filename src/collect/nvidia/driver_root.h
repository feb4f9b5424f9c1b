// Finding NVML in another file system than our own, like the host's from within a container.
#pragma once

#include <optional>
#include <string>

namespace fleetlens {

constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

// The variable through which the helper process is told of that root.
constexpr const char* kDriverRootVariable = "FLEETLENS_NVIDIA_DRIVER_ROOT";

// The library's file in the usual folders below `root`, or below where the GPU Operator and GKE put a driver
// there. Links are followed as from within that root.
std::optional<std::string> FindNvmlBelow(const std::string& root);

}  // namespace fleetlens
