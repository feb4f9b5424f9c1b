#include "model/node.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetlens {
namespace {

// A node that is powered down is not among these: Slurm starts it for a job.
constexpr auto kBlockingFlags = std::to_array<std::string_view>(
    {"DRAIN", "FAIL", "INVALID_REG", "MAINTENANCE", "NOT_RESPONDING", "POWERING_DOWN", "REBOOT_ISSUED"});

}  // namespace

bool IsSchedulable(const SchedulerNode& node) {
  const bool up = node.state == "IDLE" || node.state == "MIXED" || node.state == "ALLOCATED";
  return up && std::ranges::find_first_of(node.flags, kBlockingFlags) == node.flags.end();
}

std::string FullState(const SchedulerNode& node) {
  return node.flags.empty() ? node.state : node.state + "+" + Join(node.flags, "+");
}

Instance InstanceOf(const Series& info) {
  return {.instance_id = info.details.at(0),
          .instance_type = info.details.at(1),
          .boot_id = info.details.at(2),
          .addresses = info.details.at(3)};
}

Device DeviceOf(const Series& info) {
  return {.id = info.subject,
          .index = ParseNumber<int>(info.details.at(0)),
          .minor = ParseNumber<int>(info.details.at(1)),
          .scheduler_index = ParseNumber<int>(info.details.at(2)),
          .model = info.details.at(3)};
}

}  // namespace fleetlens
