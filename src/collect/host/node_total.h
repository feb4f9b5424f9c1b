#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fleetlens {

// The sum of one counter over a node's devices. It starts at 0 and adds up their increases, so it neither
// jumps nor falls when a device appears, vanishes or is reset.
class NodeTotal {
 public:
  void Observe(std::string_view device, uint64_t counter);

  // Returns the total, and forgets the devices that were not observed since the last call. If none was, the
  // total is unknown and nothing is forgotten: the next good reading makes up for a failed one.
  std::optional<double> EndReading();

 private:
  struct Device {
    uint64_t counter = 0;
    bool observed = false;
  };

  std::map<std::string, Device, std::less<>> devices_;
  uint64_t total_ = 0;
  bool any_observed_ = false;
};

}  // namespace fleetlens
