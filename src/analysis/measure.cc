#include "analysis/measure.h"

#include <algorithm>
#include <set>

#include "analysis/attribution.h"
#include "analysis/pod_series.h"
#include "analysis/segments.h"
#include "analysis/track.h"

namespace fleetlens {
namespace {

// A job's cgroup outlives the job's end while Slurm kills and cleans up, and its last reading counts.
constexpr Duration kCgroupLinger = 2min;

// Leaves the samples of the run's own cgroup, with those after its end gathered at its last moment.
void FitToRun(Series& series, const MeasuredRun& run) {
  const Time last_moment = run.held.to - 1ms;
  const Time cutoff = std::min(run.held.to + kCgroupLinger, run.next_start.value_or(Time::max()));
  std::vector<Bucket> fitted;
  for (Bucket bucket : series.buckets) {
    if (bucket.first_time < run.held.from || bucket.first_time >= cutoff) continue;
    bucket.first_time = std::min(bucket.first_time, last_moment);
    bucket.last_time = std::min(bucket.last_time, last_moment);
    if (fitted.empty() || fitted.back().last_time < last_moment) {
      fitted.push_back(bucket);
    } else {
      fitted.back().Append(bucket);
    }
    if (fitted.back().first_time == last_moment) fitted.back().first = fitted.back().last;
  }
  series.buckets = std::move(fitted);
}

// Used memory is what is not available, so its peak is where the least was.
std::optional<Series> MemoryUsed(std::span<const Series> all) {
  const auto total = std::ranges::find(all, Signal::kNodeMemoryTotal, &Series::signal);
  const auto available = std::ranges::find(all, Signal::kNodeMemoryAvailable, &Series::signal);
  if (total == all.end() || available == all.end()) return std::nullopt;
  Series used{.signal = Signal::kNodeMemoryUsed};
  for (const Bucket& free : available->buckets) {
    const auto size = std::ranges::lower_bound(total->buckets, free.first_time, {}, &Bucket::last_time);
    if (size == total->buckets.end() || size->last < free.max) continue;
    Bucket& bucket = used.buckets.emplace_back(Bucket::Of(free.first_time, size->last - free.mean()));
    bucket.max = size->last - free.min;
  }
  return used;
}

// One bucket for each moment at which anything was sampled.
std::vector<Bucket> Heartbeat(std::span<const Series> all) {
  std::set<std::tuple<size_t, Time, Time>> shapes;  // Most series were sampled together.
  std::set<Time> times;
  for (const Series& series : all) {
    const std::vector<Bucket>& buckets = series.buckets;
    if (buckets.empty() ||
        !shapes.emplace(buckets.size(), buckets.front().first_time, buckets.back().first_time).second)
      continue;
    for (const Bucket& bucket : buckets) times.insert(bucket.first_time);
  }
  std::vector<Bucket> heartbeat;
  heartbeat.reserve(times.size());
  for (const Time time : times) heartbeat.push_back(Bucket::Of(time, 1));
  return heartbeat;
}

int64_t CountSamples(std::span<const Series> all, TimeSpan span) {
  int64_t count = 0;
  for (const Series& series : all) {
    for (const Bucket& bucket : series.buckets) count += span.Contains(bucket.first_time) ? bucket.count : 0;
  }
  return count;
}

// Gathers the usage of one node from its series.
class NodeMeter {
 public:
  NodeMeter(const MeasuredRun& run, Time run_start, std::span<const TimeSpan> stretches, TimeSpan span,
            Sampling sampling)
      : run_(run),
        run_start_(run_start),
        stretches_(stretches),
        span_(span),
        sampling_(std::move(sampling)) {}

  void Add(const Series& series) {
    const SignalInfo& info = *FindSignal(series.signal);
    const std::optional<Track> track = TrackOf(series.buckets, info);
    if (!track) return;
    if (info.subject == Subject::kDevice) {
      AddToDevice(series, info, *track);
    } else if (series.signal == Signal::kNodeInfo) {
      // If the name changed hands during the run, the instance that had it longest.
      if (track->total.seconds <=
          std::exchange(instance_seconds_, std::max(instance_seconds_, track->total.seconds)))
        return;
      usage_.instance_id = InstanceOf(series).instance_id;
      usage_.instance_type = InstanceOf(series).instance_type;
    } else if (series.signal != Signal::kNodeBootTime && series.signal != Signal::kNodeMemoryAvailable) {
      Combine(usage_.tracks[series.signal], *track, info);
    }
  }

