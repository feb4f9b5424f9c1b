#include "store/ledger/run_table.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "store/ledger/pod_table.h"
#include "store/ledger/stale_hours.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

// The columns of a run, and its fields in the same order.
constexpr std::string_view kColumns =
    "attempt, end_estimated, cluster, job_id, display_id, group_id, sluid, restarts, name, user, account, "
    "partition, qos, state, reason, exit_code, signal, submit_time, start_time, end_time, time_limit, cpus, "
    "memory_bytes, gpus, node_count, suspended, kind, phase";

auto FieldsBeforePhase(auto& run) {
  auto& job = run.job;
  return std::tie(run.attempt, run.end_estimated, job.cluster, job.job_id, job.display_id, job.group_id,
                  job.sluid, job.restarts, job.name, job.user, job.account, job.partition, job.qos, job.state,
                  job.reason, job.exit_code, job.signal, job.submit, job.start, job.end, job.time_limit,
                  job.cpus, job.memory_bytes, job.gpus, job.node_count, job.suspended, job.kind);
}

std::string Placeholders() { return Join(std::vector<std::string>(Split(kColumns, ",").size(), "?"), ","); }

void AddValues(const Run& run, std::vector<SqlValue>& values) {
  std::apply([&](const auto&... fields) { (values.emplace_back(fields), ...); }, FieldsBeforePhase(run));
  values.emplace_back(std::to_underlying(run.job.phase));
}

Run ToRun(SqlRow& row) {
  Run run{.id = row.Get<int64_t>()};
  std::apply([&](auto&... fields) { row.Scan(fields...); }, FieldsBeforePhase(run));
  run.job.phase = static_cast<JobPhase>(row.Get<int>());
  return run;
}

NodeShare ToShare(SqlRow& row) {
  NodeShare share;
  std::string aliases;
  std::string grants;
  row.Scan(share.node, aliases, share.cpus, share.memory_bytes, share.gpus, share.whole, share.released,
           grants);
  for (const std::string_view alias : Split(aliases, ",")) share.aliases.emplace_back(alias);
  for (const std::string_view grant : Split(grants, ",")) {
    const auto [index, fraction] = Cut(grant, ":");
    share.grants.push_back({ParseNumber<int>(index).value_or(0), ParseNumber<double>(fraction).value_or(1)});
  }
  return share;
}

Result<std::vector<Run>> LoadRuns(Database& database, std::string_view condition,
                                  const std::vector<SqlValue>& parameters) {
  const std::string sql = fmt::format("SELECT id, {} FROM runs WHERE {}", kColumns, condition);
  ASSIGN_OR_RETURN(auto runs, Select(database, sql, parameters, ToRun));
  // By listed_time. Mostly there is one run, and SQLite's sorter would double the cost of reading it.
  std::ranges::sort(runs, {}, [](const Run& run) {
    return std::tuple(run.job.start.value_or(run.job.submit.value_or(Time())), run.attempt, run.id);
  });
  for (Run& run : runs) {
    if (!run.job.start) continue;
    ASSIGN_OR_RETURN(run.job.shares,
                     Select(database,
                            "SELECT node, aliases, cpus, memory_bytes, gpus, whole, released, grants "
                            "FROM run_nodes WHERE run_id = ? ORDER BY position",
                            {run.id}, ToShare));
    RETURN_IF_ERROR(LoadPods(database, run.id, run.job));
  }
  return runs;
}

Status SaveShares(Database& database, int64_t id, const Job& job) {
  RETURN_IF_ERROR(database.Execute("DELETE FROM run_nodes WHERE run_id = ?", {id}));
  RETURN_IF_ERROR(database.Execute("DELETE FROM run_hosts WHERE run_id = ?", {id}));
  int position = 0;
  for (const NodeShare& share : job.shares) {
    std::vector<std::string> grants;
    grants.reserve(share.grants.size());
    for (const GpuGrant& grant : share.grants)
      grants.push_back(fmt::format("{}:{}", grant.index, grant.share));
    RETURN_IF_ERROR(
        database.Execute("INSERT INTO run_nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                         {id, position++, share.node, Join(share.aliases, ","), share.cpus,
                          share.memory_bytes, share.gpus, share.whole, share.released, Join(grants, ",")}));
    for (const std::string& host : HostNames(share)) {
      RETURN_IF_ERROR(database.Execute("INSERT OR IGNORE INTO run_hosts VALUES (?, ?, ?)",
                                       {host, share.released.value_or(job.end.value_or(Time::max())), id}));
    }
  }
  return {};
}

