#include "analysis/attribution.h"

#include <algorithm>
#include <cmath>

namespace fleetlens {
namespace {

const GpuGrant* FindGrant(const NodeShare& share, const Device& device) {
  const auto found = std::ranges::find(share.grants, device.scheduler_index, &GpuGrant::index);
  return found == share.grants.end() ? nullptr : &*found;
}

// Those that the kubelet gave to the run's pods.
std::vector<HeldDevice> DevicesOfPods(std::span<const DeviceUsage* const> candidates) {
  std::vector<HeldDevice> held;
  for (const DeviceUsage* usage : candidates) {
    const auto given = usage->tracks.find(Signal::kDevicePod);
    if (given == usage->tracks.end()) continue;
    const double share = std::round(given->second.total.mean().value_or(1) * 1e4) / 1e4;
    held.push_back({usage, Attribution::kScheduler, share});
  }
  return held;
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

  if (std::vector<HeldDevice> given = DevicesOfPods(candidates); !given.empty()) return given;

  // Without the kubelet's word, all that is known of a time slice is its size.
  const double part =
      share.pods.empty() ? 1 : std::min(PeakRequests(share.pods).accelerators.value_or(1), 1.0);
  const size_t granted = std::max(share.grants.size(), static_cast<size_t>(share.gpus.value_or(0)));
  const bool holds_all = granted > 0 ? granted >= candidates.size() : share.whole;
  std::vector<HeldDevice> held;
  for (const DeviceUsage* usage : candidates) {
    if (const GpuGrant* grant = FindGrant(share, usage->device)) {
      held.push_back({usage, Attribution::kScheduler, grant->share});
    } else if (holds_all) {
      held.push_back({usage, Attribution::kWholeNode, part});
    } else if (usage->had_process) {
      held.push_back({usage, Attribution::kProcess, part});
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
