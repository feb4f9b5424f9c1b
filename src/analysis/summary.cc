#include "analysis/summary.h"

#include <algorithm>
#include <cmath>

namespace fleetlens {
namespace {

// A node of the run, with what was observed there.
struct Part {
  const NodeShare& share;
  const NodeUsage& usage;
  double held_seconds = 0;
  TimeSpan span;  // The whole run's.
};

// The ratio can pass 1 only by rounding, or if the run's end was moved back after its usage had settled.
double Coverage(double observed_seconds, double held_seconds) {
  return std::min(observed_seconds / held_seconds, 1.0);
}

// The run that is being summarised.
struct Context {
  const Job& job;
  std::vector<Part> parts;
  Duration length;

  double node_seconds = 0;

  // What the scheduler gave the run on one node, or else an even part of the total.
  template <typename T>
  Figure OnNode(std::optional<T> own, std::optional<T> total) const {
    if (own) return static_cast<double>(*own);
    return total ? Figure(static_cast<double>(*total) / static_cast<double>(parts.size())) : std::nullopt;
  }
};

const Track* Find(const Tracks& tracks, Signal signal) {
  const auto found = tracks.find(signal);
  return found == tracks.end() ? nullptr : &found->second;
}

void Add(Figure& sum, Figure value) {
  if (value) sum = sum.value_or(0) + *value;
}

void Raise(Figure& highest, Figure value) { highest = std::max(highest, value); }

void Fold(Means& into, const Track& track, Duration length, void (*fold)(Figure&, Figure)) {
  const Means means = MeansOf(track.timeline, length);
  into.resize(means.size());
  for (size_t i = 0; i < means.size(); ++i) fold(into[i], means[i]);
}

// A cgroup's counter holds all of its use, also from times that were not observed.
double JobTotal(const Track& track) { return std::max(track.total.amount, track.peak); }

// The run's own track, or the node's if it had the node to itself. Widens `scope` to match.
const Track* OwnOrNode(const Part& part, Signal own, Signal node, std::optional<Scope>& scope) {
  const Track* track = Find(part.usage.tracks, own);
  if (track != nullptr) {
    scope = scope.value_or(Scope::kJob);
    return track;
  }
  track = part.share.whole ? Find(part.usage.tracks, node) : nullptr;
  if (track != nullptr) scope = Scope::kNode;
  return track;
}

// Pods come and go, and may ask for a fraction.
double MeanCpus(const Context& run, const Part& part) {
  if (part.share.pods.empty()) return run.OnNode(part.share.cpus, run.job.cpus).value_or(0);
  double cpu_seconds = 0;
  for (const Pod& pod : part.share.pods)
    cpu_seconds +=
        pod.requests.cpus * Seconds(TimeSpan{pod.start, std::min(SpanOf(pod).to, part.span.to)}.length());
  return cpu_seconds / part.held_seconds;
}

CpuSummary SummarizeCpu(const Context& run) {
  CpuSummary cpu;
  Integral used;
  double allocated_seconds = 0;
  for (const Part& part : run.parts) {
    const Track* track = OwnOrNode(part, Signal::kJobCpuTime, Signal::kNodeCpuTime, cpu.scope);
    if (track == nullptr) continue;
    Add(cpu.seconds,
        part.usage.tracks.contains(Signal::kJobCpuTime) ? JobTotal(*track) : track->total.amount);
    used = {used.amount + track->total.amount, used.seconds + track->total.seconds};
    allocated_seconds += MeanCpus(run, part) * track->total.seconds;
    Fold(cpu.cores, *track, run.length, Add);
  }
  // While a job is suspended its CPUs are not its own.
  allocated_seconds *= 1 - Seconds(run.job.suspended) / Seconds(run.length);
  if (allocated_seconds > 0) cpu.efficiency = used.amount / allocated_seconds;
  cpu.coverage = Coverage(used.seconds, run.node_seconds);
  return cpu;
}

MemorySummary SummarizeMemory(const Context& run) {
  MemorySummary memory;
  double seconds = 0;
  for (const Part& part : run.parts) {
    const Figure requested = run.OnNode(part.share.memory_bytes, run.job.memory_bytes);
    if (!memory.peak_bytes) memory.requested_bytes = requested;
    const Track* track = OwnOrNode(part, Signal::kJobMemory, Signal::kNodeMemoryUsed, memory.scope);
    if (track == nullptr) continue;
    const Track* between_samples = Find(part.usage.tracks, Signal::kJobMemoryPeak);
    const double peak = std::max(track->peak, between_samples != nullptr ? between_samples->peak : 0);
    if (peak > memory.peak_bytes) memory.requested_bytes = requested;
    Raise(memory.peak_bytes, peak);
    seconds += track->total.seconds;
    Fold(memory.bytes, *track, run.length, Raise);
  }
  if (memory.requested_bytes == 0) memory.requested_bytes.reset();  // Slurm's way to say "no limit".
  memory.coverage = Coverage(seconds, run.node_seconds);
  return memory;
}

std::optional<int64_t> CountOomKills(const Context& run) {
  Figure kills;
  for (const Part& part : run.parts) {
    // A pod's cgroup may be gone before it is read, and its status tells only of containers that died.
    Figure on_node;
    for (const Pod& pod : part.share.pods) {
      if (pod.oom_kills > 0) Add(on_node, pod.oom_kills);
    }
    if (const Track* track = Find(part.usage.tracks, Signal::kJobOomKills)) Raise(on_node, JobTotal(*track));
    Add(kills, on_node);
  }
  return kills ? std::optional(std::llround(*kills)) : std::nullopt;
}

Flow SummarizeFlow(const Context& run, Signal signal) {
  Flow flow;
  double seconds = 0;
  for (const Part& part : run.parts) {
    const Track* track = Find(part.usage.tracks, signal);
    if (track == nullptr) continue;
    Add(flow.total, track->total.amount);
    Add(flow.per_second, track->total.mean());
    seconds += track->total.seconds;
    if (!track->timeline.cells.empty()) Fold(flow.rates, *track, run.length, Add);
  }
  flow.coverage = Coverage(seconds, run.node_seconds);
  return flow;
}

GaugeSummary SummarizeGauge(const Context& run, const Track* track) {
  if (track == nullptr) return {};
  return {track->total.mean(), track->peak,
          track->timeline.cells.empty() ? Means() : MeansOf(track->timeline, run.length)};
}

// The energy counter sees the peaks between samples, so it is used unless it covers much less.
Figure Energy(const Tracks& tracks) {
  const Track* counter = Find(tracks, Signal::kDeviceEnergy);
  const Track* power = Find(tracks, Signal::kDevicePower);
  if (counter != nullptr && (power == nullptr || counter->total.seconds >= 0.9 * power->total.seconds)) {
    return counter->total.amount;
  }
  return power != nullptr ? Figure(power->total.amount) : std::nullopt;
}

AcceleratorSummary SummarizeAccelerator(const Context& run, const Part& part, const HeldDevice& held) {
  AcceleratorSummary summary{.node = part.share.node, .attribution = held.attribution, .share = held.share};
  if (held.usage == nullptr) return summary;
  const Tracks& tracks = held.usage->tracks;
  const Track* utilization = Find(tracks, Signal::kDeviceUtilization);
  summary.device = held.usage->device;
  summary.utilization = SummarizeGauge(run, utilization);
  summary.memory_bytes = SummarizeGauge(run, Find(tracks, Signal::kDeviceMemoryUsed));
  summary.power_watts = SummarizeGauge(run, Find(tracks, Signal::kDevicePower));
  summary.temperature_celsius = SummarizeGauge(run, Find(tracks, Signal::kDeviceTemperature));
  // A MIG instance reports its whole board's power.
  if (KindOf(held.usage->device) == DeviceKind::kMigInstance)
    summary.power_watts = {};
  else
    summary.energy_joules = Energy(tracks);
  const Track* free = Find(tracks, Signal::kDeviceMemoryFree);
  if (free != nullptr && summary.memory_bytes.mean) {
    summary.memory_total_bytes = std::round(*summary.memory_bytes.mean + free->total.mean().value_or(0));
  }
  summary.held_seconds = part.held_seconds;
  if (const Track* given = Find(tracks, Signal::kDevicePod);
      given != nullptr && part.usage.observed_seconds > 0)
    summary.held_seconds *= Coverage(given->total.seconds, part.usage.observed_seconds);
  if (utilization != nullptr) summary.coverage = Coverage(utilization->total.seconds, summary.held_seconds);
  return summary;
}

AcceleratorTotals AddUp(const Context& run, const Summary& summary) {
  AcceleratorTotals totals;
  Integral utilization;
  const bool pods = !run.job.kind.empty();
  double covered = 0;
  for (const AcceleratorSummary& accelerator : summary.accelerators) {
    const double weight = accelerator.coverage * (pods ? accelerator.held_seconds * accelerator.share : 1);
    utilization.amount += accelerator.utilization.mean.value_or(0) * weight;
    utilization.seconds += weight;
    covered += accelerator.coverage;
    Raise(totals.memory_peak_bytes, accelerator.memory_bytes.peak);
    Add(totals.energy_joules, accelerator.energy_joules);
  }
  totals.utilization = utilization.mean();

  const int count = std::max(static_cast<int>(summary.accelerators.size()), run.job.gpus.value_or(0));
  const bool scheduler_said =
      std::ranges::all_of(run.job.shares, [](const NodeShare& s) { return s.gpus.has_value(); });
  if (count > 0 || scheduler_said || summary.coverage > 0) totals.count = count;
  // Pods that follow one another have more devices between them than the run ever held.
  if (pods && run.job.gpus > 0) totals.count = run.job.gpus;
  if (count > 0) totals.coverage = covered / count;
  return totals;
}

}  // namespace

Summary Summarize(const Job& job, const Usage& usage, Time now) {
  Summary summary;
  const auto held = HeldSpan(job, now);
  if (held) summary.elapsed = TimeSpan{held->from + job.suspended, job.end.value_or(now)}.length();
  if (!held || job.shares.empty()) {
    summary.accelerator_totals.count = job.gpus;
    return summary;
  }

  static const NodeUsage kUnobserved;
  Context run{.job = job, .length = held->length()};
  double observed_seconds = 0;
  for (const NodeShare& share : job.shares) {
    const auto found = usage.nodes.find(share.node);
    const NodeUsage& node = found == usage.nodes.end() ? kUnobserved : found->second;
    const Part& part = run.parts.emplace_back(share, node, Seconds(HeldTime(share, *held)), *held);
    run.node_seconds += part.held_seconds;
    observed_seconds += node.observed_seconds;
    summary.nodes.push_back({share.node, node.instance_id, node.instance_type,
                             Coverage(node.observed_seconds, part.held_seconds), share.released});
    for (const HeldDevice& device : HeldDevices(share, node)) {
      summary.accelerators.push_back(SummarizeAccelerator(run, part, device));
    }
    if (!share.whole) summary.traffic_scope = Scope::kSharedNode;
  }
  summary.timeline_step = TimelineStep(run.length);
  summary.coverage = Coverage(observed_seconds, run.node_seconds);
  summary.cpu = SummarizeCpu(run);
  summary.memory = SummarizeMemory(run);
  summary.oom_kills = CountOomKills(run);
  summary.disk_read_bytes = SummarizeFlow(run, Signal::kDiskReadBytes);
  summary.disk_written_bytes = SummarizeFlow(run, Signal::kDiskWrittenBytes);
  summary.disk_reads = SummarizeFlow(run, Signal::kDiskReads);
  summary.disk_writes = SummarizeFlow(run, Signal::kDiskWrites);
  summary.network_received_bytes = SummarizeFlow(run, Signal::kNetworkReceivedBytes);
  summary.network_sent_bytes = SummarizeFlow(run, Signal::kNetworkSentBytes);
  summary.fabric_received_bytes = SummarizeFlow(run, Signal::kFabricReceivedBytes);
  summary.fabric_sent_bytes = SummarizeFlow(run, Signal::kFabricSentBytes);
  summary.lustre_read_bytes = SummarizeFlow(run, Signal::kLustreReadBytes);
  summary.lustre_written_bytes = SummarizeFlow(run, Signal::kLustreWrittenBytes);
  summary.accelerator_totals = AddUp(run, summary);
  return summary;
}

Headline HeadlineOf(const Summary& summary) {
  return {.coverage = summary.coverage,
          .cpu_efficiency = summary.cpu.efficiency,
          .memory_peak_bytes = summary.memory.peak_bytes,
          .accelerators = summary.accelerator_totals.count,
          .accelerator_utilization = summary.accelerator_totals.utilization};
}

}  // namespace fleetlens
