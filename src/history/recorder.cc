#include "history/recorder.h"

#include <functional>
#include <unordered_set>

#include "history/attempts.h"
#include "history/node_directory.h"
#include "history/workloads.h"
#include "store/ledger/ledger.h"
#include "store/ledger/node_table.h"
#include "store/ledger/pod_table.h"
#include "store/ledger/run_table.h"
#include "store/ledger/standing_table.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

constexpr std::string_view kQueueTimeFact = "queue_time";

// Saves the runs of a job id that `change` alters, and returns whether there were any. Sets `incomplete` if
// one has an estimated end, or follows an attempt that we have not seen.
Result<bool> ChangeRuns(Database& database, std::string_view job_id, bool& incomplete,
                        const std::function<void(std::vector<Run>&)>& change) {
  ASSIGN_OR_RETURN(const std::vector<Run> before, LoadRunsOfJob(database, job_id));
  std::vector<Run> after = before;
  change(after);
  for (size_t i = 0; i < after.size(); ++i) {
    if (i < before.size() && before[i] == after[i]) continue;
    incomplete |= after[i].end_estimated || after[i].attempt > std::ssize(after);
    RETURN_IF_ERROR(SaveRun(database, after[i]));
  }
  return before != after;
}

// Ends the open runs but for these, also those of another scheduler that the ledger was kept for.
Status EndUnlisted(Database& database, const std::unordered_set<std::string_view>& listed, Look look,
                   bool& incomplete) {
  ASSIGN_OR_RETURN(const auto open, LoadOpenJobIds(database));
  for (const std::string& job_id : open) {
    if (listed.contains(job_id)) continue;
    RETURN_IF_ERROR(ChangeRuns(database, job_id, incomplete, [&](std::vector<Run>& runs) {
      if (!runs.empty() && !runs.back().job.kind.empty()) ApplyWorkload(runs, {}, look);
      ApplyAbsence(runs, look);
    }));
  }
  return {};
}

Status FinishLook(Database& database, std::span<const SchedulerNode> nodes, Look look) {
  RETURN_IF_ERROR(SaveSchedulerNodes(database, nodes));
  RETURN_IF_ERROR(SaveStandings(database, nodes, {look.previous, look.now}));
  return SetFact(database, kQueueTimeFact, UnixMillis(look.now));
}

}  // namespace

Result<bool> RecordQueue(Database& database, std::span<const Job> jobs, std::span<const SchedulerNode> nodes,
                         Time now, SettledJobs& settled) {
  ASSIGN_OR_RETURN(const auto previous, LastQueueTime(database));
  const Look look{previous.value_or(now), now};
  const NodeDirectory directory(nodes);
  bool incomplete = false;
  RETURN_IF_ERROR(settled.BeginLook(database));

  std::unordered_set<std::string_view> listed(jobs.size());
  for (const Job& job : jobs) {
    listed.insert(job.job_id);
    Job record = directory.Complete(job);
    if (settled.Contains(record)) continue;
    if (job.end) RETURN_IF_ERROR(TellRawId(database, job));
    ASSIGN_OR_RETURN(const bool changed,
                     ChangeRuns(database, job.job_id, incomplete,
                                [&](std::vector<Run>& runs) { ApplyQueueRecord(runs, record, look); }));
    settled.Forget(job.job_id);
    if (!changed && !AccruesTime(record)) settled.Add(std::move(record));
  }
  settled.KeepOnly(listed);
  RETURN_IF_ERROR(EndUnlisted(database, listed, look, incomplete));
  ASSIGN_OR_RETURN(const auto kubernetes, GetFact(database, kKubernetesFact));
  if (kubernetes == 1) RETURN_IF_ERROR(SetFact(database, kKubernetesFact, 0));
  RETURN_IF_ERROR(FinishLook(database, nodes, look));
  return incomplete;
}

Result<bool> RecordQueue(Database& database, std::span<const Job> jobs, std::span<const SchedulerNode> nodes,
                         Time now) {
  SettledJobs none;
  return RecordQueue(database, jobs, nodes, now, none);
}

Status RecordWorkloads(Database& database, std::span<const Workload* const> changed,
                       std::span<const SchedulerNode> nodes, Time now) {
  ASSIGN_OR_RETURN(const auto previous, LastQueueTime(database));
  const Look look{previous.value_or(now), now};
  const auto aliases = UniqueAliases(nodes);
  bool incomplete = false;
  ASSIGN_OR_RETURN(const auto kubernetes, GetFact(database, kKubernetesFact));
  if (kubernetes != 1) {
    RETURN_IF_ERROR(EndUnlisted(database, {}, look, incomplete));
    RETURN_IF_ERROR(SetFact(database, kKubernetesFact, 1));
  }
  for (const Workload* workload : changed) {
    RETURN_IF_ERROR(ChangeRuns(database, workload->job.job_id, incomplete, [&](std::vector<Run>& runs) {
      ApplyWorkload(runs, *workload, look);
      if (runs.empty()) return;
      for (NodeShare& share : runs.back().job.shares) {
        if (share.aliases.empty() && aliases.contains(share.node)) share.aliases = aliases.at(share.node);
      }
    }));
  }
  return FinishLook(database, nodes, look);
}

Status RecordAccounting(Database& database, std::span<const Job> finished,
                        std::span<const SchedulerNode> nodes, SettledJobs& settled) {
  const NodeDirectory directory(nodes);
  bool incomplete = false;
  for (const Job& job : finished) {
    settled.Forget(job.job_id);
    RETURN_IF_ERROR(TellRawId(database, job));
    RETURN_IF_ERROR(ChangeRuns(database, job.job_id, incomplete, [&](std::vector<Run>& runs) {
      ApplyAccountingRecord(runs, directory.Complete(job));
    }));
  }
  return {};
}

Status TellRawId(Database& database, const Job& record) {
  if (record.display_id == record.job_id) return {};
  ASSIGN_OR_RETURN(std::vector<Run> runs, LoadRunsOfJob(database, record.display_id));
  for (Run& run : runs) {
    if (!IsSameTask(run.job, record)) continue;
    run.job.job_id = record.job_id;
    RETURN_IF_ERROR(SaveRun(database, run));
    // Its cgroup can be found now.
    if (run.job.start) RETURN_IF_ERROR(MarkRunStale(database, run.id, *run.job.start));
  }
  return {};
}

Result<std::optional<Time>> LastQueueTime(Database& database) {
  ASSIGN_OR_RETURN(const auto millis, GetFact(database, kQueueTimeFact));
  return millis ? std::optional(FromUnixMillis(*millis)) : std::nullopt;
}

}  // namespace fleetlens
