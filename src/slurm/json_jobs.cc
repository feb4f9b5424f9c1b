#include "slurm/json_jobs.h"

#include <map>

#include "base/bytes.h"
#include "slurm/job_record.h"
#include "slurm/json_list.h"

namespace fleetlens::slurm {
namespace {

std::string DisplayId(const JsonRecord& job) {
  if (const int64_t leader = job["het_job_id"].Number().value_or(0); leader != 0) {
    return fmt::format("{}+{}", leader, job["het_job_offset"].Number().value_or(0));
  }
  const int64_t array = job["array_job_id"].Number().value_or(0);
  if (array == 0) return "";
  if (const std::string_view tasks = job["array_task_string"].Text(); !tasks.empty()) {
    return fmt::format("{}_[{}]", array, tasks);
  }
  const auto task = job["array_task_id"].Number();
  return task ? fmt::format("{}_{}", array, *task) : "";
}

Exit ExitOf(Json exit) {
  if (const auto status = exit.Number()) return DecodeWaitStatus(status);
  return {.code = exit["return_code"].Number<int>(), .signal = exit["signal"]["id"].Number<int>()};
}

bool IsExclusive(const JsonRecord& job) {
  // These come first because `whole` is also set where the node is shared with the same user or group.
  for (const std::string_view word : job["shared"].Words()) {
    if (word != "oversubscribe") return word == "none";
  }
  for (const std::string_view word : job["exclusive"].Words()) {
    if (word != "false") return word == "true";
  }
  return job["job_resources"]["nodes"]["whole"].IsTrue();
}

Result<JobRecord> RecordOf(const JsonRecord& job) {
  const auto id = job["job_id"].Number();
  if (!id) return Invalid("it has no job_id");
  ASSIGN_OR_RETURN(const JobState state, ParseJobState(job["job_state"].Words()));
  const int minutes = job["time_limit"].Number<int>().value_or(0);
  return JobRecord{
      .job_id = std::to_string(*id),
      .display_id = DisplayId(job),
      .cluster = job["cluster"].Text(),
      .sluid = job["step_id"]["sluid"].Text(),
      .restarts = job["restart_cnt"].Number<int>(),
      .name = job["name"].Text(),
      .user = job["user_name"].Text(),
      .uid = job["user_id"].Number<uint32_t>(),
      .account = job["account"].Text(),
      .partition = job["partition"].Text(),
      .qos = job["qos"].Text(),
      .state = state,
      .reason = job["state_reason"].Text(),
      .exit = ExitOf(job["exit_code"]),
      .submit = job["submit_time"].Timestamp(),
      .start = job["start_time"].Timestamp(),
      .end = job["end_time"].Timestamp(),
      .time_limit = minutes > 0 ? std::optional<Duration>(minutes * 1min) : std::nullopt,
      .nodes = job["nodes"].Text(),
      .node_count = job["node_count"].Number<int>(),
      .cpus = job["cpus"].Number<int>(),
      .exclusive = state.phase != JobPhase::kWaiting && IsExclusive(job),
      .tres_allocated = job["tres_alloc_str"].Text(),
      .tres_requested = job["tres_req_str"].Text(),
      .tres_per_job = job["tres_per_job"].Text(),
      .tres_per_node = job["tres_per_node"].Text(),
  };
}

using DetailsByNode = std::map<std::string_view, NodeDetail>;

std::optional<int64_t> BytesOf(Json mebibytes) {
  const int64_t amount = mebibytes.Number<uint32_t>().value_or(0);
  return amount > 0 ? std::optional(amount * kMiB) : std::nullopt;
}

int CountCores(Json node) {
  int cores = 0;
  for (const Json& socket : node["sockets"].Children()) {
    for (const Json& core : socket["cores"].Children()) cores += core.Text().starts_with("allocated") ? 1 : 0;
  }
  return cores;
}

// Up to v0.0.40 a node lists cores, whereas a CPU is a thread. The job's total gives the ratio.
DetailsByNode DetailsFromCores(Json nodes, int job_cpus) {
  DetailsByNode details;
  int job_cores = 0;
  for (const Json& node : nodes.Children()) {
    const int cores = CountCores(node);
    details[node["nodename"].Text()] = {.cpus = cores, .memory_bytes = BytesOf(node["memory_allocated"])};
    job_cores += cores;
  }
  const bool even = job_cores > 0 && job_cpus > 0 && job_cpus % job_cores == 0;
  for (auto& [name, detail] : details) {
    detail.cpus = even ? std::optional(*detail.cpus * (job_cpus / job_cores)) : std::nullopt;
  }
  return details;
}

DetailsByNode DetailsFromCounts(Json nodes) {
  DetailsByNode details;
  for (const Json& node : nodes.Children()) {
    details[node["name"].Text()] = {.cpus = node["cpus"]["count"].Number<uint16_t>(),
                                    .memory_bytes = BytesOf(node["memory"]["allocated"])};
  }
  return details;
}

std::vector<NodeDetail> DetailsOf(const JsonRecord& json, const Job& job) {
  const Json resources = json["job_resources"];
  const Json counted = resources["nodes"]["allocation"];
  DetailsByNode by_node = counted.IsArray()
                              ? DetailsFromCounts(counted)
                              : DetailsFromCores(resources["allocated_nodes"], job.cpus.value_or(0));
  std::vector<NodeDetail> details;
  details.reserve(job.shares.size());
  for (const NodeShare& share : job.shares) details.push_back(std::move(by_node[share.node]));

  // GRES go by position, which tells nothing once a completing job has let go of some of its nodes.
  if (const auto gres = json["gres_detail"].Words(); gres.size() == details.size()) {
    for (size_t i = 0; i < gres.size(); ++i) details[i].gres = gres[i];
  }
  return details;
}

Result<Job> JobOf(const JsonRecord& json) {
  ASSIGN_OR_RETURN(const JobRecord record, RecordOf(json));
  ASSIGN_OR_RETURN(Job job, ToJob(record));
  if (!job.shares.empty()) ApplyDetails(DetailsOf(json, job), job);
  return job;
}

}  // namespace

Result<std::vector<Job>> ParseJsonJobs(std::string_view output) {
  return ReadJsonJobs([&](const OutputSink& sink) { sink(output); }, 0);
}

Result<std::vector<Job>> ReadJsonJobs(const std::function<void(const OutputSink&)>& print, size_t expected) {
  std::vector<Job> jobs;
  jobs.reserve(expected);
  JsonListReader reader("jobs", [&](const JsonRecord& json) -> Status {
    Result<Job> job = JobOf(json);
    if (!job) return Wrap(fmt::format("job {}", json["job_id"].Number().value_or(0)), job.error());
    jobs.push_back(*std::move(job));
    return {};
  });
  print([&](std::string_view piece) { reader.Add(piece); });
  RETURN_IF_ERROR(reader.Finish());
  return jobs;
}

}  // namespace fleetlens::slurm
