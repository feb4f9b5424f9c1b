#include <algorithm>
#include <limits>

#include "base/process.h"
#include "base/text.h"
#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/view/job_list.h"
#include "cli/view/job_report.h"
#include "cli/view/node_report.h"

namespace fleetlens {
namespace {

constexpr int kDefaultLimit = 50;
constexpr int kLargestPage = 1000;

const Flag kCsvFlag{"csv", "", "Print CSV"};

// The flags that the server takes as parameters of the same name.
NameValuePairs Forwarded(const Arguments& arguments, std::initializer_list<std::string_view> names) {
  NameValuePairs query;
  for (const auto& [name, values] : arguments.flags) {
    if (std::ranges::find(names, name) == names.end()) continue;
    for (const std::string& value : values) query.emplace_back(name, value);
  }
  return query;
}

void WarnIfOutOfDate(Field scheduler) {
  if (!scheduler["error"]) return;
  const std::string since = scheduler["last_success"] ? " since " + ShowTime(scheduler["last_success"]) : "";
  PrintNote(fmt::format("the state of jobs and nodes is unknown{}: {}", since, scheduler["error"].Text()));
}

Status PrintReport(const Arguments& arguments, const Document& answer,
                   const std::function<std::string(Field, Style)>& format) {
  WarnIfOutOfDate(answer.root()["scheduler"]);
  return Print(arguments.Has("json") ? answer.Pretty() : format(answer.root(), Style::ForStandardOutput()));
}

struct ListingView {
  std::string_view things;
  std::string (*table)(std::span<const Field>, Style);
  std::string (*csv)(std::span<const Field>);
};

// An empty listing is an answer, so the exit status is 0.
Status PrintListing(const Arguments& arguments, const Document& listing, const ListingView& view) {
  if (arguments.Has("json") && arguments.Has("csv")) return Invalid("choose one of --json and --csv");
  const Field root = listing.root();
  const std::vector<Field> items = root["items"].Items();
  RETURN_IF_ERROR(PrintReport(arguments, listing, [&](Field, Style style) {
    if (arguments.Has("csv")) return view.csv(items);
    return items.empty() ? std::string() : view.table(items, style);
  }));
  if (arguments.Has("json")) return {};
  if (items.empty()) {
    PrintNote(fmt::format("no {} found{}", view.things,
                          root["scheduler.found"].IsFalse()
                              ? "; the server has found no Slurm, see its --slurm-conf or --kubernetes"
                              : ""));
  }
  if (root["next_cursor"])
    PrintNote(fmt::format("there are more than these {}; --limit all lists every one", items.size()));
  return {};
}

Result<NameValuePairs> JobsQuery(const Arguments& arguments) {
  NameValuePairs query = Forwarded(arguments, {"user", "account", "partition", "state", "node", "sort"});
  if (arguments.Has("me")) query.emplace_back("user", CurrentUserName());
  if (arguments.Has("reverse")) query.emplace_back("order", "asc");
  // Times are the user's, whose zone may not be the server's.
  for (const std::string name : {"since", "until"}) {
    if (!arguments.Has(name)) continue;
    const auto time = ParseTime(arguments.Value(name), Now());
    if (!time) return Wrap("--" + name, time.error());
    query.emplace_back(name, FormatRfc3339(*time));
  }
  return query;
}

Result<int> ParseLimit(const Arguments& arguments) {
  if (!arguments.Has("limit")) return kDefaultLimit;
  const std::string text = arguments.Value("limit");
  const int limit = text == "all" ? std::numeric_limits<int>::max() : ParseNumber<int>(text).value_or(0);
  if (limit < 1) return Invalid("--limit: '{}' is neither a number above 0 nor 'all'", text);
  return limit;
}

Status ListJobs(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const NameValuePairs filters, JobsQuery(arguments));
  ASSIGN_OR_RETURN(int wanted, ParseLimit(arguments));
  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  const auto fetch = [&](const std::string& cursor) {
    NameValuePairs query = filters;
    query.emplace_back("limit",
                       std::to_string(std::min(std::exchange(wanted, wanted - kLargestPage), kLargestPage)));
    if (!cursor.empty()) query.emplace_back("cursor", cursor);
    return client.Get("jobs", query);
  };
  ASSIGN_OR_RETURN(Document listing, fetch(arguments.Value("cursor")));
  while (wanted > 0 && listing.root()["next_cursor"]) {
    ASSIGN_OR_RETURN(const Document page, fetch(listing.root()["next_cursor"].Text()));
    listing.AppendPage(page);
  }
  return PrintListing(arguments, listing, {"jobs", FormatRunTable, FormatRunCsv});
}

Result<Document> GetByKey(const Arguments& arguments, std::string_view collection) {
  const std::string_view key = Trim(arguments.operands.front());
  if (key.find_first_not_of('.') == std::string_view::npos)
    return Invalid("'{}' names nothing; see --help", key);
  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  return client.Get(fmt::format("{}/{}", collection, PercentEncode(key)));
}

Status ShowJob(Arguments arguments) {
  std::string& id = arguments.operands.front();
  // sacct prints steps like 17.batch, but a workload's name may have dots of its own.
  const std::string_view job = Cut(id, ".").first;
  if (job.find_first_not_of("0123456789_+") == std::string_view::npos) id.resize(job.size());
  ASSIGN_OR_RETURN(const Document answer, GetByKey(arguments, "jobs"));
  if (const Field omitted = answer.root()["older_runs_omitted"]; omitted.Number() > 0) {
    PrintNote(fmt::format("{} older runs are left out; name a task to see it", omitted.Text()));
  }
  return PrintReport(arguments, answer, [&](Field root, Style style) {
    return FormatJobReport(root, arguments.Has("all"), style);
  });
}

Status ListNodes(const Arguments& arguments) {
  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  ASSIGN_OR_RETURN(const Document listing, client.Get("nodes", Forwarded(arguments, {"partition", "state"})));
  return PrintListing(arguments, listing, {"nodes", FormatNodeTable, FormatNodeCsv});
}

Status ShowNode(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Document answer, GetByKey(arguments, "nodes"));
  return PrintReport(arguments, answer, FormatNodeReport);
}

}  // namespace

