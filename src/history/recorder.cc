#include "history/recorder.h"

#include <algorithm>
#include <functional>
#include <iterator>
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

// A queue's runs are saved about this many at a time.
constexpr size_t kRunsInBatch = 256;

using RunsChange = std::function<void(std::vector<Run>&)>;

// The runs of a job id that `change` alters, not yet saved. Sets `incomplete` if one has an estimated end, or
// follows an attempt that we have not seen.
Result<std::vector<Run>> AlteredRuns(Database& database, std::string_view job_id, bool& incomplete,
                                     const RunsChange& change) {
  ASSIGN_OR_RETURN(const std::vector<Run> before, LoadRunsOfJob(database, job_id));
  std::vector<Run> after = before;
  change(after);
  std::vector<Run> altered;
  for (size_t i = 0; i < after.size(); ++i) {
    if (i < before.size() && before[i] == after[i]) continue;
    incomplete |= after[i].end_estimated || after[i].attempt > std::ssize(after);
    altered.push_back(std::move(after[i]));
  }
  return altered;
}

// The same, and saves them.
Status ChangeRuns(Database& database, std::string_view job_id, bool& incomplete, const RunsChange& change) {
  ASSIGN_OR_RETURN(const std::vector<Run> altered, AlteredRuns(database, job_id, incomplete, change));
  return SaveRuns(database, altered);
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
  std::vector<Run> unsaved;
  for (const Job& job : jobs) {
    const bool listed_twice = !listed.insert(job.job_id).second;
    if (job.shares.empty() && settled.Contains(job)) continue;  // Before the copy, since most only wait.
    Job record = directory.Complete(job);
    if (settled.Contains(record)) continue;
    if (listed_twice || unsaved.size() >= kRunsInBatch) {
      RETURN_IF_ERROR(SaveRuns(database, unsaved));
      unsaved.clear();
    }
    if (job.end) RETURN_IF_ERROR(TellRawId(database, job));
    bool only_waits = false;
    const auto apply = [&](std::vector<Run>& runs) {
      ApplyQueueRecord(runs, record, look);
      only_waits = runs.size() == 1 && record.phase == JobPhase::kWaiting && runs.front().job == record;
    };
    ASSIGN_OR_RETURN(std::vector<Run> altered, AlteredRuns(database, job.job_id, incomplete, apply));
    settled.Forget(job.job_id);
    if (only_waits || (altered.empty() && !AccruesTime(record))) settled.Add(std::move(record));
    std::ranges::move(altered, std::back_inserter(unsaved));
  }
  RETURN_IF_ERROR(SaveRuns(database, unsaved));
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
