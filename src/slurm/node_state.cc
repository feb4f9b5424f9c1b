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

}  // namespace fleetlens::slurm
