#include "analysis/findings/run_frame.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/attribution.h"
#include "analysis/pod_series.h"
#include "analysis/segments.h"

namespace fleetlens {
namespace {

using enum Signal;

constexpr int64_t kMostCells = 2000;
constexpr size_t kFewestCells = 3;
// Stopped processes use no CPU at all.
constexpr double kSuspendedCores = 0.001;

// The longest spacing at which the node was sampled steadily. After a change of interval that is the
// coarser one, whose samples would otherwise count as mostly gaps.
Sampling SteadySampling(std::span<const Series> all) {
  Sampling sampling = InferSampling(all);
  if (all.empty()) return sampling;
  const std::vector<Bucket>& buckets =
      std::ranges::max_element(all, {}, [](const Series& series) { return series.buckets.size(); })->buckets;
  const auto spacing = [&](size_t i) { return buckets[i].first_time - buckets[i - 1].first_time; };
  for (size_t i = 4; i < buckets.size(); ++i) {
    const auto [least, most] = std::minmax({spacing(i - 3), spacing(i - 2), spacing(i - 1), spacing(i)});
    if (least >= sampling.interval * 3 / 2 && most < least * 11 / 10 && least <= 5min)
      sampling.interval = least;
  }
  return sampling;
}

// Rounding keeps the jitter of samples from moving the grid between one window and the next.
Duration StepFor(TimeSpan window, Duration interval) {
  const Duration step = std::chrono::round<std::chrono::seconds>(interval);
  return step * (window.length() / kMostCells / step + 1);
}

Curve Resample(std::span<const Segment> segments, const Grid& grid, TimeSpan held) {
  std::vector<Integral> cells(grid.size());
  for (const Segment& segment : segments) {
    const Time end = std::min({segment.span.to, grid.window.to, held.to});
    Time from = std::max(segment.span.from, grid.window.from);
    for (size_t cell = grid.CellOf(from); from < end; ++cell) {
      const Time to = std::min(end, AlignDown(from, grid.step) + grid.step);
      cells[cell].amount += segment.value * Seconds(to - from);
      cells[cell].seconds += Seconds(to - from);
      from = to;
    }
  }
  Curve curve(cells.size());
  std::ranges::transform(cells, curve.begin(),
                         [](const Integral& cell) { return std::optional<float>(cell.mean()); });
  return curve;
}

Curve ResampleBits(std::span<const Bucket> buckets, const Grid& grid, TimeSpan held) {
  Curve curve(grid.size());
  for (const Bucket& bucket : buckets) {
    if (!grid.window.Contains(bucket.last_time) || !held.Contains(bucket.last_time)) continue;
    std::optional<float>& bits = curve[grid.CellOf(bucket.last_time)];
    bits = static_cast<float>(static_cast<uint32_t>(bits.value_or(0)) | static_cast<uint32_t>(bucket.last));
  }
  return curve;
}

void AddTo(Curve& sum, const Curve& part) {
  for (size_t cell = 0; cell < sum.size(); ++cell) {
    if (part[cell]) sum[cell] = sum[cell].value_or(0) + *part[cell];
  }
}

// Brings the series of one node onto the grid.
class NodeFramer {
 public:
  NodeFramer(const RunCase& run, const Grid& grid, const NodeShare& share, const NodeUsage& usage,
             Sampling sampling)
      : run_(run),
        grid_(grid),
        held_(HeldSpan(share, run.held)),
        sampling_(std::move(sampling)),
        unknown_(grid.size()),
        cores_(unknown_),
        node_{.share = &share,
              .usage = &usage,
              .fabric_bytes = unknown_,
              .fabric_errors = unknown_,
              .incoming_bytes = unknown_,
              .outgoing_bytes = unknown_} {
    for (const HeldDevice& held : HeldDevices(share, usage)) {
      if (held.usage != nullptr)
        node_.devices.push_back({held.usage, held.share < 1, false, unknown_, unknown_, unknown_, unknown_});
    }
  }