  NodeUsage Finish(const NodeShare& share, std::span<const Bucket> heartbeat) && {
    const auto observed = MakeTrack(Gauge(heartbeat), span_, std::nullopt);
    usage_.observed_seconds = observed ? observed->total.seconds : 0;
    std::erase_if(usage_.devices, [&](const auto& entry) { return !MayHold(share, entry.second.device); });
    return std::move(usage_);
  }

 private:
  // Counters with several series are parts of a whole. A gauge has several only one after another,
  // as when a job's label changes from its SLUID to its id.
  static void Combine(Track& into, const Track& track, const SignalInfo& info) {
    if (info.kind == SignalKind::kCounter && info.subject == Subject::kNode) {
      AddPart(into, track);
    } else {
      Extend(into, track);
    }
  }

  // Both leave out the times between the run's pods.
  std::vector<Segment> Gauge(std::span<const Bucket> buckets) const {
    std::vector<Segment> segments;
    for (const TimeSpan stretch : stretches_) {
      for (Segment segment : GaugeSegments(buckets, stretch, sampling_)) {
        segment.span.to = std::min(segment.span.to, stretch.to);
        segments.push_back(segment);
      }
    }
    return segments;
  }

  std::vector<Segment> Rates(std::span<const Bucket> buckets, Sampling sampling) const {
    for (const TimeSpan stretch : stretches_.subspan(1)) sampling.restarts.push_back(stretch.from);
    std::ranges::sort(sampling.restarts);
    return RateSegments(buckets, run_.held, sampling);
  }

  std::optional<Track> TrackOf(std::vector<Bucket> buckets, const SignalInfo& info) const {
    const auto origin = info.kept == Kept::kTimeline ? std::optional(run_start_) : std::nullopt;
    if (info.kind != SignalKind::kCounter) return MakeTrack(Gauge(buckets), span_, origin);
    if (info.subject != Subject::kJob) return MakeTrack(Rates(buckets, sampling_), span_, origin);
    // A cgroup's counters start from zero with the job. It was made after any restart before its first
    // sample.
    buckets.insert(buckets.begin(), Bucket::Of(run_.held.from, 0));
    if (buckets.size() > 1 && buckets[1].first_time == run_.held.from) buckets.erase(buckets.begin());
    return MakeTrack(Rates(buckets, {sampling_.interval}), span_, origin);
  }

  void AddToDevice(const Series& series, const SignalInfo& info, const Track& track) {
    DeviceUsage& device = usage_.devices[series.subject];
    device.device.id = series.subject;
    if (series.signal == Signal::kDeviceInfo) {
      if (!device.device.scheduler_index) device.device = DeviceOf(series);
    } else if (series.signal == Signal::kDeviceJob) {
      const std::string& job = series.details.at(0);
      device.had_process |=
          track.peak > 0 && !job.empty() && (job == run_.job.job_id || job == run_.job.sluid);
    } else {
      Combine(device.tracks[series.signal], track, info);
    }
  }

  const MeasuredRun& run_;  // As it held this node.
  Time run_start_;
  std::span<const TimeSpan> stretches_;
  TimeSpan span_;
  Sampling sampling_;
  NodeUsage usage_;
  double instance_seconds_ = 0;
};

}  // namespace

Result<Usage> Measure(const MeasuredRun& run, TimeSpan span, const SeriesSource& source) {
  SeriesQuery query{.span = {span.from - kLongestSegment, span.to + kLongestSegment}};
  for (const SignalInfo& info : AllSignals()) {
    if (info.kept != Kept::kNothing) query.signals.push_back(info.signal);
  }

  Usage usage;
  const auto count = [&](std::span<const Series> read) { usage.samples += CountSamples(read, span); };
  for (const NodeShare& share : run.job.shares) {
    ASSIGN_OR_RETURN(std::vector<Series> all, ReadNodeOfRun(run.job, share, query, source, count));
    if (all.empty()) continue;
    const MeasuredRun on_node{run.job, HeldSpan(share, run.held), run.next_start};
    if (on_node.held.from >= span.to) continue;
    const std::vector<TimeSpan> stretches = HeldStretches(share, run.held);
    NodeMeter meter(on_node, run.held.from, stretches,
                    {std::max(span.from, on_node.held.from), std::min(span.to, on_node.held.to)},
                    InferSampling(all));
    if (auto used = MemoryUsed(all)) all.push_back(*std::move(used));
    for (Series& series : all) {
      if (FindSignal(series.signal)->subject == Subject::kJob) FitToRun(series, on_node);
      meter.Add(series);
    }
    usage.nodes[share.node] = std::move(meter).Finish(share, Heartbeat(all));
  }
  return usage;
}

}  // namespace fleetlens
