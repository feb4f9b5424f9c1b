#include <algorithm>
#include <ranges>

#include "aws/cloudtrail.h"
#include "aws/local_cluster.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/log_notes.h"
#include "cli/view/trace_report.h"
#include "history/trace/link_metrics.h"
#include "server/api/cloud_json.h"

namespace fleetlens {
namespace {

// CloudTrail answers two questions a second.
constexpr size_t kMostLookups = 40;
constexpr Duration kFinestRetention = 24h * 14;

struct Question {
  TraceKey key;
  TimeSpan window = kAllTime;
  std::optional<TimeZone> zone;
  std::vector<std::string> logs;
};

Result<Question> ParseQuestion(const Arguments& arguments, Time now) {
  Question question{.logs = arguments.Values("logs")};
  // A shell's pattern after --logs leaves more paths beside the key.
  std::vector<std::string> keys;
  for (const std::string& word : arguments.operands) {
    (arguments.operands.size() > 1 && arguments.Has("logs") && PathExists(word) ? question.logs : keys)
        .push_back(word);
  }
  if (keys.size() != 1)
    return Invalid("give one KEY, and logs after --logs; there is '{}'", Join(keys, "' and '"));
  ASSIGN_OR_RETURN(question.key, ParseTraceKey(keys.front()));
  for (const auto& [flag, time] :
       {std::pair{"since", &question.window.from}, {"until", &question.window.to}}) {
    if (!arguments.Has(flag)) continue;
    const auto parsed = ParseTime(arguments.Value(flag), now);
    if (!parsed) return Wrap(fmt::format("--{}", flag), parsed.error());
    *time = *parsed;
  }
  if (question.window.from >= question.window.to) return Invalid("--since must be earlier than --until");
  if (arguments.Has("timezone")) {
    auto zone = TimeZone::Parse(arguments.Value("timezone"));
    if (!zone) return Wrap("--timezone", zone.error());
    question.zone = *std::move(zone);
  }
  return question;
}

// An answer that lacks a part that was asked for is printed, and is done only in part.
Status PrintAnswer(const Arguments& arguments, const Document& answer) {
  const Field root = answer.root();
  if (root["older_links_omitted"].IsTrue()) PrintNote("older links are left out; --until reaches them");
  RETURN_IF_ERROR(
      Print(arguments.Has("json") ? answer.Pretty() : FormatTraceReport(root, Style::ForStandardOutput())));
  if (root["cloudwatch_error"])
    return Fail(ErrorCode::kNotFound, "no figures from CloudWatch: {}", root["cloudwatch_error"].Text());
  return {};
}

Result<Document> AskServer(ApiClient& client, const Question& question, bool metrics) {
  NameValuePairs query;
  if (question.window.from != kAllTime.from) query.emplace_back("since", FormatRfc3339(question.window.from));
  if (question.window.to != kAllTime.to) query.emplace_back("until", FormatRfc3339(question.window.to));
  if (metrics) query.emplace_back("metrics", "true");
  return client.Get("trace/" + PercentEncode(question.key.text), query);
}

// Null if no flag needs AWS.
Result<std::unique_ptr<aws::Client>> ConnectIfNeeded(const Arguments& arguments) {
  if (!arguments.Has("log-group") && !arguments.Has("metrics") && !arguments.Has("cloudtrail"))
    return nullptr;
  auto client = aws::Client::Create({.region = arguments.Value("aws-region"),
                                     .profile = arguments.Value("aws-profile"),
                                     .fallback_region = aws::LocalRegion(aws::ResourceConfigPath()),
                                     .environment = Environment()});
  if (!client) return Invalid("{}", client.error().message);
  return client;
}

Status AddLaunches(aws::Client& client, const Trace& trace, ClueBook& clues) {
  std::set<std::string> instances;
  if (trace.key.kind == KeyKind::kInstance) instances.insert(trace.key.text);
  for (const Link& link : std::views::reverse(trace.links)) {
    if (!link.instance || instances.contains(link.instance->instance_id)) continue;
    if (instances.size() == kMostLookups) {
      PrintNote(fmt::format("CloudTrail is asked about the last {} instances only", kMostLookups));
      break;
    }
    instances.insert(link.instance->instance_id);
  }
  for (const std::string& id : instances) {
    RETURN_IF_ERROR(aws::LookUpLaunch(client, id, [&](const Clue& clue) { clues.Add(clue); }));
  }
  return {};
}

std::string AddMetrics(aws::Client& client, Trace& trace, Time now) {
  std::vector<Link*> links;
  links.reserve(trace.links.size());
  for (Link& link : trace.links) links.push_back(&link);
  const Status measured = MeasureLinks(
      links,
      [&](std::span<const aws::InstanceSpan> wanted) {
        return aws::ReadInstanceMetrics(client, wanted, now);
      },
      now);
  return measured ? "" : measured.error().message;
}

// CloudWatch needs only its id. Where nothing says when it ran, the time for which CloudWatch keeps every
// point.
Status PrintMetricsAlone(const Arguments& arguments, aws::Client& client, TraceAnswer answer, Time now) {
  const Trace& trace = answer.trace;
  TimeSpan span{trace.window.from, std::min(trace.window.to, now)};
  for (const Clue& clue : trace.mentions) {
    if (clue.kind == ClueKind::kDescribed) span.from = std::max(span.from, clue.time);
    if (clue.kind == ClueKind::kTerminated) span.to = std::min(span.to, clue.time);
  }
  if (span.from == kAllTime.from) span.from = span.to - kFinestRetention;
  if (span.length() == 0s) return {};
  ASSIGN_OR_RETURN(
      const auto metrics,
      aws::ReadInstanceMetrics(client, std::vector<aws::InstanceSpan>{{trace.key.text, span}}, now));
  answer.cloudwatch = metrics.front();
  ASSIGN_OR_RETURN(const Document document, Document::Parse(FormatTraceJson(answer)));
  return PrintAnswer(arguments, document);
}

Status TraceInLogs(const Arguments& arguments, const Question& question, std::vector<std::string> paths,
                   Time now) {
  ASSIGN_OR_RETURN(const std::unique_ptr<aws::Client> aws, ConnectIfNeeded(arguments));
  LogReading reading = ReadLogs({.paths = std::move(paths),
                                 .zone = question.zone,
                                 .aws = arguments.Has("log-group") ? aws.get() : nullptr,
                                 .log_group = arguments.Value("log-group"),
                                 .key = question.key.text});
  const auto follow = [&] { return Tracer(reading.clues, {}, question.window, now).Follow(question.key); };
  TraceAnswer answer{.searched = reading.report.searched, .unread_lines = reading.report.unread_count};
  ASSIGN_OR_RETURN(answer.trace, follow());
  if (arguments.Has("cloudtrail")) {
    const Status added = AddLaunches(*aws, answer.trace, reading.clues);
    if (added) answer.searched.emplace_back("CloudTrail");
    if (!added) reading.report.failures.push_back(added.error());
    ASSIGN_OR_RETURN(answer.trace, follow());
  }

  Status read = ReportReading(reading.report);
  if (answer.trace.links.empty() && answer.trace.launch_failures.empty()) {
    if (!read) return read;
    if (arguments.Has("metrics") && question.key.kind == KeyKind::kInstance)
      RETURN_IF_ERROR(PrintMetricsAlone(arguments, *aws, answer, now));
    return Fail(
        ErrorCode::kNotFound, "{}{}", ExplainNoTrace(answer),
        question.key.kind == KeyKind::kDevice ? "; only a server knows GPUs, so name one with --server" : "");
  }
  if (arguments.Has("metrics")) answer.cloudwatch_error = AddMetrics(*aws, answer.trace, now);
  ASSIGN_OR_RETURN(const Document document, Document::Parse(FormatTraceJson(answer)));
  Status printed = PrintAnswer(arguments, document);
  if (read) return printed;
  if (!printed) PrintNote(printed.error().message);
  return Fail(ErrorCode::kNotFound, "{}; the answer may lack what is in it", read.error().message);
}

Status RunTrace(const Arguments& arguments) {
  const Time now = Now();
  ASSIGN_OR_RETURN(const Question question, ParseQuestion(arguments, now));
  if (arguments.Has("logs") || arguments.Has("log-group")) {
    if (arguments.Has("server"))
      return Invalid("choose between --server and reading logs; 'fleetlens import' gives logs to a server");
    return TraceInLogs(arguments, question, question.logs, now);
  }

  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  const Result<Document> answer = AskServer(client, question, arguments.Has("metrics"));
  if (answer) {
    if (arguments.Has("cloudtrail") || arguments.Has("timezone"))
      PrintNote("the server answered; --cloudtrail and --timezone are for --logs and --log-group");
    return PrintAnswer(arguments, *answer);
  }
  if (client.named() || answer.error().code != ErrorCode::kUnavailable)
    return std::unexpected(answer.error());

  std::vector<std::string> paths = DefaultLogPaths();
  if (paths.empty() && !(arguments.Has("metrics") && question.key.kind == KeyKind::kInstance)) {
    return Fail(ErrorCode::kNotFound,
                "nothing to search for {}: no server runs on this machine, and it has neither "
                "/var/log/parallelcluster nor a "
                "slurmctld.log; use --logs, --log-group or --server",
                question.key.text);
  }
  return TraceInLogs(arguments, question, std::move(paths), now);
}

}  // namespace

CommandSpec TraceCommand() {
  return {.name = "trace",
          .summary = "Tell which job ran on which instance, from either side",
          .operand = {.name = "KEY",
                      .help = "A job id, NAMESPACE/NAME, instance id, node name, IP address or GPU UUID",
                      .repeatable = true},
          .flags = WithClientFlags({
              {"logs", "PATH",
               "Read this log or folder, or - for standard input, and ask no server; may be repeated", true},
              {"log-group", "NAME", "Read this CloudWatch log group, or that of the cluster of this name"},
              {"timezone", "ZONE",
               "The head node's, like Asia/Tokyo (default what the logs reveal, or this machine's)"},
              {"since", "TIME", "Only links that had not ended by then: 2h, 2026-01-31 or 2026-01-31T14:00"},
              {"until", "TIME", "Only links that had begun by then"},
              {"metrics", "", "Fetch each instance's CPU, network and disk figures from CloudWatch"},
              {"cloudtrail", "", "Look up each instance's type, zone and market in CloudTrail"},
              kAwsRegionFlag,
              kAwsProfileFlag,
          }),
          .examples =
              "  fleetlens trace 17\n"
              "  fleetlens trace i-0123456789abcdef0 --logs /var/log/parallelcluster --logs "
              "/var/log/slurmctld.log\n"
              "  fleetlens trace 17 --log-group my-cluster --metrics",
          .run = RunTrace};
}

}  // namespace fleetlens