  void Add(const Series& series) {
    node_.current |= IsCurrent(series);
    node_.devices_seen += series.signal == kDeviceUtilization ? 1 : 0;
    if (FindSignal(series.signal)->subject == Subject::kDevice) return AddToDevice(series);
    switch (series.signal) {
      case kJobOomKills: return AddOomKills(series.buckets);
      case kJobCpuTime: return AddRate(cores_, series);
      case kFabricErrors: return AddRate(node_.fabric_errors, series);
      case kFabricReceivedBytes:
      case kFabricSentBytes: return AddRate(node_.fabric_bytes, series);
      case kDiskReadBytes:
      case kLustreReadBytes:
      case kNetworkReceivedBytes: return AddRate(node_.incoming_bytes, series);
      case kDiskWrittenBytes:
      case kLustreWrittenBytes:
      case kNetworkSentBytes: return AddRate(node_.outgoing_bytes, series);
      default: return;
    }
  }

  // The scheduler says for how long a job was suspended, but not when. Its use of the CPU does, if that
  // was measured; returns whether it was.
  bool LeaveOutSuspension() {
    if (std::ranges::none_of(cores_, &std::optional<float>::has_value)) return node_.devices.empty();
    for (size_t cell = 0; cell < cores_.size(); ++cell) {
      if (cores_[cell] > kSuspendedCores) continue;
      for (DeviceFrame& device : node_.devices)
        device.utilization[cell] = device.power_watts[cell] = std::nullopt;
    }
    return true;
  }

  NodeFrame Finish() && {
    if (node_.oom_kills.empty()) AddOomKillsOfPods();
    return std::move(node_);
  }

 private:
  bool IsCurrent(const Series& series) const {
    return !node_.share->released &&
           series.buckets.back().last_time >= run_.now - sampling_.interval * kMissedSamples - 5s;
  }

  void AddRate(Curve& sum, const Series& series) const {
    AddTo(sum, Resample(RateSegments(series.buckets, held_, sampling_), grid_, held_));
  }

  // Each sample stands from the start of its cell. Blending it with the one before would smooth away the
  // unevenness by which work is told from waiting.
  Curve Gauge(const Series& series) const {
    std::vector<Segment> segments = GaugeSegments(series.buckets, held_, sampling_);
    if (grid_.step < sampling_.interval * 3 / 2) {
      for (Segment& segment : segments) {
        if (&segment != &segments.back()) segment.span.to = AlignDown(segment.span.to, grid_.step);
        segment.span.from = AlignDown(segment.span.from, grid_.step);
      }
      // Nor does the last one stand in for the next, which would count it twice.
      if (!segments.empty())
        segments.back().span.to =
            std::min(segments.back().span.to, AlignDown(series.buckets.back().last_time, grid_.step) +
                                                  std::max(grid_.step, sampling_.interval));
    }
    return Resample(segments, grid_, held_);
  }

  void AddToDevice(const Series& series) {
    const auto device = std::ranges::find_if(
        node_.devices, [&](const DeviceFrame& one) { return one.device().id == series.subject; });
    if (device == node_.devices.end()) return;
    if (series.signal == kDeviceUtilization) {
      device->utilization = Gauge(series);
      device->current = IsCurrent(series);
    } else if (series.signal == kDevicePower) {
      device->power_watts = Gauge(series);
    } else if (series.signal == kDeviceCoreClock) {
      device->clock_hertz = Gauge(series);
    } else {
      device->throttle_reasons = ResampleBits(series.buckets, grid_, held_);
    }
  }

  // A cgroup's counter starts from zero with the job, and is read for the last time after the job's end.
  void AddOomKills(std::span<const Bucket> buckets) {
    std::optional<double> before;
    if (grid_.window.from <= held_.from) before = 0;
    for (const Bucket& bucket : buckets) {
      if (bucket.first_time < held_.from) continue;
      const Time time = std::min(bucket.last_time, held_.to);
      if (before && bucket.last > *before && time >= grid_.window.from)
        node_.oom_kills.push_back({time, std::llround(bucket.last - *before)});
      before = bucket.last;
    }
  }

  // A pod's cgroup may be gone before it is read.
  void AddOomKillsOfPods() {
    for (const Pod& pod : node_.share->pods) {
      if (pod.last_oom_kill >= grid_.window.from && pod.last_oom_kill <= grid_.window.to)
        node_.oom_kills.push_back({*pod.last_oom_kill, pod.oom_kills});
    }
    std::ranges::sort(node_.oom_kills, {}, &OomKills::time);
  }

