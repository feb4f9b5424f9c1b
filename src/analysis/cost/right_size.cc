#include "analysis/cost/right_size.h"

#include <algorithm>
#include <cmath>

#include "analysis/cost/cheapest.h"
#include "analysis/cost/holding.h"
#include "analysis/cost/peaks.h"
#include "analysis/summary.h"
#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens {
namespace {

using std::chrono::minutes;

constexpr double kHeadroom = 1.2;
constexpr double kTimeHeadroom = 1.5;
constexpr minutes kTimeStep = 5min;
constexpr double kIdleUtilization = 0.05;
// A run that did not complete may until then have done nothing but start up.
constexpr Duration kShortestUnfinishedRun = 10min;

// The run that is being advised on.
struct Context {
  const Job& job;
  Peaks peaks;
  Duration elapsed;
  bool out_of_memory = false;
  Resources held;            // The most on any one node.
  Resources node_size;       // The most that jobs can have of one.
  double vcpus_per_cpu = 1;  // 2 where the scheduler counts cores.

  bool has_pods() const { return !job.kind.empty(); }
  bool completed() const { return job.state == "COMPLETED"; }
  bool timed_out() const { return job.state == "TIMEOUT"; }
};

void Raise(Resources& highest, const Resources& other) {
  highest = {.cpus = std::max(highest.cpus, other.cpus),
             .memory_bytes = std::max(highest.memory_bytes, other.memory_bytes),
             .gpus = std::max(highest.gpus, other.gpus)};
}

void AddSizes(std::span<const Tenancy> tenancies, const PriceList& prices, Context& run) {
  for (const NodeShare& share : run.job.shares) Raise(run.held, HeldOn(share, run.job));
  for (const Tenancy& tenancy : tenancies) {
    const Hardware hardware = prices.HardwareOf(tenancy.instance_type);
    Resources size = SizeOf(tenancy, hardware);
    const bool listed = tenancy.node && tenancy.node->memory_bytes > 0;
    if (size.memory_bytes && !listed)
      size.memory_bytes =
          std::max(*size.memory_bytes * kSchedulableMemory, run.held.memory_bytes.value_or(0));
    Raise(run.node_size, size);
    if (size.cpus && hardware.vcpus >= 2 * *size.cpus) run.vcpus_per_cpu = 2;
  }
}

void AdviseCpus(const Context& run, RightSize& advice) {
  if (!run.peaks.cpus) {
    advice.notes.emplace_back("CPU use was not measured well enough, so the CPUs stay as asked for.");
    return;
  }
  // Keeping all its CPUs busy does not show that a run could use more.
  const double wanted = std::ceil(*run.peaks.cpus * kHeadroom);
  double most = std::max(run.held.cpus.value_or(wanted), std::round(*run.peaks.cpus));
  // Slurm refuses a job that asks for more than a node has, and it may count cores where use is in threads.
  if (run.node_size.cpus) most = std::min(most, std::max(*run.node_size.cpus, run.held.cpus.value_or(0)));
  const int cpus = std::max(static_cast<int>(std::ceil(std::min(wanted, most))), 1);
  advice.cpus = cpus;
  if (run.has_pods()) {
    // A pod may have asked for less than the one CPU that we round up to.
    advice.pod_requests.push_back(fmt::format("cpu={:g}", std::min<double>(cpus, most)));
  } else {
    advice.sbatch_flags.push_back(fmt::format("--cpus-per-task={}", cpus));
    advice.notes.emplace_back(
        "--cpus-per-task is for one task a node; with more, divide the CPUs among them.");
  }
  if (run.peaks.cpus_from_cloudwatch) {
    advice.notes.emplace_back("The CPU peak is CloudWatch's, which misses short bursts.");
  }
}

void AdviseMore(const Context& run, RightSize& advice) {
  if (run.out_of_memory) {
    const std::optional<double> had = std::max(run.held.memory_bytes, run.peaks.memory_bytes);
    advice.ask_for_more.push_back(had > kMiB ? fmt::format("more memory than {} a node", FormatBytes(*had))
                                             : "more memory");
    advice.notes.emplace_back("The run ran out of memory, so its peak is not what it needs.");
  }
  if (run.timed_out()) {
    advice.ask_for_more.push_back("more time than " +
                                  FormatDuration(run.job.time_limit.value_or(run.elapsed)));
    advice.notes.emplace_back("The run reached its time limit, so it may need more than it was seen to use.");
  }
}

void AdviseMemory(const Context& run, RightSize& advice) {
  if (run.out_of_memory) return;
  if (!run.peaks.memory_bytes) {
    advice.notes.emplace_back("Memory use was not measured well enough, so it stays as asked for.");
    return;
  }
  const double wanted = *run.peaks.memory_bytes * kHeadroom;
  const int64_t step = wanted < 4 * kGiB ? 256 * kMiB : kGiB;
  int64_t bytes = std::max<int64_t>(std::llround(std::ceil(wanted / static_cast<double>(step))), 1) * step;
  // Slurm refuses a job that asks for more than it has on a node. With no RealMemory, that is 1 MiB.
  if (run.node_size.memory_bytes && !run.has_pods()) {
    const double most = *run.node_size.memory_bytes;
    if (most < *run.peaks.memory_bytes) {
      advice.memory_bytes = bytes;
      advice.notes.emplace_back(
          "The run used more memory than Slurm hands out on its nodes, so there is no --mem.");
      return;
    }
    bytes = std::min(bytes, static_cast<int64_t>(most) / kMiB * kMiB);
  }
  advice.memory_bytes = bytes;
  if (run.has_pods()) {
    advice.pod_requests.push_back(bytes % kGiB == 0 ? fmt::format("memory={}Gi", bytes / kGiB)
                                                    : fmt::format("memory={}Mi", bytes / kMiB));
    return;
  }
  advice.sbatch_flags.push_back(bytes % kGiB == 0 ? fmt::format("--mem={}G", bytes / kGiB)
                                                  : fmt::format("--mem={}M", bytes / kMiB));
}

void AdviseAccelerators(const Context& run, RightSize& advice) {
  const std::optional<AcceleratorPeaks>& peaks = run.peaks.accelerators;
  if (!peaks) {
    if (run.held.gpus > 0)
      advice.notes.emplace_back("The accelerators were not measured well enough, so they stay as asked for.");
    return;
  }
  advice.accelerators = peaks->used;
  if (peaks->used == 0) {
    advice.notes.emplace_back("The run used none of the accelerators that it held; it can do without them.");
  } else if (peaks->whole_gpus && run.held.gpus > 0) {
    if (run.has_pods())
      advice.pod_requests.push_back(fmt::format("nvidia.com/gpu={}", peaks->used));
    else
      advice.sbatch_flags.push_back(fmt::format("--gres=gpu:{}", peaks->used));
  }
}

std::string FormatTimeLimit(minutes limit) {
  const int64_t hours = limit.count() / 60;
  return fmt::format("{}{:02}:{:02}:00", hours >= 24 ? fmt::format("{}-", hours / 24) : "", hours % 24,
                     limit.count() % 60);
}

void AdviseTime(const Context& run, RightSize& advice) {
  if (run.timed_out()) return;
  if (run.has_pods()) {
    if (!advice.pod_requests.empty())
      advice.notes.emplace_back(
          "The requests are for all of the run's pods on a node; divide them among those.");
    return;
  }
  if (!run.completed()) {
    advice.notes.push_back(
        fmt::format("The run {}, so it may need more than it was seen to use, and its time limit stays.",
                    run.job.end ? "did not complete" : "is still going"));
    return;
  }
  const double steps = std::ceil(Seconds(run.elapsed) * kTimeHeadroom / Seconds(kTimeStep));
  minutes limit = kTimeStep * std::max<int64_t>(std::llround(steps), 1);
  // More than it had may be more than its partition allows.
  if (run.job.time_limit > 0s) limit = std::min(limit, std::chrono::ceil<minutes>(*run.job.time_limit));
  advice.time_limit = limit;
  advice.sbatch_flags.push_back("--time=" + FormatTimeLimit(limit));
}

// How many devices a run needs whose accelerators were not measured; nothing for all that its nodes have.
std::optional<double> UnmeasuredDevices(const Context& run, std::span<const Tenancy> tenancies,
                                        const PriceList& prices) {
  bool none = true;
  bool handed_out = run.held.gpus.has_value();
  for (const Tenancy& tenancy : tenancies) {
    const Hardware hardware = prices.HardwareOf(tenancy.instance_type);
    none &= hardware.accelerators == 0;
    // A scheduler that does not manage a node's accelerators says that the job has none.
    const bool managed =
        run.held.gpus > 0 || (tenancy.node && tenancy.node->gpus > 0 && !tenancy.share.whole);
    handed_out &= managed && (hardware.accelerator == nullptr || hardware.accelerator->devices == 1);
  }
  if (handed_out) return std::ceil(*run.held.gpus);
  return none ? std::optional(0.0) : std::nullopt;
}

Needs NeedsOf(const Context& run, const RightSize& advice, std::span<const Tenancy> tenancies,
              const PriceList& prices) {
  Needs needs{.vcpus = run.held.cpus,
              .memory_bytes = run.held.memory_bytes,
              .local_nvme = run.peaks.local_nvme,
              .efa = run.peaks.efa};
  if (advice.cpus) needs.vcpus = *advice.cpus;
  if (needs.vcpus) *needs.vcpus *= run.vcpus_per_cpu;
  if (advice.memory_bytes) needs.memory_bytes = static_cast<double>(*advice.memory_bytes);
  // Slurm reports the 1 MiB of a node without RealMemory as what the job asked for.
  if (needs.memory_bytes <= kMiB) needs.memory_bytes.reset();
  if (const std::optional<AcceleratorPeaks>& peaks = run.peaks.accelerators) {
    needs.devices = peaks->used;
    if (peaks->memory_bytes) needs.device_memory_bytes = *peaks->memory_bytes * kHeadroom;
    needs.device_utilization = peaks->utilization;
  } else {
    needs.devices = UnmeasuredDevices(run, tenancies, prices);
  }
  return needs;
}

// Says why, if the run would fit a cheaper type but for what it keeps without having been seen to use it.
void DoubtType(const Context& run, Needs needs, std::span<const Tenancy> tenancies, const PriceList& prices,
               RightSize& advice) {
  std::vector<std::string> unmeasured;
  if (!run.peaks.cpus) {
    needs.vcpus = 0;
    unmeasured.emplace_back("CPU");
  }
  if (!run.peaks.memory_bytes) {
    needs.memory_bytes = 0;
    unmeasured.emplace_back("memory");
  }
  const std::optional<AcceleratorPeaks>& devices = run.peaks.accelerators;
  const bool idle = devices && devices->used > 0 && devices->utilization < kIdleUtilization;
  if (idle || (!devices && needs.devices != 0)) {
    needs.devices = 0;
    needs.device_memory_bytes = 0;
    needs.device_utilization = 0;
    if (!idle) unmeasured.emplace_back("GPU");
  } else if (devices && !devices->memory_bytes) {
    needs.device_memory_bytes = 0;
    unmeasured.emplace_back("GPU memory");
  }
  if (unmeasured.empty() && !idle) return;
  RightSize at_best;
  AdviseType(run.job, needs, tenancies, prices, at_best);
  if (at_best.saving > 0)
    advice.doubt = idle ? "it kept GPUs that were idle" : Join(unmeasured, " and ") + " use was not measured";
}

}  // namespace

