#include "analysis/attribution.h"

#include <algorithm>

namespace fleetlens {
namespace {

const GpuGrant* FindGrant(const NodeShare& share, const Device& device) {
  const auto found = std::ranges::find(share.grants, device.scheduler_index, &GpuGrant::index);
  return found == share.grants.end() ? nullptr : &*found;
}

}  // namespace

bool MayHold(const NodeShare& share, const Device& device) {
  if (!share.grants.empty()) return !device.scheduler_index || FindGrant(share, device) != nullptr;
  return share.whole || share.gpus != 0;
}

std::vector<HeldDevice> HeldDevices(const NodeShare& share, const NodeUsage& node) {
  std::vector<const DeviceUsage*> candidates;
  for (const auto& [id, usage] : node.devices) {
    if (MayHold(share, usage.device)) candidates.push_back(&usage);
  }
  std::ranges::stable_sort(candidates, {}, [](const DeviceUsage* usage) { return usage->device.index; });

  const size_t granted = std::max(share.grants.size(), static_cast<size_t>(share.gpus.value_or(0)));
  const bool holds_all = granted > 0 ? granted >= candidates.size() : share.whole;
  std::vector<HeldDevice> held;
  for (const DeviceUsage* usage : candidates) {
    if (const GpuGrant* grant = FindGrant(share, usage->device)) {
      held.push_back({usage, Attribution::kScheduler, grant->share});
    } else if (holds_all) {
      held.push_back({usage, Attribution::kWholeNode});
    } else if (usage->had_process) {
      held.push_back({usage, Attribution::kProcess});
    }
  }
  // Processes on more devices than were granted do not tell which of them are the run's own.
  if (granted > 0 && held.size() > granted) {
    std::erase_if(held, [](const HeldDevice& device) { return device.attribution == Attribution::kProcess; });
  }
  if (held.size() < granted) held.resize(granted);
  return held;
}

}  // namespace fleetlens