// A search finds an ended run by its name or partition only through these.
Status SaveSearchWords(Database& database, const Job& job) {
  RETURN_IF_ERROR(database.Execute("INSERT OR IGNORE INTO ended_names VALUES (?)", {job.name}));
  return database.Execute("INSERT OR IGNORE INTO ended_partitions VALUES (?)", {job.partition});
}

// From when usage that was worked out for `before` does not hold for `after`.
std::optional<Time> OutdatedFrom(const Job& before, const Job& after, std::optional<Time> pods_changed) {
  if (!after.start) return std::nullopt;
  // A workload's shares change with its pods, which leaves what came before as it was.
  if (before.start != after.start || (after.kind.empty() && before.shares != after.shares) ||
      before.sluid != after.sluid)
    return after.start;
  if (before.end == after.end) return pods_changed;
  return std::min({before.end.value_or(Time::max()), after.end.value_or(Time::max()),
                   pods_changed.value_or(Time::max())});
}

}  // namespace

Result<int64_t> SaveRun(Database& database, const Run& run) {
  static const std::string kInsert =
      fmt::format("INSERT INTO runs ({}) VALUES ({})", kColumns, Placeholders());
  static const std::string kUpdate =
      fmt::format("UPDATE runs SET ({}) = ({}) WHERE id = ?", kColumns, Placeholders());
  std::vector<SqlValue> parameters;
  AddValues(run, parameters);

  Run before;
  if (run.id == 0) {
    RETURN_IF_ERROR(database.Execute(kInsert, parameters));
    before.id = database.last_inserted_id();
  } else {
    ASSIGN_OR_RETURN(before, LoadRun(database, run.id));
    parameters.emplace_back(run.id);
    RETURN_IF_ERROR(database.Execute(kUpdate, parameters));
  }
  if (run.job.end) RETURN_IF_ERROR(SaveSearchWords(database, run.job));
  ASSIGN_OR_RETURN(const auto pods_changed, SavePods(database, before.id, before.job, run.job));
  if (const auto from = OutdatedFrom(before.job, run.job, pods_changed)) {
    RETURN_IF_ERROR(SaveShares(database, before.id, run.job));
    RETURN_IF_ERROR(MarkRunStale(database, before.id, *from));
    RETURN_IF_ERROR(MarkHoursStale(database, before.job, run.job, *from));
  }
  return before.id;
}

Status SaveRuns(Database& database, std::span<const Run> runs) {
  // Opening the table and its indexes is a third of an insert. OR FAIL spares the statement a journal of its
  // own: the whole transaction is rolled back anyway.
  constexpr size_t kRows = 32;
  static const std::string kInsert =
      fmt::format("INSERT OR FAIL INTO runs ({}) VALUES ({})", kColumns,
                  Join(std::vector<std::string>(kRows, Placeholders()), "),("));
  const auto is_one_new_row = [](const Run& run) {
    return run.id == 0 && !run.job.start && !run.job.end && run.job.shares.empty();
  };
  while (!runs.empty()) {
    if (runs.size() >= kRows && std::ranges::all_of(runs.first(kRows), is_one_new_row)) {
      std::vector<SqlValue> parameters;
      for (const Run& run : runs.first(kRows)) AddValues(run, parameters);
      RETURN_IF_ERROR(database.Execute(kInsert, parameters));
      runs = runs.subspan(kRows);
    } else {
      RETURN_IF_ERROR(SaveRun(database, runs.front()));
      runs = runs.subspan(1);
    }
  }
  return {};
}

Result<Run> LoadRun(Database& database, int64_t id) {
  ASSIGN_OR_RETURN(auto runs, LoadRuns(database, "id = ?", {id}));
  if (runs.empty()) return Fail(ErrorCode::kNotFound, "the ledger has no run {}", id);
  return std::move(runs.front());
}

