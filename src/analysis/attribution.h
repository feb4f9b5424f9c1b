// Which of a node's accelerators a run held. The scheduler decides; the agent only supplies the mapping.
#pragma once

#include <cstdint>
#include <vector>

#include "model/job.h"
#include "model/usage.h"

namespace fleetlens {

enum class Attribution : uint8_t {
  kScheduler,  // It, or the kubelet, named this device.
  kWholeNode,  // The run held the node, or as many devices as it has.
  kProcess,    // The run's processes were seen on it.
  kUnknown,    // The run held a device, and we cannot tell which.
};

struct HeldDevice {
  const DeviceUsage* usage = nullptr;  // Null if unknown.
  Attribution attribution = Attribution::kUnknown;
  double share = 1;
};

// False only where the run certainly did not hold the device.
bool MayHold(const NodeShare& share, const Device& device);

// In the driver's order, with the unknown ones last. It points into `node`.
std::vector<HeldDevice> HeldDevices(const NodeShare& share, const NodeUsage& node);

}  // namespace fleetlens
