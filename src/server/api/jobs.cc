#include <algorithm>

#include <set>
#include "base/text.h"
#include "history/concerned.h"
#include "history/job_lookup.h"
#include "server/api/finding_json.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/own_jobs.h"
#include "server/api/run_csv.h"
#include "server/api/run_json.h"
#include "server/run_report.h"

namespace fleetlens {
namespace {

constexpr int kLargestPage = 1000;
constexpr size_t kMostReportedRuns = 1000;
constexpr size_t kLongestName = 4096;  // Slurm allows 1,024 bytes.
constexpr int64_t kMostExportedRuns = 100'000;

struct StateName {
  std::string_view code;  // As squeue abbreviates it.
  std::string_view name;
};

constexpr auto kJobStateNames = std::to_array<StateName>({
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
  for (const StateName& state : kJobStateNames) {
    if (word == state.code || word == state.name) return std::string(state.name);
    names.push_back(state.name);
  }
  return Invalid("state: there is no state '{}'; {}", text, Suggest(word, names));
}

Result<std::vector<FindingKind>> ParseKinds(const Parameters& parameters) {
  std::vector<FindingKind> kinds;
  for (const std::string& name : parameters.List("finding")) {
    if (name == "any") {
      std::ranges::copy_if(AllFindingKinds(), std::back_inserter(kinds), IsAboutRun);
      continue;
    }
    const Result<FindingKind> kind = ParseFindingKind(name);
    if (!kind) return Wrap("finding", kind.error());
    if (!IsAboutRun(*kind)) return Invalid("finding: {} is about nodes, not runs; see the alerts", name);
    kinds.push_back(*kind);
  }
  return kinds;
}

Result<RunSearch> ParseSearch(const Call& call) {
  const Parameters& parameters = call.parameters;
  RunSearch search{.accounts = parameters.List("account"),
                   .partitions = parameters.List("partition"),
                   .name = parameters.Text("name"),
                   .cursor = parameters.Text("cursor")};
  if (search.name.size() > kLongestName)
    return Invalid("name: it is longer than {} bytes; give a part of the job's name", kLongestName);
  ASSIGN_OR_RETURN(search.users, UsersFilter(call));
  ASSIGN_OR_RETURN(search.findings, ParseKinds(parameters));
  for (const std::string& state : parameters.List("state")) {
    ASSIGN_OR_RETURN(search.states.emplace_back(), ParseState(state));
  }
  ASSIGN_OR_RETURN(search.nodes, parameters.Hosts("node"));
  ASSIGN_OR_RETURN(std::tie(search.since, search.until), parameters.Period(call.now));
  ASSIGN_OR_RETURN(search.limit, parameters.Count("limit", search.limit, kLargestPage));
  if (!parameters.Text("sort").empty()) search.sort = parameters.Text("sort");
  const std::string order = parameters.Text("order");
  if (!order.empty() && order != "asc" && order != "desc")
    return Invalid("order: '{}' is neither asc nor desc", order);
  search.descending = order != "asc";
  return search;
}

std::unexpected<Error> NoSuchJob(const Call& call) {
  std::string why =
      "it may be too new for the server's last poll, or have ended before the server first ran; 'fleetlens "
      "import' loads those";
  if (call.scheduler.kubernetes) {
    why =
        "write it as NAMESPACE/NAME; it may also be too new for the server's last poll, a system pod, or "
        "deleted before the server first ran";
  } else if (const auto [array, task] = Cut(call.key, "_"); !task.empty()) {
    why = fmt::format(
        "see 'fleetlens job {}'; Slurm keeps no record of a task that is cancelled while it waits", array);
  }
  if (!call.scheduler.found)
    why = "the server has found no Slurm; start it with --slurm-conf or --kubernetes";
  if (!call.scheduler.error.empty())
    why = fmt::format("{} cannot be read: {}", call.scheduler.name(), call.scheduler.error);
  if (!call.only_user.empty())
    return Fail(ErrorCode::kNotFound, "job {} is not among those of {}, which alone you may see", call.key,
                call.only_user);
  return Fail(ErrorCode::kNotFound, "job {} is not in the ledger; {}", call.key, why);
}

Status CheckOneNamespace(std::span<const Run> runs, const std::string& key) {
  constexpr size_t kMostNamed = 5;
  std::set<std::string> ids;
  for (const Run& run : runs) {
    if (!run.job.kind.empty() && run.job.name == key && ids.size() < kMostNamed)
      ids.insert(run.job.display_id);
  }
  if (ids.size() < 2) return {};
  return Invalid("several namespaces have a '{}'; name one, like {}", key,
                 Join(std::vector(ids.begin(), ids.end()), " or "));
}

void DropTimelines(Summary& summary) {
  for (AcceleratorSummary& one : summary.accelerators) {
    for (GaugeSummary* gauge : {&one.utilization, &one.memory_bytes, &one.power_watts}) gauge->means.clear();
  }
}

}  // namespace

Result<HttpResponse> ListJobs(const Call& call) {
  ASSIGN_OR_RETURN(const RunSearch search, ParseSearch(call));
  ASSIGN_OR_RETURN(const bool count, call.parameters.Switch("count", false));
  RunPage page;
  std::vector<std::vector<Finding>> findings;
  std::optional<int64_t> total;
  RETURN_IF_ERROR(call.services.ledger.Read([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(page, SearchRuns(database, search, call.now));
    for (const ListedRun& item : page.items) {
      ASSIGN_OR_RETURN(findings.emplace_back(), FindingsOfRun(database, item.run, call.now));
    }
    if (!count) return {};
    ASSIGN_OR_RETURN(total, CountRuns(database, search, call.now));
    return {};
  }));
  Json items = Json::array();
  for (size_t i = 0; i < page.items.size(); ++i) {
    items.push_back(ListedRunJson(page.items[i], call.scheduler, call.now));
    items.back()["verdicts"] = TroublesJson(std::move(findings[i]));
  }
  return JsonReply({{"items", std::move(items)},
                    {"next_cursor", ToJson(page.next_cursor)},
                    {"total", ToJson(total)},
                    {"scheduler", SchedulerJson(call.scheduler)}});
}

Result<HttpResponse> ExportJobs(const Call& call) {
  const Ledger& ledger = call.services.ledger;
  ASSIGN_OR_RETURN(RunSearch search, ParseSearch(call));
  ASSIGN_OR_RETURN(const int64_t total,
                   ledger.Read([&](Database& db) { return CountRuns(db, search, call.now); }));
  if (total > kMostExportedRuns) {
    return Invalid("since: {} runs match, and {} is the most for one file; take a shorter period", total,
                   kMostExportedRuns);
  }
  // Page by page, so that no snapshot is held for long.
  search.limit = kLargestPage;
  std::string csv = RunCsvHeading();
  do {
    ASSIGN_OR_RETURN(RunPage page,
                     ledger.Read([&](Database& db) { return SearchRuns(db, search, call.now); }));
    for (const ListedRun& item : page.items) {
      const Json json = ListedRunJson(item, call.scheduler, call.now);
      csv += RunCsvRow(Field(&json));
    }
    search.cursor = std::move(page.next_cursor);
  } while (!search.cursor.empty());
  return HttpResponse{200,
                      {{"content-type", "text/csv; charset=utf-8"},
                       {"content-disposition", R"(attachment; filename="jobs.csv")"},
                       {"x-content-type-options", "nosniff"}},
                      std::move(csv)};
}

Result<HttpResponse> GetJob(const Call& call) {
  const Services& services = call.services;
  ASSIGN_OR_RETURN(const bool timelines, call.parameters.Switch("timelines", true));
  ASSIGN_OR_RETURN(auto runs,
                   services.ledger.Read([&](Database& database) { return FindRuns(database, call.key); }));
  KeepOwn(call, runs);
  if (runs.empty()) return NoSuchJob(call);
  RETURN_IF_ERROR(CheckOneNamespace(runs, call.key));

  const size_t omitted = runs.size() - std::min(runs.size(), kMostReportedRuns);
  runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(omitted));
  ASSIGN_OR_RETURN(auto reports,
                   MakeReports(std::move(runs), services.ledger, services.series, services.cloud, call.now));
  for (RunReport& report : reports) {
    if (!timelines) DropTimelines(report.summary);
    RETURN_IF_ERROR(KeepOwn(call, report.launch_failures));
  }
  return JsonReply({{"runs", ToArray(reports,
                                     [&](const RunReport& report) {
                                       return ReportedRunJson(report, call.scheduler, call.now);
                                     })},
                    {"older_runs_omitted", omitted},
                    {"scheduler", SchedulerJson(call.scheduler)}});
}

}  // namespace fleetlens
