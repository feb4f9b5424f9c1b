#include <algorithm>

#include "base/text.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/run_json.h"
#include "server/run_usage.h"
#include "slurm/ids.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

constexpr int kLargestPage = 1000;
constexpr size_t kMostReportedRuns = 1000;

struct StateName {
  std::string_view code;  // As squeue abbreviates it.
  std::string_view name;
};

constexpr auto kStates = std::to_array<StateName>({
    {"BF", "BOOT_FAIL"},      {"CA", "CANCELLED"},   {"CD", "COMPLETED"},    {"CF", "CONFIGURING"},
    {"CG", "COMPLETING"},     {"DL", "DEADLINE"},    {"F", "FAILED"},        {"NF", "NODE_FAIL"},
    {"OOM", "OUT_OF_MEMORY"}, {"PD", "PENDING"},     {"PR", "PREEMPTED"},    {"R", "RUNNING"},
    {"RD", "RESV_DEL_HOLD"},  {"RF", "REQUEUE_FED"}, {"RH", "REQUEUE_HOLD"}, {"RQ", "REQUEUED"},
    {"RS", "RESIZING"},       {"RV", "REVOKED"},     {"S", "SUSPENDED"},     {"SE", "SPECIAL_EXIT"},
    {"SI", "SIGNALING"},      {"SO", "STAGE_OUT"},   {"ST", "STOPPED"},      {"TO", "TIMEOUT"},
    {"?", kUnknownState},
});

Result<std::string> ParseState(std::string_view text) {
  const std::string word = ToUpper(text);
  std::vector<std::string_view> names;
  for (const StateName& state : kStates) {
    if (word == state.code || word == state.name) return std::string(state.name);
    names.push_back(state.name);
  }
  return Invalid("state: there is no state '{}'; {}", text, Suggest(word, names));
}

Result<RunSearch> ParseSearch(const Parameters& parameters, Time now) {
  RunSearch search{.users = parameters.List("user"),
                   .accounts = parameters.List("account"),
                   .partitions = parameters.List("partition"),
                   .cursor = parameters.Text("cursor")};
  for (const std::string& state : parameters.List("state")) {
    ASSIGN_OR_RETURN(search.states.emplace_back(), ParseState(state));
  }
  ASSIGN_OR_RETURN(search.nodes, parameters.Hosts("node"));
  ASSIGN_OR_RETURN(search.since, parameters.Moment("since", now));
  ASSIGN_OR_RETURN(search.until, parameters.Moment("until", now));
  ASSIGN_OR_RETURN(search.limit, parameters.Count("limit", search.limit, kLargestPage));
  if (!parameters.Text("sort").empty()) search.sort = parameters.Text("sort");
  const std::string order = parameters.Text("order");
  if (!order.empty() && order != "asc" && order != "desc")
    return Invalid("order: '{}' is neither asc nor desc", order);
  search.descending = order != "asc";
  return search;
}

// As in Slurm, the id of an array or a heterogeneous job stands for all of it.
Result<std::vector<Run>> FindRuns(Database& database, const std::string& id) {
  std::string_view rest = id;
  const std::string_view group = TakeWhile(rest, "0123456789");
  const bool part =
      (ConsumePrefix(rest, "_") || ConsumePrefix(rest, "+")) && (IsDigits(rest) || rest.starts_with('['));
  if (group.empty() || (group != id && !part)) {
    return Invalid("'{}' is not a job id; write it like 17, 4_1 for an array's task, or 5+1 for a component",
                   id);
  }
  if (!part) return LoadRunsOfGroup(database, id);

  ASSIGN_OR_RETURN(auto runs, LoadRunsOfTask(database, group, id));
  const bool has_own = std::ranges::any_of(runs, [&](const Run& run) { return run.job.display_id == id; });
  std::erase_if(runs, [&](const Run& run) {
    return run.job.display_id != id && (has_own || !slurm::CoversArrayTask(run.job.display_id, id));
  });
  return runs;
}

std::unexpected<Error> NoSuchJob(const Call& call) {
  std::string why = "it may have ended before the server first ran, or be too new for its last poll";
  if (const auto [array, task] = Cut(call.key, "_"); !task.empty()) {
    why = fmt::format(
        "see 'fleetlens job {}'; Slurm keeps no record of a task that is cancelled while it waits", array);
  }
  if (!call.scheduler.found) why = "the server has found no Slurm; start it with --slurm-conf";
  if (!call.scheduler.error.empty()) why = "Slurm cannot be read: " + call.scheduler.error;
  return Fail(ErrorCode::kNotFound, "job {} is not in the ledger; {}", call.key, why);
}

}  // namespace

Result<HttpResponse> ListJobs(const Call& call) {
  ASSIGN_OR_RETURN(const RunSearch search, ParseSearch(call.parameters, call.now));
  ASSIGN_OR_RETURN(const RunPage page, call.services.ledger.Read([&](Database& database) {
    return SearchRuns(database, search, call.now);
  }));
  return JsonReply({{"items", ToArray(page.items,
                                      [&](const ListedRun& item) {
                                        return ListedRunJson(item, call.scheduler, call.now);
                                      })},
                    {"next_cursor", ToJson(page.next_cursor)},
                    {"scheduler", SchedulerJson(call.scheduler)}});
}

Result<HttpResponse> GetJob(const Call& call) {
  const Services& services = call.services;
  ASSIGN_OR_RETURN(const auto runs,
                   services.ledger.Read([&](Database& database) { return FindRuns(database, call.key); }));
  if (runs.empty()) return NoSuchJob(call);

  const size_t omitted = runs.size() - std::min(runs.size(), kMostReportedRuns);
  Json reported = Json::array();
  for (const Run& run : std::span(runs).subspan(omitted)) {
    ASSIGN_OR_RETURN(const Summary summary, CurrentSummary(run, services.ledger, services.series, call.now));
    reported.push_back(ReportedRunJson(run, summary, call.scheduler, call.now));
  }
  return JsonReply({{"runs", std::move(reported)},
                    {"older_runs_omitted", omitted},
                    {"scheduler", SchedulerJson(call.scheduler)}});
}

}  // namespace fleetlens
