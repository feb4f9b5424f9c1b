#include "analysis/charts/charts.h"

#include <algorithm>

#include "analysis/node_series.h"

namespace fleetlens {
namespace {

using enum Signal;

// Buckets need not line up with the grid's steps, so each is only a part of one. No rate is taken over more
// than kLongestSegment.
Duration BucketLength(const ChartGrid& grid) { return std::clamp<Duration>(grid.step / 4, 1s, 5min); }

// Counters of a node with several series are parts of a whole. The others have several only one after
// another.
void AddSeries(Lines& lines, const Series& series, const ChartGrid& grid, TimeSpan span,
               const Sampling& sampling) {
  const SignalInfo& info = *FindSignal(series.signal);
  const bool counter = info.kind == SignalKind::kCounter;
  const Means means = MeansOn(
      grid, counter ? RateSegments(series.buckets, span, sampling) : HeldSegments(series.buckets), span);
  if (!means.empty())
    (counter && info.subject == Subject::kNode ? AddLine : RaiseLine)(lines[series.signal], means);
}

// Combines two of the lines where both have a value.
template <typename Combine>
Means Pairwise(const Lines& lines, Signal first, Signal second, Combine combine) {
  if (!lines.contains(first) || !lines.contains(second)) return {};
  Means means = lines.at(first);
  std::ranges::transform(means, lines.at(second), means.begin(), [&](auto a, auto b) {
    return a && b ? std::optional(combine(*a, *b)) : std::nullopt;
  });
  return means;
}

std::optional<double> MemoryTotal(const Lines& lines) {
  const Means totals = Pairwise(lines, kDeviceMemoryUsed, kDeviceMemoryFree, std::plus());
  return totals.empty() ? std::nullopt : std::ranges::max(totals);
}

}  // namespace

std::string LineName(Signal signal) {
  switch (signal) {
    case kNodeCpuTime: return "cpu_cores";
    case kNodeMemoryUsed:
    case kDeviceMemoryUsed: return "memory_bytes";
    case kNodeMemoryTotal: return "memory_total_bytes";
    case kDeviceUtilization: return "utilization";
    case kDevicePower: return "power_watts";
    case kDeviceTemperature: return "temperature_celsius";
    default: break;
  }
  const SignalInfo& info = *FindSignal(signal);
  return std::string(info.name) + (info.kind == SignalKind::kCounter ? "_per_second" : "");
}

Result<Charts> ReadNodeCharts(SeriesQuery query, const ChartGrid& grid, const SeriesSource& source) {
  return ReadNodeCharts(std::move(query), grid,
                        [&](const SeriesQuery& full) { return ReadNode(full, source); });
}

Result<Charts> ReadNodeCharts(SeriesQuery query, const ChartGrid& grid, const NodeReader& read) {
  Charts charts{.grid = grid};
  const TimeSpan span{std::max(query.span.from, grid.from - kLongestSegment),
                      std::min(query.span.to, grid.span().to + kLongestSegment)};
  if (span.length() == 0s) return charts;
  query.span = span;
  query.step = BucketLength(grid);
  query.sketch = true;
  query.signals.insert(query.signals.end(), {kNodeInfo, kNodeBootTime});  // These tell of restarts.
  ASSIGN_OR_RETURN(const std::vector<Series> all, read(query));

  const Sampling sampling = InferSampling(all);
  std::map<std::string_view, DeviceLines> devices;
  for (const Series& series : all) {
    if (series.signal == kNodeInfo || series.signal == kNodeBootTime) continue;
    if (FindSignal(series.signal)->subject != Subject::kDevice) {
      AddSeries(charts.lines, series, grid, span, sampling);
      continue;
    }
    DeviceLines& device = devices[series.subject];
    if (series.signal == kDeviceInfo) {
      device.device = DeviceOf(series);
    } else {
      if (!device.device) device.device = {.id = series.subject};
      AddSeries(device.lines, series, grid, span, sampling);
    }
  }

  Means used = Pairwise(charts.lines, kNodeMemoryTotal, kNodeMemoryAvailable, std::minus());
  if (!used.empty()) charts.lines[kNodeMemoryUsed] = std::move(used);
  for (auto& [id, device] : devices) {
    device.memory_total_bytes = MemoryTotal(device.lines);
    if (!device.lines.empty()) charts.devices.push_back(std::move(device));
  }
  std::ranges::stable_sort(charts.devices, {},
                           [](const DeviceLines& one) { return one.device.value_or(Device()).index; });
  return charts;
}

}  // namespace fleetlens
