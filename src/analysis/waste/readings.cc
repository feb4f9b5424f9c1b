#include "analysis/waste/readings.h"

#include <algorithm>

#include <cmath>
#include "analysis/findings/working_power.h"
#include "analysis/segments.h"

namespace fleetlens::waste {
namespace {

using enum Signal;

bool IsOfPower(const Series& series) {
  return series.signal == kDevicePower || series.signal == kDevicePowerLimit;
}

TimeSpan Around(TimeSpan span) { return {span.from - kLongestSegment, span.to + kLongestSegment}; }

TimeSpan StepOf(TimeSpan piece) {
  const Time from = AlignDown(piece.from, kStep);
  return {from, from + kStep};
}

std::span<const Bucket> Within(const Series& series, TimeSpan span) {
  const auto begin = std::ranges::lower_bound(series.buckets, span.from, {}, &Bucket::first_time);
  return {begin, std::ranges::lower_bound(begin, series.buckets.end(), span.to, {}, &Bucket::first_time)};
}

// By the samples of the step, or else the last few, so that a change of interval does not look like gaps.
Sampling SamplingIn(const Series& series, TimeSpan step) {
  constexpr ptrdiff_t kFewest = 4;
  const std::span<const Bucket> all = series.buckets;
  const std::span<const Bucket> own = Within(series, step);
  const ptrdiff_t first = own.data() - all.data();
  const ptrdiff_t end = std::min(std::max(first + std::ssize(own), kFewest), std::ssize(all));
  const ptrdiff_t begin = std::max<ptrdiff_t>(std::min(first, end - kFewest), 0);
  const Series nearby{.buckets = {all.begin() + begin, all.begin() + end}};
  return InferSampling({&nearby, 1});
}

Level LevelOf(std::span<const Segment> segments, TimeSpan piece, TimeSpan held) {
  const TimeSpan judged = Overlap(StepOf(piece), held);
  double amount = 0;
  Duration observed{};
  Duration covered{};
  for (const Segment& segment : segments) {
    const Duration length = Overlap(segment.span, judged).length();
    amount += segment.value * Seconds(length);
    observed += length;
    covered += Overlap(segment.span, piece).length();
  }
  if (covered == 0s) return {};
  return {amount / Seconds(observed), std::min(Seconds(covered) / Seconds(piece.length()), 1.0)};
}

bool IsOfRun(const Hold& hold, const std::string& job_id) {
  return std::ranges::count(hold.job_ids, job_id) > 0;
}

// The last of the device's series of this signal that has samples around `span`.
const Series* Find(const DeviceSeries& device, Signal signal, TimeSpan span) {
  const Series* found = nullptr;
  for (const Series* series : device.all) {
    if (series->signal == signal && !Within(*series, Around(span)).empty()) found = series;
  }
  return found;
}

}  // namespace

Result<std::vector<Series>> ReadSeries(const SeriesSource& source, std::vector<std::string> hosts,
                                       TimeSpan span) {
  SeriesQuery query{.nodes = std::move(hosts), .span = Around(span)};
  std::vector<Series> all;
  std::map<Signal, std::string> host_of;
  const auto read = [&](std::vector<Signal> signals) {
    query.signals = std::move(signals);
    return source.Read(query, [&](Series series) {
      if (host_of.try_emplace(series.signal, series.node).first->second == series.node)
        all.push_back(std::move(series));
    });
  };
  RETURN_IF_ERROR(read({kNodeInfo, kNodeBootTime, kDeviceInfo, kDeviceJob, kDevicePod, kDeviceUtilization}));
  if (!host_of.contains(kDeviceInfo) && !host_of.contains(kDeviceUtilization)) {
    RETURN_IF_ERROR(read({kNodeCpuTime, kJobCpuTime}));
    return all;
  }
  if (std::ranges::any_of(all, [](const Series& one) { return PhysicalId(one.subject) != one.subject; }))
    RETURN_IF_ERROR(read({kDeviceMemoryUsed, kDeviceMemoryFree}));
  query.span.from = AlignDown(query.span.from, kStep);
  query.step = kStep;
  RETURN_IF_ERROR(read({kDevicePower, kDevicePowerLimit}));
  return all;
}

Readings::Readings(std::span<const Series> series)
    : series_(series), restarts_(InferSampling(series).restarts) {
  for (const Series& one : series) {
    if (FindSignal(one.signal)->subject != Subject::kDevice) continue;
    DeviceSeries& device = devices_[one.subject];
    device.id = one.subject;
    (IsOfPower(one) ? device.power : device.all).push_back(&one);
  }
}

int64_t Readings::CountSamples(TimeSpan span) const {
  int64_t count = 0;
  for (const Series& series : series_) count += std::ssize(Within(series, Around(span)));
  return count;
}

std::vector<TimeSpan> Readings::Reported(TimeSpan span) const {
  // Our agent sends its info with all else, so the other series would add nothing.
  const bool has_info = std::ranges::any_of(series_, [&](const Series& series) {
    return series.signal == kNodeInfo && !Within(series, span).empty();
  });
  std::vector<TimeSpan> reported;
  for (const Series& series : series_) {
    if ((has_info && series.signal != kNodeInfo) || IsOfPower(series) || Within(series, Around(span)).empty())
      continue;
    for (TimeSpan step = StepOf(span); step.from < span.to; step = {step.to, step.to + kStep}) {
      for (const Segment& segment : GaugeSegments(series.buckets, Around(step), SamplingIn(series, step))) {
        const TimeSpan part = Overlap(segment.span, Overlap(step, span));
        if (part.length() == 0s) continue;
        if (reported.empty() || reported.back().to != part.from) reported.push_back(part);
        reported.back().to = part.to;
      }
    }
  }
  return reported;
}

std::vector<const DeviceSeries*> Readings::DevicesAt(Time time, TimeSpan hour) const {
  const auto next = std::ranges::upper_bound(restarts_, time);
  const TimeSpan boot{next == restarts_.begin() ? Time::min() : next[-1],
                      next == restarts_.end() ? Time::max() : *next};
  const TimeSpan span = Overlap(Around(hour), boot);
  std::vector<const DeviceSeries*> found;
  for (const auto& [id, device] : devices_) {
    if (std::ranges::any_of(device.all, [&](const Series* series) { return !Within(*series, span).empty(); }))
      found.push_back(&device);
  }
  return found;
}

Level Readings::CpuOfNode(TimeSpan piece, TimeSpan held) const {
  // A stock exporter has a series for each CPU and mode.
  Level total;
  for (const Series& series : series_) {
    if (series.signal != kNodeCpuTime) continue;
    const auto segments = RateSegments(Within(series, Around(StepOf(piece))), held, {.restarts = restarts_});
    const Level level = LevelOf(segments, piece, held);
    total = {total.mean + level.mean, std::max(total.coverage, level.coverage)};
  }
  return total;
}

Level Readings::CpuOfRun(TimeSpan piece, const Hold& hold) const {
  const TimeSpan span = Overlap(Around(StepOf(piece)), hold.span);
  std::vector<Bucket> buckets;
  for (const Series& series : series_) {
    if (series.signal != kJobCpuTime || !IsOfRun(hold, series.subject)) continue;
    const std::span<const Bucket> own = Within(series, span);
    buckets.insert(buckets.end(), own.begin(), own.end());
  }
  // A cgroup's counter starts from zero with the job.
  if (span.from == hold.span.from) buckets.insert(buckets.begin(), Bucket::Of(span.from, 0));
  std::ranges::stable_sort(buckets, {}, &Bucket::first_time);
  return LevelOf(RateSegments(buckets, span, {}), piece, hold.span);
}

Level Utilization(const DeviceSeries& device, TimeSpan piece, TimeSpan held) {
  const TimeSpan step = StepOf(piece);
  const Series* series = Find(device, kDeviceUtilization, step);
  if (series == nullptr) return {};
  return LevelOf(GaugeSegments(series->buckets, Overlap(Around(step), held), SamplingIn(*series, step)),
                 piece, held);
}

bool DrawsWorkingPower(const DeviceSeries& device, TimeSpan piece, TimeSpan held) {
  // A MIG instance reports the power of its whole GPU.
  if (PhysicalId(device.id) != device.id) return false;
  const TimeSpan step = StepOf(piece);
  double watts = 0;
  std::optional<double> limit;
  for (const Series* series : device.power) {
    const std::span<const Bucket> lately = Within(*series, {step.from - kStep, step.to});
    if (lately.empty()) continue;
    const Bucket& bucket = lately.back();
    if (series->signal == kDevicePowerLimit) {
      limit = bucket.max;
    } else if (held.Contains(bucket.first_time) && held.Contains(bucket.last_time)) {
      watts = bucket.mean();
    } else if (bucket.last_time >= held.from && bucket.first_time < held.to) {
      watts = bucket.min;  // The higher samples may be another run's.
    }
  }
  return limit && watts > WorkingWatts(*limit);
}

bool WasSeen(const DeviceSeries& device, TimeSpan span) {
  return std::ranges::any_of(device.all,
                             [&](const Series* series) { return !Within(*series, StepOf(span)).empty(); });
}

bool HadProcess(const DeviceSeries& device, const Hold& hold, TimeSpan span) {
  return std::ranges::any_of(device.all, [&](const Series* series) {
    return series->signal == kDeviceJob && IsOfRun(hold, series->details.at(0)) &&
           std::ranges::any_of(Within(*series, Overlap(Around(span), hold.span)),
                               [](const Bucket& bucket) { return bucket.max > 0; });
  });
}

double ShareOfPod(const DeviceSeries& device, const Hold& hold, TimeSpan piece) {
  if (hold.pod.empty()) return 0;
  double share = 0;
  for (const Series* series : device.all) {
    if (series->signal != kDevicePod) continue;
    // A pod keeps its devices for life, so a piece without a sample goes by the nearest.
    const std::span<const Bucket> all = Within(*series, hold.span);
    if (all.empty() || PodNameOf(*series) != hold.pod) continue;
    const std::span<const Bucket> own = Within(*series, Overlap(piece, hold.span));
    if (own.empty()) share += own.data() == all.data() ? all.front().mean() : own.data()[-1].mean();
    for (const Bucket& bucket : own) share += bucket.mean() / static_cast<double>(own.size());
  }
  return std::round(share * 1e4) / 1e4;
}

std::optional<int> SchedulerIndex(const DeviceSeries& device, TimeSpan span) {
  for (const Series* series : device.all) {
    if (series->signal != kDeviceInfo || Within(*series, Around(span)).empty()) continue;
    if (const auto index = DeviceOf(*series).scheduler_index) return index;
  }
  return std::nullopt;
}

double MemoryBytes(const DeviceSeries& device, TimeSpan span) {
  const Series* used = Find(device, kDeviceMemoryUsed, span);
  const Series* free = Find(device, kDeviceMemoryFree, span);
  if (used == nullptr || free == nullptr) return 0;
  return Within(*used, Around(span)).back().last + Within(*free, Around(span)).back().last;
}

}  // namespace fleetlens::waste
