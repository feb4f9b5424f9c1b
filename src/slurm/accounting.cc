#include "slurm/accounting.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/text.h"
#include "base/utf8.h"
#include "slurm/job_record.h"
#include "slurm/table.h"

namespace fleetlens::slurm {
namespace {

// Only those that every supported release has. Reason is of no use: it is why the job last waited.
constexpr std::string_view kFormat =
    "--format=JobIDRaw,JobID,Cluster,JobName,User,UID,Account,Partition,QOS,NodeList,NNodes,NCPUS,AllocTRES,"
    "ReqTRES,Timelimit,Submit,Start,End,ExitCode,State";

constexpr auto kRequired = std::to_array<std::string_view>({"jobid", "state", "start", "end", "nodelist"});

// Relative times spare us the time zone, and the hour that it repeats each year.
std::string Ago(Duration age) { return age < 1s ? "now" : fmt::format("now-{}", age / 1s); }

Result<JobState> StateOf(std::string_view text) {
  // The rest is like "by 1000".
  ASSIGN_OR_RETURN(JobState state, ParseJobState(TakeWord(text)));
  // In squeue this is the next attempt, which waits; here it is the last one, which is over.
  if (state.word.starts_with("REQUEUE")) state.phase = JobPhase::kFinished;
  return state;
}

std::optional<Duration> LimitOf(const Row& row) {
  if (const auto minutes = ParseNumber<uint32_t>(row["timelimitraw"])) return *minutes * 1min;
  return row.Limit("timelimit");
}

Result<JobRecord> RecordOf(const Row& row) {
  if (row["jobidraw"].empty() && !IsDigits(row["jobid"])) {
    return Invalid("job '{:.40}' needs its raw id; add JobIDRaw to the --format of sacct", row["jobid"]);
  }
  const auto [code, signal] = Cut(row["exitcode"], ":");
  JobRecord record{
      .job_id = std::string(row["jobidraw"].empty() ? row["jobid"] : row["jobidraw"]),
      .display_id = std::string(row["jobid"]),
      .cluster = row["cluster"],
      .sluid = row["sluid"],
      .name = row.Raw("jobname"),
      .user = row["user"],
      .uid = ParseNumber<uint32_t>(row["uid"]),
      .account = row["account"],
      .partition = row["partition"],
      .qos = row["qos"],
      .exit = {.code = ParseNumber<int>(code), .signal = ParseNumber<int>(signal)},
      .time_limit = LimitOf(row),
      .nodes = row["nodelist"],
      .node_count = ParseNumber<int>(row["nnodes"]),
      .cpus = ParseNumber<int>(row["ncpus"].empty() ? row["alloccpus"] : row["ncpus"]),
      .tres_allocated = row["alloctres"],
      .tres_requested = row["reqtres"],
  };
  ASSIGN_OR_RETURN(record.state, StateOf(row["state"]));
  ASSIGN_OR_RETURN(record.submit, row.Timestamp("submit"));
  ASSIGN_OR_RETURN(record.start, row.Timestamp("start"));
  ASSIGN_OR_RETURN(record.end, row.Timestamp("end"));
  return record;
}

// A change of size ends a job's record as RESIZING and submits a new one at that moment, but the attempt
// goes on.
class Resizes {
 public:
  void Add(const JobRecord& record) {
    if (!record.end) return;
    by_end_.emplace(Key(record.cluster, record.job_id, *record.end), Beginning{record.submit, record.start});
  }

  // Moves the job's beginning back to that of its first record.
  void FoldInto(Job& job) {
    while (job.start) {
      const auto earlier = by_end_.extract(Key(job.cluster, job.job_id, job.submit.value_or(*job.start)));
      if (!earlier) return;
      job.submit = earlier.mapped().submit;
      job.start = earlier.mapped().start.value_or(*job.start);
    }
  }

 private:
  using Key = std::tuple<std::string, std::string, Time>;
  struct Beginning {
    std::optional<Time> submit;
    std::optional<Time> start;
  };

  std::multimap<Key, Beginning> by_end_;
};

}  // namespace

std::vector<std::string> SacctArguments(TimeSpan span, Time now, std::string_view delimiter) {
  // sacct takes the epoch itself for "not given".
  const Time from = std::max(span.from - 1min, Time(24h));
  return {"--allusers",
          "--allocations",
          "--duplicates",
          "--parsable2",
          "--noconvert",
          fmt::format("--delimiter={}", delimiter),
          fmt::format("--starttime={}", Ago(now - from)),
          fmt::format("--endtime={}", Ago(now - span.to)),
          std::string(kFormat)};
}

Result<std::vector<Job>> ParseAccounting(std::string_view output, std::string_view delimiter) {
  std::vector<Job> jobs;
  Resizes resizes;
  RETURN_IF_ERROR(
      ForEachRowBelowHeader(ToValidUtf8(output), delimiter, kRequired, [&](const Row& row) -> Status {
        // Steps have a dot. Three are where a long list of array tasks was cut.
        if (Cut(row["jobid"], "...").first.contains('.')) return {};
        ASSIGN_OR_RETURN(const JobRecord record, RecordOf(row));
        if (record.state.word == "RESIZING") resizes.Add(record);
        if (record.state.phase != JobPhase::kFinished || !record.end) return {};
        ASSIGN_OR_RETURN(Job job, ToJob(record));
        jobs.push_back(std::move(job));
        return {};
      }));
  for (Job& job : jobs) resizes.FoldInto(job);
  std::ranges::sort(jobs, {}, [](const Job& job) {
    return std::tuple(job.start.value_or(*job.end), *job.end, ParseNumber<uint64_t>(job.job_id));
  });
  return jobs;
}

}  // namespace fleetlens::slurm