Result<Run> LoadRunOnNode(Database& database, int64_t id, std::string_view node) {
  static const std::string kSelect = fmt::format("SELECT id, {} FROM runs WHERE id = ?", kColumns);
  ASSIGN_OR_RETURN(auto runs, Select(database, kSelect, {id}, ToRun));
  if (runs.empty()) return Fail(ErrorCode::kNotFound, "the ledger has no run {}", id);
  Job& job = runs.front().job;
  ASSIGN_OR_RETURN(job.shares,
                   Select(database,
                          "SELECT node, aliases, cpus, memory_bytes, gpus, whole, released, grants "
                          "FROM run_nodes WHERE run_id = ? AND node = ?",
                          {id, node}, ToShare));
  RETURN_IF_ERROR(LoadPods(database, id, job));
  RETURN_IF_ERROR(database.Query(
      "SELECT max(position) + 1 FROM run_nodes WHERE run_id = ?", {id},
      [&](SqlRow& row) { job.node_count = std::max(job.node_count.value_or(0), row.Get<int>()); }));
  return std::move(runs.front());
}

Result<std::vector<Run>> LoadRunsOfJob(Database& database, std::string_view job_id) {
  return LoadRuns(database, "job_id = ?", {job_id});
}

Result<std::vector<Run>> LoadRunsOfGroup(Database& database, std::string_view group_id) {
  return LoadRuns(database, "group_id = ?1 OR job_id = ?1", {group_id});
}

Result<std::vector<Run>> LoadRunsOfTask(Database& database, std::string_view group_id,
                                        std::string_view display_id) {
  return LoadRuns(database, "group_id = ? AND (display_id = ? OR display_id LIKE '%[%')",
                  {group_id, display_id});
}

Result<std::vector<Run>> LoadRunsOfWorkload(Database& database, std::string_view key) {
  ASSIGN_OR_RETURN(auto runs, LoadRuns(database, R"(kind != '' AND id IN (
      SELECT id FROM runs WHERE job_id = ?1 OR group_id = ?1
      UNION SELECT id FROM runs WHERE kind != '' AND display_id = ?1
      UNION SELECT id FROM runs WHERE kind != '' AND name = ?1))",
                                       {key}));
  if (!runs.empty()) return runs;
  return LoadRuns(database, "id IN (SELECT run_id FROM run_pods WHERE uid = ?1 OR name = ?1)", {key});
}

Result<std::vector<Run>> LoadActiveRuns(Database& database) {
  return LoadRuns(
      database,
      "id IN (SELECT id FROM runs INDEXED BY runs_open WHERE end_time IS NULL AND start_time NOT NULL)", {});
}

Result<RunNames> LoadRunNames(Database& database, std::string_view user) {
  RunNames names;
  RETURN_IF_ERROR(database.Query(
      "SELECT id, job_id, display_id, group_id, sluid, iif(kind = '', '', name) FROM runs WHERE user = ?1 "
      "UNION ALL SELECT id, uid, run_pods.name, '', '', '' FROM runs JOIN run_pods ON run_id = id WHERE user "
      "= ?1",
      {user}, [&](SqlRow& row) {
        names.runs.insert(row.Get<int64_t>());
        for (int i = 0; i < 5; ++i) names.jobs.insert(row.Get<std::string>());
      }));
  names.jobs.erase("");
  return names;
}

Result<std::optional<Time>> LoadNextStart(Database& database, const Job& job) {
  std::optional<Time> start;
  RETURN_IF_ERROR(database.Query("SELECT min(start_time) FROM runs WHERE job_id = ? AND start_time > ?",
                                 {job.job_id, job.start}, [&](SqlRow& row) { row.Scan(start); }));
  return start;
}

Result<std::vector<std::string>> LoadOpenJobIds(Database& database) {
  return Select<std::string>(database, "SELECT job_id FROM runs INDEXED BY runs_open WHERE end_time IS NULL",
                             {});
}

Status ForEachJobThatOnlyWaited(Database& database, const std::function<void(Job)>& receive) {
  const std::string sql = fmt::format(R"(
      SELECT id, {} FROM runs INDEXED BY runs_open
      WHERE end_time IS NULL AND start_time IS NULL AND phase = ? AND kind = ''
        AND NOT EXISTS (SELECT 1 FROM runs AS other WHERE other.job_id = runs.job_id AND other.id != runs.id))",
                                      kColumns);
  return database.Query(sql, {std::to_underlying(JobPhase::kWaiting)},
                        [&](SqlRow& row) { receive(ToRun(row).job); });
}

}  // namespace fleetlens
