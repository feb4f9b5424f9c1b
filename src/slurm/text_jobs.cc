#include "slurm/text_jobs.h"

#include <array>

#include "base/text.h"
#include "base/utf8.h"
#include "slurm/job_record.h"

namespace fleetlens::slurm {
namespace {

// Only those that every supported release has.
constexpr auto kColumns = std::to_array<std::string_view>(
    {"JobID",      "JobArrayID",    "Cluster",    "RestartCnt",   "UserName",      "UserID",
     "Account",    "Partition",     "QOS",        "State",        "Reason",        "exit_code",
     "SubmitTime", "StartTime",     "EndTime",    "TimeLimit",    "NodeList",      "NumNodes",
     "NumCPUs",    "OverSubscribe", "tres-alloc", "tres-per-job", "tres-per-node", "Name"});

// Later releases print "code:signal", and 22.05 the wait status.
Exit ExitOf(std::string_view text) {
  if (!text.contains(':')) return DecodeWaitStatus(ParseNumber<int64_t>(text));
  const auto [code, signal] = Cut(text, ":");
  return {.code = ParseNumber<int>(code), .signal = ParseNumber<int>(signal)};
}

Result<Job> JobOf(const Row& row) {
  JobRecord record{
      .job_id = std::string(row["JobID"]),
      .display_id = std::string(row["JobArrayID"]),
      .cluster = row["Cluster"],
      .restarts = ParseNumber<int>(row["RestartCnt"]),
      .name = row.Raw("Name"),
      .user = row["UserName"],
      .uid = ParseNumber<uint32_t>(row["UserID"]),
      .account = row["Account"],
      .partition = row["Partition"],
      .qos = row["QOS"],
      .reason = row["Reason"],
      .exit = ExitOf(row["exit_code"]),
      .time_limit = row.Limit("TimeLimit"),
      .nodes = row["NodeList"],
      .node_count = ParseNumber<int>(row["NumNodes"]),
      .cpus = ParseNumber<int>(row["NumCPUs"]),
      .exclusive = row["OverSubscribe"] == "NO",
      .tres_allocated = row["tres-alloc"],
      .tres_requested = row["tres-alloc"],  // It has the request until the job starts.
      .tres_per_job = row["tres-per-job"],
      .tres_per_node = row["tres-per-node"],
  };
  ASSIGN_OR_RETURN(record.state, ParseJobState(row["State"]));
  ASSIGN_OR_RETURN(record.submit, row.Timestamp("SubmitTime"));
  ASSIGN_OR_RETURN(record.start, row.Timestamp("StartTime"));
  ASSIGN_OR_RETURN(record.end, row.Timestamp("EndTime"));
  return ToJob(record);
}

}  // namespace

std::string SqueueFormat(const Separators& separators) { return FormatOption(kColumns, separators); }

Result<std::vector<Job>> ParseTextJobs(std::string_view output, const Separators& separators) {
  std::vector<Job> jobs;
  RETURN_IF_ERROR(ForEachRow(ToValidUtf8(output), kColumns, separators, [&](const Row& row) -> Status {
    Result<Job> job = JobOf(row);
    if (!job) return Wrap(fmt::format("job {:.20}", row["JobID"]), job.error());
    jobs.push_back(*std::move(job));
    return {};
  }));
  return jobs;
}

}  // namespace fleetlens::slurm
