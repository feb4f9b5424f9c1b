#include "history/import_survey.h"

#include <algorithm>

#include "analysis/segments.h"

namespace fleetlens {
namespace {

constexpr Duration kDay = 24h;
constexpr Duration kLongestCount = 30min;

}  // namespace

Result<bool> SeriesSurvey::MayHaveSamples(const Job& job, Time now) {
  const std::optional<TimeSpan> held = HeldSpan(job, now);
  if (!held) return false;
  const TimeSpan span{held->from - kLongestSegment, held->to + kLongestSegment};
  if (span.to + kLatestSample > now) return true;
  for (Time day = AlignDown(span.to, kDay); day + kDay > span.from; day -= kDay) {
    for (const NodeShare& share : job.shares) {
      if (days_with_samples_.contains(day)) return true;
      if (empty_days_.contains({day, share.node})) continue;
      RETURN_IF_ERROR(
          series_.Read({.nodes = HostNames(share), .span = {day, day + kDay}, .step = kDay, .sketch = true},
                       [&](const Series&) { days_with_samples_.insert(day); }));
      if (days_with_samples_.contains(day)) return true;
      empty_days_.emplace(day, share.node);
    }
  }
  return false;
}

Status SeriesSurvey::ShareOutGpus(Job& job) const {
  const auto told = [](const NodeShare& share) { return share.gpus.has_value(); };
  if (job.gpus.value_or(0) == 0 || std::ranges::all_of(job.shares, told)) return {};
  const TimeSpan span{std::max(*job.start, *job.end - kLongestCount), *job.end + 1s};
  std::vector<int> counts;
  int total = 0;
  for (const NodeShare& share : job.shares) {
    std::set<std::string> devices;
    const SeriesQuery query{.nodes = HostNames(share),
                            .signals = {Signal::kDeviceInfo, Signal::kDeviceUtilization},
                            .span = span,
                            .step = span.length()};
    RETURN_IF_ERROR(series_.Read(query, [&](const Series& series) { devices.insert(series.subject); }));
    total += counts.emplace_back(static_cast<int>(devices.size()));
    if (devices.empty() || total > *job.gpus) return {};
  }
  if (total < *job.gpus) return {};
  for (size_t i = 0; i < counts.size(); ++i) job.shares[i].gpus = counts[i];
  return {};
}

}  // namespace fleetlens
