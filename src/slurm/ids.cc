#include "slurm/ids.h"

#include <algorithm>
#include <cstdint>

#include "base/text.h"

namespace fleetlens::slurm {
namespace {

// `range` is like "3", "3-9" or "3-9:2".
bool InRange(std::string_view range, uint32_t task) {
  const auto [bounds, stride] = Cut(range, ":");
  const auto [low, high] = Cut(bounds, "-");
  const auto first = ParseNumber<uint32_t>(low);
  const auto last = high.empty() ? first : ParseNumber<uint32_t>(high);
  const uint32_t step = stride.empty() ? 1 : ParseNumber<uint32_t>(stride).value_or(0);
  return first && last && step > 0 && *first <= task && task <= *last && (task - *first) % step == 0;
}

}  // namespace

std::string_view GroupId(std::string_view display_id) {
  return display_id.substr(0, display_id.find_first_of("_+"));
}

bool CoversArrayTask(std::string_view display_id, std::string_view id) {
  const auto [array, tasks] = Cut(display_id, "_[");
  const auto [wanted_array, wanted_task] = Cut(id, "_");
  const auto task = ParseNumber<uint32_t>(wanted_task);
  if (array != wanted_array || !task) return false;
  const auto ranges = Split(tasks.substr(0, tasks.find_first_of("%]")), ",");
  return std::ranges::any_of(ranges, [&](std::string_view range) { return InRange(range, *task); });
}

}  // namespace fleetlens::slurm
