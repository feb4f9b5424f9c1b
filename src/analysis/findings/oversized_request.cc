// CPUs, memory or time that a run asked for and came nowhere near using.
#include <algorithm>

#include "analysis/cost/holding.h"
#include "analysis/cost/right_size.h"
#include "analysis/findings/run_detectors.h"
#include "base/text.h"

namespace fleetlens {
namespace {

// What a run may hold on a node and not use, since no other job could have had it. Absent where that is
// not known, and then the run is not blamed.
Resources FairShare(const NodeFrame& node, const Job& job) {
  const double held = std::max(HeldOn(*node.share, job).gpus.value_or(0), 0.0);
  if (held == 0 && node.devices.empty()) {
    // All of the memory comes with a whole node, whether it was asked for or not.
    return {.cpus = 0, .memory_bytes = node.share->whole ? std::nullopt : Figure(0)};
  }
  const Hardware hardware = HardwareOf(node.usage->instance_type);
  const double all = hardware.accelerators.value_or(node.devices_seen);
  if (node.share->whole || held == 0 || held >= all) return {};

  Resources fair;
  if (hardware.vcpus) fair.cpus = *hardware.vcpus * held / all;
  if (const auto memory = node.usage->tracks.find(Signal::kNodeMemoryTotal);
      memory != node.usage->tracks.end())
    fair.memory_bytes = memory->second.peak * held / all;
  return fair;
}

struct Excess {
  double asked = 0;   // The most on one node.
  double unused = 0;  // Beyond the need and the fair share, over all nodes.
};

Excess ExcessOf(const RunEvidence& evidence, Figure Resources::* resource, double needed) {
  Excess excess;
  for (const NodeFrame& node : evidence.frame.nodes) {
    const Figure asked = HeldOn(*node.share, evidence.job()).*resource;
    const Figure fair = FairShare(node, evidence.job()).*resource;
    if (!asked || !fair || needed > evidence.rules.oversized_ratio * *asked) continue;
    excess.asked = std::max(excess.asked, *asked);
    excess.unused += std::max(*asked - std::max(needed, *fair), 0.0);
  }
  return excess;
}

}  // namespace

std::optional<Finding> FindOversizedRequest(const RunEvidence& evidence) {
  const RunRules& rules = evidence.rules;
  const Job& job = evidence.job();
  const Duration elapsed = evidence.summary.elapsed.value_or(0s);
  if (elapsed < rules.oversized_for) return std::nullopt;
  const std::optional<RightSize> right = RightSizeOf(job, evidence.run.usage, {}, {}, evidence.run.now);
  if (!right) return std::nullopt;

  Finding finding = WholeRunFinding(FindingKind::kOversizedRequest, evidence);
  std::vector<std::string> faults;
  std::vector<std::string> flags;
  const auto blame = [&](std::string fault, std::string_view flag) {
    faults.push_back(std::move(fault));
    std::ranges::copy_if(job.kind.empty() ? right->sbatch_flags : right->pod_requests,
                         std::back_inserter(flags),
                         [&](const std::string& one) { return one.starts_with(flag); });
  };
  const double hours = Seconds(elapsed) / Seconds(1h);
  if (right->cpus) {
    const Excess cpus = ExcessOf(evidence, &Resources::cpus, *right->cpus);
    if (cpus.unused > 0 && cpus.unused * hours >= rules.oversized_cpu_hours) {
      faults.push_back(fmt::format("{:.0f} CPUs a node where {} would do", cpus.asked, *right->cpus));
      flags.push_back(fmt::format("{} CPU{} a node", *right->cpus, *right->cpus == 1 ? "" : "s"));
      finding.figures.insert(finding.figures.end(), {{"cpus", cpus.asked}, {"needed_cpus", *right->cpus}});
    }
  }
  if (right->memory_bytes) {
    const auto needed = static_cast<double>(*right->memory_bytes);
    const Excess memory = ExcessOf(evidence, &Resources::memory_bytes, needed);
    if (memory.unused > 0 && memory.unused / kGiB * hours >= rules.oversized_memory_gib_hours) {
      blame(fmt::format("{} a node where {} would do", FormatBytes(memory.asked), FormatBytes(needed)),
            job.kind.empty() ? "--mem=" : "memory=");
      finding.figures.insert(finding.figures.end(),
                             {{"memory_bytes", memory.asked}, {"needed_memory_bytes", needed}});
    }
  }
  if (right->time_limit && job.time_limit &&
      Seconds(elapsed) < rules.oversized_time_ratio * Seconds(*job.time_limit)) {
    const double node_hours =
        Seconds(*job.time_limit - *right->time_limit) / Seconds(1h) * static_cast<double>(job.shares.size());
    if (node_hours >= rules.oversized_node_hours) {
      blame(fmt::format("{} where it took {}", FormatDuration(*job.time_limit), FormatDuration(elapsed)),
            "--time=");
      finding.figures.insert(finding.figures.end(), {{"time_limit_seconds", Seconds(*job.time_limit)},
                                                     {"elapsed_seconds", Seconds(elapsed)}});
    }
  }
  if (faults.empty()) return std::nullopt;
  finding.message = fmt::format("The run asked for {}.", Join(faults, ", and "));
  finding.advice =
      fmt::format("Ask for {} next time, and it is likely to start sooner.", Join(flags, " and "));
  return finding;
}

}  // namespace fleetlens
