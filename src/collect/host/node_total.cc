#include "collect/host/node_total.h"

#include <utility>

namespace fleetlens {

void NodeTotal::Observe(std::string_view device, uint64_t counter) {
  auto found = devices_.find(device);
  if (found == devices_.end()) found = devices_.emplace(device, Device{counter}).first;
  if (counter > found->second.counter) total_ += counter - found->second.counter;
  found->second = {.counter = counter, .observed = true};
  any_observed_ = true;
}

std::optional<double> NodeTotal::EndReading() {
  if (!std::exchange(any_observed_, false)) return std::nullopt;
  std::erase_if(devices_, [](const auto& entry) { return !entry.second.observed; });
  for (auto& [name, device] : devices_) device.observed = false;
  return static_cast<double>(total_);
}

}  // namespace fleetlens