std::optional<RightSize> RightSizeOf(const Job& job, const Usage& usage, std::span<const Tenancy> tenancies,
                                     const PriceList& prices, Time now) {
  const std::optional<TimeSpan> held = HeldSpan(job, now);
  if (!held) return std::nullopt;
  const Summary summary = Summarize(job, usage, now);
  Context run{.job = job,
              .peaks = PeaksOf(job, usage, tenancies, prices, *held),
              .elapsed = summary.elapsed.value_or(held->length()),
              .out_of_memory = job.state == "OUT_OF_MEMORY" || summary.oom_kills > 0};
  AddSizes(tenancies, prices, run);

  RightSize advice;
  AdviseMore(run, advice);
  const bool measured = run.peaks.cpus || run.peaks.memory_bytes || run.peaks.accelerators;
  if (!measured || (!run.completed() && run.elapsed < kShortestUnfinishedRun)) {
    return advice.ask_for_more.empty() ? std::nullopt : std::optional(advice);
  }
  AdviseCpus(run, advice);
  AdviseMemory(run, advice);
  AdviseAccelerators(run, advice);
  AdviseTime(run, advice);
  if (run.out_of_memory) return advice;
  const Needs needs = NeedsOf(run, advice, tenancies, prices);
  AdviseType(job, needs, tenancies, prices, advice);
  if (advice.saving == 0) DoubtType(run, needs, tenancies, prices, advice);
  return advice;
}

}  // namespace fleetlens
