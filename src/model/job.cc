#include "model/job.h"

namespace fleetlens {

std::vector<std::string> HostNames(const NodeShare& share) {
  std::vector<std::string> names = {share.node};
  names.insert(names.end(), share.aliases.begin(), share.aliases.end());
  return names;
}

TimeSpan HeldSpan(const NodeShare& share, TimeSpan job) {
  return {job.from, std::min(job.to, std::max<Time>(share.released.value_or(job.to), job.from + 1s))};
}

std::optional<TimeSpan> HeldSpan(const Job& job, Time now) {
  if (!job.start) return std::nullopt;
  return TimeSpan{*job.start, std::max<Time>(job.end.value_or(now), *job.start + 1s)};
}

}  // namespace fleetlens
