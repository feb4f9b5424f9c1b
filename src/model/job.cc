#include "model/job.h"

namespace fleetlens {

std::vector<std::string> HostNames(const NodeShare& share) {
  std::vector<std::string> names = {share.node};
  names.insert(names.end(), share.aliases.begin(), share.aliases.end());
  return names;
}

TimeSpan HeldSpan(const NodeShare& share, TimeSpan job) {
  const Time from = share.pods.empty()
                        ? job.from
                        : std::max(job.from, std::min<Time>(share.pods.front().start, job.to - 1s));
  return {from, std::min(job.to, std::max<Time>(share.released.value_or(job.to), from + 1s))};
}

std::vector<TimeSpan> HeldStretches(const NodeShare& share, TimeSpan job) {
  std::vector<TimeSpan> spans;
  spans.reserve(share.pods.size());
  for (const Pod& pod : share.pods)
    spans.push_back({std::max(pod.start, job.from), std::min(SpanOf(pod).to, job.to)});
  spans = MergedSpans(std::move(spans));
  if (spans.empty()) spans.push_back(HeldSpan(share, job));
  return spans;
}

Duration HeldTime(const NodeShare& share, TimeSpan job) {
  Duration total{};
  for (const TimeSpan stretch : HeldStretches(share, job)) total += stretch.length();
  return total;
}

std::optional<TimeSpan> HeldSpan(const Job& job, Time now) {
  if (!job.start) return std::nullopt;
  return TimeSpan{*job.start, std::max<Time>(job.end.value_or(now), *job.start + 1s)};
}

}  // namespace fleetlens
