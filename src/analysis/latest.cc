#include "analysis/latest.h"

#include "analysis/segments.h"

namespace fleetlens {
namespace {

constexpr int kMissedSamples = 3;

std::optional<double> LatestValue(const Series& series, TimeSpan recent, const Sampling& sampling) {
  if (FindSignal(series.signal)->kind != SignalKind::kCounter) return series.buckets.back().last;
  const std::vector<Segment> rates = RateSegments(series.buckets, recent, sampling);
  return rates.empty() ? std::nullopt : std::optional(rates.back().value);
}

}  // namespace

Result<LatestReadings> ReadLatest(const std::vector<std::string>& hosts, const SeriesSource& source,
                                  Time now) {
  using enum Signal;
  ASSIGN_OR_RETURN(const auto all,
                   source.ReadAll({.nodes = hosts,
                                   .signals = {kNodeCpuTime, kNodeMemoryTotal, kNodeMemoryAvailable,
                                               kDeviceUtilization, kDeviceMemoryUsed, kDeviceMemoryFree,
                                               kDevicePower, kDeviceTemperature, kDeviceInfo},
                                   .span = {now - kLongestSegment, now + 1min}}));
  const Sampling sampling = InferSampling(all);
  const TimeSpan recent{now - sampling.interval * kMissedSamples - 5s, Time::max()};

  LatestReadings latest;
  std::map<Signal, std::string_view> host_of;  // As in Measure: no signal counts under two names.
  for (const Series& series : all) {
    const Time time = series.buckets.back().last_time;
    if (!recent.Contains(time) ||
        host_of.try_emplace(series.signal, series.node).first->second != series.node)
      continue;
    latest.time = std::max(latest.time, std::optional(time));
    LatestValues& values = series.subject.empty() ? latest.node : latest.devices[series.subject];
    if (const auto value = LatestValue(series, recent, sampling)) values[series.signal] += *value;
  }
  if (latest.node.contains(kNodeMemoryTotal) && latest.node.contains(kNodeMemoryAvailable)) {
    latest.node[kNodeMemoryUsed] = latest.node[kNodeMemoryTotal] - latest.node[kNodeMemoryAvailable];
  }
  return latest;
}

}  // namespace fleetlens
