#include "slurm/node_state.h"

#include <algorithm>

#include "base/text.h"

namespace fleetlens::slurm {

Status SetNodeState(std::span<const std::string_view> words, SchedulerNode& node) {
  if (node.name.empty() || words.empty()) return Invalid("node '{}' lacks its name or its state", node.name);
  node.state = ToUpper(words.front());
  for (const std::string_view flag : words.subspan(1)) node.flags.push_back(ToUpper(flag));
  std::ranges::sort(node.flags);
  return {};
}

std::string NodeStatus(const SchedulerNode& node) {
  const auto has = [&](std::string_view flag) { return std::ranges::count(node.flags, flag) > 0; };
  const bool busy = node.state == "ALLOCATED" || node.state == "MIXED";
  const bool idle = node.state == "IDLE";
  const bool completing = has("COMPLETING");
  if (has("INVALID_REG")) return "inval";
  if (has("MAINTENANCE") && idle && !has("DRAIN")) return "maint";
  if ((has("REBOOT_REQUESTED") || has("REBOOT_ISSUED")) && !busy) return "reboot";
  if (has("DRAIN")) return busy || completing ? "draining" : "drained";
  if (has("FAIL")) return busy || completing ? "failing" : "fail";
  if (completing && (idle || node.state == "MIXED")) return "completing";
  if (idle && has("RESERVED")) return "reserved";
  if (idle && has("PLANNED")) return "planned";
  return ToLower(node.state);
}

}  // namespace fleetlens::slurm
