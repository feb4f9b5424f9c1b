#include "history/concerned.h"

#include <algorithm>
#include <tuple>

#include "analysis/attribution.h"
#include "analysis/findings/nodes/fault_topics.h"
#include "analysis/refresh.h"
#include "base/text.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_search.h"
#include "store/ledger/run_table.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

// A fault that kills a job may be sampled just after the job's end, and Slurm sets a node down as it ends its
// jobs.
constexpr Duration kAftermath = 1min;
constexpr int kMostRunsOnNode = 100;

bool CanStrike(FindingKind kind) {
  return kind == FindingKind::kHardwareFault || kind == FindingKind::kFilesystemFull;
}

// False only where the kubelet is known to have given the run's pods other devices than this or its slices.
Result<bool> PodsMayHaveHad(Database& database, int64_t run_id, const NodeShare& share,
                            std::string_view device) {
  ASSIGN_OR_RETURN(const StoredUsage stored, LoadUsage(database, run_id));
  Usage usage = TotalUsage(stored.blocks);
  const std::vector<HeldDevice> held = HeldDevices(share, usage.nodes[share.node]);
  return held.empty() || std::ssize(held) < share.gpus ||
         std::ranges::any_of(
             held,
             [&](const HeldDevice& one) {
               return one.attribution != Attribution::kScheduler ||
                      Cut(one.usage->device.id, "/").first == Cut(device, "/").first;
             });
}

Result<bool> Strikes(Database& database, const Finding& finding, const Run& run, Time now) {
  const Job& job = run.job;
  const auto held = HeldSpan(job, now);
  const auto share = std::ranges::find(job.shares, finding.node, &NodeShare::node);
  if (!held || share == job.shares.end()) return false;
  const std::vector<TimeSpan> stretches = HeldStretches(*share, *held);
  const auto later = std::ranges::upper_bound(stretches, finding.span.to, {}, &TimeSpan::from);
  const TimeSpan there = later == stretches.begin() ? *later : later[-1];
  if (finding.kind == FindingKind::kNodeDown) {
    return job.state == "NODE_FAIL" &&
           TimeSpan{there.from, there.to + kAftermath}.Contains(finding.span.from);
  }
  const Duration grace = job.state == "COMPLETED" ? 0s : kAftermath;
  if (!CanStrike(finding.kind) || finding.span.to < there.from || finding.span.from >= there.to + grace)
    return false;
  // A burst of two has no events but at its ends.
  if (IsBurstAround(finding, {there.from, there.to + grace}) && FigureOf(finding, kCountFigure) == 2)
    return false;
  // One of a device that has no id still spares the runs that held none.
  if (finding.device.empty()) return !finding.device_index || MayHold(*share, {});

  if (!share->pods.empty() && share->gpus != 0)
    return PodsMayHaveHad(database, run.id, *share, finding.device);
  ASSIGN_OR_RETURN(const auto history, LoadDeviceHistory(database, finding.device));
  Device device{.id = finding.device};
  for (const Observation<Device>& seen : history) {
    if (seen.first_seen <= there.to && seen.last_seen >= there.from && seen.what.scheduler_index)
      device = seen.what;
  }
  return MayHold(*share, device);
}

}  // namespace

Result<std::vector<Finding>> FindingsOfRun(Database& database, const Run& run, Time now) {
  const auto held = HeldSpan(run.job, now);
  if (!held) return {};
  ASSIGN_OR_RETURN(std::vector<Finding> findings, LoadFindingsOfRun(database, run.id));
  for (const NodeShare& share : run.job.shares) {
    ASSIGN_OR_RETURN(std::vector<Finding> of_node,
                     LoadFindingsOfNode(database, share.node, {held->from, held->to + kAftermath}));
    for (Finding& finding : of_node) {
      ASSIGN_OR_RETURN(const bool struck, Strikes(database, finding, run, now));
      if (struck) findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(findings, [](const Finding& a, const Finding& b) {
    return std::tie(b.severity, a.span.from) < std::tie(a.severity, b.span.from);
  });
  return findings;
}

Result<std::vector<Run>> RunsOfFinding(Database& database, const Finding& finding, Time now) {
  std::vector<Run> runs;
  if (finding.run_id != 0) {
    ASSIGN_OR_RETURN(runs.emplace_back(), LoadRun(database, finding.run_id));
    return runs;
  }
  if (finding.node.empty()) return runs;
  const RunSearch search{.nodes = {finding.node},
                         .since = finding.span.from - kAftermath,
                         .until = finding.span.to + 1ms,
                         .descending = false,
                         .limit = kMostRunsOnNode};
  ASSIGN_OR_RETURN(RunPage page, SearchRuns(database, search, now));
  for (ListedRun& item : page.items) {
    ASSIGN_OR_RETURN(const bool struck, Strikes(database, finding, item.run, now));
    if (struck) runs.push_back(std::move(item.run));
  }
  return runs;
}

}  // namespace fleetlens
