#include "store/ledger/pod_table.h"

#include <tuple>
#include <unordered_map>

namespace fleetlens {
namespace {

constexpr std::string_view kIdentityColumns = "kind, job_id, display_id, group_id, runs.name, account";

// In the order of the table's columns, from `uid` on.
auto FieldsOfPod(auto& pod) {
  auto& requests = pod.requests;
  return std::tie(pod.uid, pod.name, requests.cpus, requests.memory_bytes, requests.accelerators, pod.start,
                  pod.end, pod.end_estimated, pod.state, pod.reason, pod.exit_code, pod.oom_kills,
                  pod.last_oom_kill);
}

Pod ToPod(SqlRow& row) {
  Pod pod;
  std::apply([&](auto&... fields) { row.Scan(fields...); }, FieldsOfPod(pod));
  return pod;
}

Job ToIdentity(SqlRow& row) {
  Job job;
  row.Scan(job.kind, job.job_id, job.display_id, job.group_id, job.name, job.account);
  return job;
}

// Time::max() if it bears on no usage.
Time ChangedFrom(const Pod* before, const Pod& after) {
  if (before == nullptr || before->requests != after.requests) return after.start;
  const Time killed =
      before->last_oom_kill != after.last_oom_kill ? after.last_oom_kill.value_or(after.start) : Time::max();
  return before->end == after.end ? killed : std::min({killed, SpanOf(*before).to, SpanOf(after).to});
}

}  // namespace

Status LoadPods(Database& database, int64_t run_id, Job& job) {
  if (job.kind.empty()) return {};
  for (NodeShare& share : job.shares) {
    ASSIGN_OR_RETURN(share.pods,
                     Select(database,
                            "SELECT uid, name, cpus, memory_bytes, accelerators, start_time, end_time, "
                            "end_estimated, state, reason, exit_code, oom_kills, last_oom_kill "
                            "FROM run_pods WHERE run_id = ? AND node = ? ORDER BY start_time, uid",
                            {run_id, share.node}, ToPod));
  }
  return {};
}

Result<std::optional<Time>> SavePods(Database& database, int64_t run_id, const Job& before,
                                     const Job& after) {
  std::unordered_map<std::string_view, const Pod*> known;
  for (const NodeShare& share : before.shares) {
    for (const Pod& pod : share.pods) known[pod.uid] = &pod;
  }
  Time from = Time::max();
  for (const NodeShare& share : after.shares) {
    for (const Pod& pod : share.pods) {
      const Pod* old = known[pod.uid];
      if (old != nullptr && *old == pod) continue;
      from = std::min(from, ChangedFrom(old, pod));
      RETURN_IF_ERROR(database.Execute(
          "INSERT OR REPLACE INTO run_pods VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          std::apply(
              [&](const auto&... fields) { return std::vector<SqlValue>{run_id, share.node, fields...}; },
              FieldsOfPod(pod))));
    }
  }
  return from == Time::max() ? std::nullopt : std::optional(from);
}

Result<std::optional<Job>> LoadWorkloadOfPod(Database& database, std::string_view uid) {
  ASSIGN_OR_RETURN(
      auto jobs,
      Select(database,
             fmt::format("SELECT {} FROM run_pods JOIN runs ON id = run_id WHERE uid = ?", kIdentityColumns),
             {uid}, ToIdentity));
  return jobs.empty() ? std::nullopt : std::optional(std::move(jobs.front()));
}

Result<std::vector<Job>> LoadOpenWorkloads(Database& database) {
  return Select(
      database,
      fmt::format("SELECT {}, state, gpus, phase FROM runs INDEXED BY runs_open WHERE end_time IS NULL AND "
                  "kind != ''",
                  kIdentityColumns),
      {}, +[](SqlRow& row) {
        Job job = ToIdentity(row);
        row.Scan(job.state, job.gpus);
        job.phase = static_cast<JobPhase>(row.Get<int>());
        return job;
      });
}

}  // namespace fleetlens
