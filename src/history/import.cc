#include "history/import.h"

#include <algorithm>

#include "analysis/summary.h"
#include "base/text.h"
#include "history/attempts.h"
#include "history/import_clocks.h"
#include "history/import_survey.h"
#include "history/node_directory.h"
#include "history/recorder.h"
#include "history/settled_jobs.h"
#include "slurm/ids.h"
#include "store/ledger/clue_table.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_table.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

// One file's records of one job.
struct Group {
  std::vector<Job> records;
  bool may_have_samples = false;
};

using Groups = std::map<std::pair<std::string, std::string>, Group>;  // By cluster and id.

Result<std::string> FirstCluster(Database& database) {
  ASSIGN_OR_RETURN(const auto names,
                   Select<std::string>(database, "SELECT cluster FROM runs WHERE cluster != '' LIMIT 1", {}));
  return names.empty() ? "" : names.front();
}

void SortOutClusters(std::vector<Job>& jobs, ImportOutcome& outcome) {
  for (Job& job : jobs) {
    if (outcome.cluster.empty()) outcome.cluster = job.cluster;
    if (job.cluster.empty() || ToLower(job.cluster) == ToLower(outcome.cluster)) {
      job.cluster = outcome.cluster;
    } else {
      ++outcome.other_clusters[job.cluster];
    }
  }
  if (outcome.other_clusters_left_out)
    std::erase_if(jobs, [&](const Job& job) { return job.cluster != outcome.cluster; });
}

// Reads the series, and so is done before the ledger is locked.
Result<Groups> Prepare(std::vector<Job> jobs, const Ledger& ledger, const SeriesSource& series, Time now) {
  if (jobs.empty()) return Groups();
  ASSIGN_OR_RETURN(std::vector<NodeRecord> records, ledger.Read(LoadNodes));
  std::vector<SchedulerNode> nodes;
  for (NodeRecord& record : records) {
    if (record.scheduler) nodes.push_back(*std::move(record.scheduler));
  }
  const NodeDirectory directory(nodes);
  SeriesSurvey survey(series);
  std::ranges::stable_sort(jobs, {}, &Job::end);
  Groups groups;
  for (Job& bare : jobs) {
    Group& group = groups[{bare.cluster, bare.job_id}];
    Job& job = group.records.emplace_back(directory.Complete(std::move(bare)));
    ASSIGN_OR_RETURN(const bool may_have_samples, survey.MayHaveSamples(job, now));
    if (may_have_samples) RETURN_IF_ERROR(survey.ShareOutGpus(job));
    group.may_have_samples |= may_have_samples;
  }
  return groups;
}

// Gives records that have only a display id the raw id under which the ledger knows their task.
Status FindRawId(Database& database, std::vector<Job>& records) {
  const Job& first = records.front();
  ASSIGN_OR_RETURN(const auto runs, LoadRunsOfTask(database, first.group_id, first.display_id));
  const auto known = std::ranges::find_if(
      runs, [&](const Run& run) { return IsDigits(run.job.job_id) && IsSameTask(run.job, first); });
  if (known == runs.end()) return {};
  for (Job& record : records) record.job_id = known->job.job_id;
  return {};
}

// Drops usage that was worked out for other times. A run that has no samples is done with here and now, so
// that years of history do not keep the bookkeeper from the jobs of today.
Status ResetUsage(Database& database, const Run& run, bool may_have_samples, Time now) {
  ASSIGN_OR_RETURN(const StoredUsage stored, LoadUsage(database, run.id));
  UsageUpdate update{.revision = stored.revision};
  if (may_have_samples) {
    update.refresh_time = now;
  } else {
    update.blocks = {{.span = *HeldSpan(run.job, now), .settled = true}};
    update.headline = HeadlineOf(Summarize(run.job, {}, now));
  }
  return SaveUsage(database, run.id, update);
}

Status SaveGroup(Database& database, Group& group, bool zone_assumed, Time now, ImportCounts& counts) {
  const Job& first = group.records.front();
  RETURN_IF_ERROR(slurm::IsTaskId(first.job_id) ? FindRawId(database, group.records)
                                                : TellRawId(database, first));
  ASSIGN_OR_RETURN(std::vector<Run> before, LoadRunsOfJob(database, first.job_id));
  std::erase_if(before, [&](const Run& run) {
    return !run.job.cluster.empty() && !first.cluster.empty() && run.job.cluster != first.cluster;
  });
  std::vector<Run> after = before;
  MergeImported(after, group.records, zone_assumed, counts);
  for (size_t i = 0; i < after.size(); ++i) {
    Run& run = after[i];
    const bool is_new = i >= before.size();
    if (!is_new && before[i] == run) continue;
    ASSIGN_OR_RETURN(run.id, SaveRun(database, run));
    if (run.job.start && (is_new || before[i].job.start != run.job.start))
      RETURN_IF_ERROR(ResetUsage(database, run, group.may_have_samples, now));
  }
  return {};
}

}  // namespace

Result<ImportOutcome> Import(ImportBatch batch, std::string_view cluster, Ledger& ledger,
                             const SeriesSource& series, Time now) {
  ImportOutcome outcome{.cluster = std::string(cluster), .other_clusters_left_out = !cluster.empty()};
  if (cluster.empty() &&
      std::ranges::any_of(batch.jobs, [](const Job& job) { return !job.cluster.empty(); })) {
    ASSIGN_OR_RETURN(outcome.cluster, ledger.Read(FirstCluster));
  }
  if (batch.jobs.empty() && batch.clues.empty()) {
    ASSIGN_OR_RETURN(outcome.zone_hints, ledger.Read(LoadZoneHints));
  }
  SortOutClusters(batch.jobs, outcome);
  ASSIGN_OR_RETURN(Groups groups, Prepare(std::move(batch.jobs), ledger, series, now));
  RETURN_IF_ERROR(ledger.Write([&](Database& database) -> Status {
    if (!groups.empty()) RETURN_IF_ERROR(UnsettleJobs(database));
    for (auto& [key, group] : groups)
      RETURN_IF_ERROR(SaveGroup(database, group, batch.zone_assumed, now, outcome.runs));
    RETURN_IF_ERROR(SettleNodeClocks(database, batch.clues));
    for (const Clue& clue : batch.clues) {
      ASSIGN_OR_RETURN(const bool changed, SaveClue(database, clue));
      ++(changed ? outcome.clues_added : outcome.clues_unchanged);
    }
    return {};
  }));
  return outcome;
}

}  // namespace fleetlens