CommandSpec JobsCommand() {
  return {.name = "jobs",
          .summary = "List jobs, newest first",
          .flags = WithClientFlags({
              {"me", "", "Only your own"},
              {"user", "NAMES", "Only those of these users", true, 'u'},
              {"account", "NAMES", "Only those of these accounts", true, 'A'},
              {"partition", "NAMES", "Only those in these partitions", true, 'p'},
              {"state", "STATES", "Only those in these states, like running,failed or R,F", true, 't'},
              {"node", "NODES", "Only those that ran on these nodes, like n[1-4]", true, 'w'},
              {"since", "TIME", "Only those that had not ended by then: 2h, 2026-01-31 or 2026-01-31T14:00"},
              {"until", "TIME", "Only those that had started by then"},
              {"sort", "KEY",
               "Highest first by start, end, submit, id, elapsed, cpu, memory, gpus, gpu or coverage"},
              {"reverse", "", "Lowest first"},
              {"limit", "N", "At most this many, or 'all' (default 50)"},
              {"cursor", "CURSOR", "Go on from the next_cursor of an earlier --json"},
              kCsvFlag,
          }),
          .examples =
              "  fleetlens jobs --me --since 2d\n"
              "  fleetlens jobs --state running --sort gpu --reverse    the idlest GPUs first\n"
              "  fleetlens jobs --account vision --limit all --csv > vision.csv",
          .run = ListJobs};
}

CommandSpec JobCommand() {
  return {
      .name = "job",
      .summary = "Show what a job did with what it was given",
      .operand =
          {.name = "ID",
           .help =
               "A job's id, an array's task like 4_1, a component like 5+1, or a workload's NAMESPACE/NAME"},
      .flags = WithClientFlags({{"all", "", "Show every run and every accelerator in full"}}),
      .examples =
          "  fleetlens job 17\n"
          "  fleetlens job 4_1 --all\n"
          "  fleetlens job 17 --json | jq '.runs[-1].accelerators.utilization'",
      .run = ShowJob};
}

CommandSpec NodesCommand() {
  return {
      .name = "nodes",
      .summary = "List nodes, with what they are doing now",
      .flags = WithClientFlags(
          {{"partition", "NAMES", "Only those in these partitions", true, 'p'},
           {"state", "STATES", "Only those with one of these states or flags, like idle,drain", true, 't'},
           kCsvFlag}),
      .examples =
          "  fleetlens nodes\n"
          "  fleetlens nodes --state drain,down --csv",
      .run = ListNodes};
}

CommandSpec NodeCommand() {
  return {.name = "node",
          .summary = "Show a node, its accelerators, its instances and its last jobs",
          .operand = {.name = "KEY", .help = "A node's name, address or instance id, or a GPU's UUID"},
          .flags = WithClientFlags({}),
          .examples =
              "  fleetlens node gpu-7\n"
              "  fleetlens node i-0123456789abcdef0 --json",
          .run = ShowNode};
}

}  // namespace fleetlens