  const RunCase& run_;
  const Grid& grid_;
  TimeSpan held_;
  Sampling sampling_;
  Curve unknown_;
  Curve cores_;
  NodeFrame node_;
};

SeriesQuery QueryFor(const RunCase& run, const NodeUsage& usage) {
  constexpr Duration kCgroupLinger = 2min;
  const Job& job = run.run.job;
  const Duration beyond = job.end && run.window.to >= *job.end ? kCgroupLinger : 1ms;
  // A node's memory is the cheapest sign of life that every exporter gives.
  SeriesQuery query{.signals = {kNodeMemoryTotal, kJobOomKills},
                    .span = {run.window.from - kLongestSegment, run.window.to + beyond}};
  if (usage.devices.empty()) return query;
  for (const Signal signal :
       {kDeviceUtilization, kDevicePower, kDeviceCoreClock, kDeviceThrottleReasons, kFabricReceivedBytes,
        kFabricSentBytes, kFabricErrors, kDiskReadBytes, kDiskWrittenBytes, kNetworkReceivedBytes,
        kNetworkSentBytes, kLustreReadBytes, kLustreWrittenBytes})
    query.signals.push_back(signal);
  if (job.suspended > 0s) query.signals.push_back(kJobCpuTime);
  return query;
}

}  // namespace

size_t Grid::size() const { return window.to > window.from ? CellOf(window.to - 1ms) + 1 : 0; }

size_t Grid::CellOf(Time time) const {
  return static_cast<size_t>((std::max(time, window.from) - AlignDown(window.from, step)) / step);
}

TimeSpan Grid::SpanOf(Cells cells) const {
  const auto start = [&](size_t cell) {
    return std::clamp(AlignDown(window.from, step) + step * static_cast<int64_t>(cell), window.from,
                      window.to);
  };
  return {start(cells.begin), start(cells.end)};
}

size_t Grid::CellsIn(Duration duration) const {
  return std::max(static_cast<size_t>((duration + step - 1ms) / step), kFewestCells);
}

std::optional<double> MeanOf(const Curve& curve, Cells cells) {
  Integral sum;
  for (size_t cell = cells.begin; cell < cells.end; ++cell) {
    if (curve[cell]) sum = {sum.amount + *curve[cell], sum.seconds + 1};
  }
  return sum.mean();
}

Result<RunFrame> ReadRunFrame(const RunCase& run, const SeriesSource& source) {
  const Job& job = run.run.job;
  RunFrame frame{.grid = {run.window}, .live = !job.end && run.window.to >= run.now};
  bool step_known = false;
  for (const NodeShare& share : job.shares) {
    const auto usage = run.usage.nodes.find(share.node);
    if (usage == run.usage.nodes.end()) continue;
    ASSIGN_OR_RETURN(const auto all, ReadNodeOfRun(job, share, QueryFor(run, usage->second), source));
    const Sampling sampling = SteadySampling(all);
    // The first node with samples sets the step, so that only one node's buckets are in memory at a time.
    if (!all.empty() && !std::exchange(step_known, true))
      frame.grid.step = StepFor(run.window, sampling.interval);

    NodeFramer framer(run, frame.grid, share, usage->second, sampling);
    for (const Series& series : all) framer.Add(series);
    if (job.suspended > 0s && !framer.LeaveOutSuspension()) frame.unplaced_pause = job.suspended;
    frame.current |= frame.nodes.emplace_back(std::move(framer).Finish()).current;
  }
  // Nodes without samples may have been laid out before the step was known.
  const size_t size = frame.grid.size();
  for (NodeFrame& node : frame.nodes) {
    for (Curve* curve : {&node.fabric_bytes, &node.fabric_errors, &node.incoming_bytes, &node.outgoing_bytes})
      curve->resize(size);
    for (DeviceFrame& device : node.devices) {
      for (Curve* curve :
           {&device.utilization, &device.power_watts, &device.clock_hertz, &device.throttle_reasons})
        curve->resize(size);
    }
  }
  frame.live &= job.state != "SUSPENDED" && job.state != "STOPPED";
  return frame;
}

}  // namespace fleetlens
