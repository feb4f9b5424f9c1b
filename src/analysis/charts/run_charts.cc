#include "analysis/charts/run_charts.h"

#include <algorithm>

#include "analysis/pod_series.h"

namespace fleetlens {
namespace {

using enum Signal;

// Calls `visit` with each line of the charts, the devices' too.
template <typename AnyCharts, typename Visit>
void ForEachLine(AnyCharts& charts, Visit visit) {
  for (auto& [signal, means] : charts.lines) visit(means);
  for (auto& device : charts.devices) {
    for (auto& [signal, means] : device.lines) visit(means);
  }
}

// The steps that reach into `window`.
Charts Cropped(Charts charts, TimeSpan window) {
  ChartGrid& grid = charts.grid;
  const int64_t first = (window.from - grid.from) / grid.step;
  const int64_t end = std::min((window.to - grid.from + grid.step - 1ms) / grid.step, grid.size);
  grid = {grid.from + grid.step * first, grid.step, end - first};
  ForEachLine(charts, [&](Means& means) {
    if (!means.empty()) means = Means(means.begin() + first, means.begin() + end);
  });
  return charts;
}

// The first step in which anything was measured.
std::optional<TimeSpan> FirstMeasured(const Charts& charts) {
  const ChartGrid& grid = charts.grid;
  int64_t first = grid.size;
  ForEachLine(charts, [&](const Means& means) {
    const auto found = std::ranges::find(means, true, &std::optional<double>::has_value);
    if (found != means.end()) first = std::min<int64_t>(first, found - means.begin());
  });
  if (first == grid.size) return std::nullopt;
  return TimeSpan{grid.from + grid.step * first, grid.from + grid.step * (first + 1)};
}

// The run's own line, or the node's if it had the node to itself.
const Means& OwnOrNode(Lines& lines, const NodeShare& share, Signal own, Signal node) {
  return lines[lines.contains(own) || !share.whole ? own : node];
}

void AddNode(Charts& run, const NodeShare& share, Charts node) {
  AddLine(run.lines[kNodeCpuTime], OwnOrNode(node.lines, share, kJobCpuTime, kNodeCpuTime));
  RaiseLine(run.lines[kNodeMemoryUsed], OwnOrNode(node.lines, share, kJobMemory, kNodeMemoryUsed));
  for (const Signal signal : kTrafficSignals) AddLine(run.lines[signal], node.lines[signal]);
  for (DeviceLines& held : run.devices) {
    if (held.node != share.node || !held.device) continue;
    const Device& device = *held.device;
    const auto found = std::ranges::find_if(
        node.devices, [&](const DeviceLines& one) { return one.device && one.device->id == device.id; });
    if (found != node.devices.end()) held.lines = std::move(found->lines);
    // A MIG instance reports its whole board's power.
    if (KindOf(device) == DeviceKind::kMigInstance) held.lines.erase(kDevicePower);
  }
}

Result<Charts> ReadRunCharts(const Job& job, const Summary& summary, TimeSpan held, const ChartGrid& grid,
                             const SeriesSource& source) {
  SeriesQuery query{
      .signals = {kJobCpuTime, kJobMemory, kNodeCpuTime, kNodeMemoryTotal, kNodeMemoryAvailable}};
  query.signals.insert(query.signals.end(), kTrafficSignals.begin(), kTrafficSignals.end());
  query.signals.insert(query.signals.end(), kDeviceLineSignals.begin(), kDeviceLineSignals.end());

  Charts charts{.grid = grid};
  for (const AcceleratorSummary& one : summary.accelerators)
    charts.devices.push_back({one.node, one.device, one.memory_total_bytes});
  for (const NodeShare& share : job.shares) {
    const auto read = [&](const SeriesQuery& full) { return ReadNodeOfRun(job, share, full, source); };
    query.span = HeldSpan(share, held);
    ASSIGN_OR_RETURN(Charts node, ReadNodeCharts(query, grid, read));
    AddNode(charts, share, std::move(node));
  }
  return charts;
}

// Series expire from the oldest on, so a sample from before a gap shows that it is a real one.
Result<bool> HasSamples(const Job& job, const Summary& summary, TimeSpan span, const SeriesSource& source) {
  if (span.length() == 0s || summary.nodes.empty()) return false;
  const auto best =
      std::ranges::max_element(summary.nodes, {}, &NodeSummary::coverage) - summary.nodes.begin();
  ASSIGN_OR_RETURN(const auto found,
                   source.ReadAll({.nodes = HostNames(job.shares.at(static_cast<size_t>(best))),
                                   .signals = {kNodeCpuTime, kDeviceUtilization},
                                   .span = span,
                                   .step = span.length(),
                                   .sketch = true}));
  return !found.empty();
}

}  // namespace

RunCharts WholeRunCharts(const Summary& summary, TimeSpan held) {
  const Duration step = TimelineStep(held.length());
  Charts charts{.grid = {held.from, step, (held.length() + step - 1ms) / step},
                .lines = {{kNodeCpuTime, summary.cpu.cores},
                          {kNodeMemoryUsed, summary.memory.bytes},
                          {kDiskReadBytes, summary.disk_read_bytes.rates},
                          {kDiskWrittenBytes, summary.disk_written_bytes.rates},
                          {kLustreReadBytes, summary.lustre_read_bytes.rates},
                          {kLustreWrittenBytes, summary.lustre_written_bytes.rates},
                          {kNetworkReceivedBytes, summary.network_received_bytes.rates},
                          {kNetworkSentBytes, summary.network_sent_bytes.rates},
                          {kFabricReceivedBytes, summary.fabric_received_bytes.rates},
                          {kFabricSentBytes, summary.fabric_sent_bytes.rates}}};
  for (const AcceleratorSummary& one : summary.accelerators) {
    charts.devices.push_back({one.node,
                              one.device,
                              one.memory_total_bytes,
                              {{kDeviceUtilization, one.utilization.means},
                               {kDeviceMemoryUsed, one.memory_bytes.means},
                               {kDevicePower, one.power_watts.means},
                               {kDeviceTemperature, one.temperature_celsius.means}}});
  }
  return {std::move(charts)};
}

Result<RunCharts> ZoomIntoRun(const Job& job, const Summary& summary, TimeSpan held, TimeSpan window,
                              int points, const SeriesSource& source) {
  ASSIGN_OR_RETURN(Charts fine, ReadRunCharts(job, summary, held, GridFor(window, points), source));
  Charts coarse = Cropped(WholeRunCharts(summary, held).charts, window);
  const std::optional<TimeSpan> stored = FirstMeasured(coarse);
  const std::optional<TimeSpan> read = FirstMeasured(fine);
  if (stored && (!read || read->from >= stored->to)) {
    ASSIGN_OR_RETURN(const bool kept, HasSamples(job, summary, {held.from, window.from}, source));
    if (!kept) return RunCharts{std::move(coarse)};
  }
  return RunCharts{std::move(fine), /*from_series=*/true};
}

}  // namespace fleetlens
