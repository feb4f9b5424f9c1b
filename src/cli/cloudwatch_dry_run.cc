#include "cli/cloudwatch_dry_run.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "base/process.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/table.h"
#include "cloudwatch/cap.h"
#include "cloudwatch/cost.h"
#include "cloudwatch/selector.h"
#include "model/signal_table.h"
#include "net/http_client.h"
#include "net/port_holders.h"
#include "net/token_file.h"
#include "prom/exposition_parser.h"
#include "slurm/conf.h"

namespace fleetlens {
namespace {

constexpr Duration kServerScrapeTimeout = 30s;

// The agent or the server, as a sender of metrics.
struct SendingPart {
  std::string title;
  std::string_view cost_scope;
  const cloudwatch::Options& options;
  Duration interval;
  NameValuePairs labels;  // Of every series. The first of a name counts.
};

// By the text of each choice that has given a metric, the names of the dimensions that any of them has.
using ChoicesUsed = std::map<std::string, std::set<std::string>>;

std::string ClusterOrSlurms(const std::string& chosen, const std::string& preferred_conf) {
  if (!chosen.empty()) return chosen;
  const auto conf = slurm::FindConf(preferred_conf);
  return conf ? slurm::ReadConf(*conf).value_or(slurm::ClusterSettings()).name : "";
}

SendingPart AgentAsSender(const AgentOptions& agent) {
  const std::string& node = agent.collect.node;
  NameValuePairs labels = agent.labels;
  labels.insert(labels.end(), {{"cluster", ClusterOrSlurms(agent.cluster, agent.collect.slurm_conf)},
                               {"instance", node},
                               {"job", std::string(kAgentJobLabel)},
                               {"node", node}});
  return {"The agent of " + Printable(node), " for each node", agent.cloudwatch, agent.interval, labels};
}

SendingPart ServerAsSender(const ServerOptions& server) {
  NameValuePairs labels = server.outputs.labels;
  labels.insert(labels.end(),
                {{"cluster", ClusterOrSlurms(server.slurm.cluster, server.slurm.client.conf_path)},
                 {"instance", ShortHostName()},
                 {"job", std::string(kServerJobLabel)}});
  return {"The server", "", server.outputs.cloudwatch, server.interval, labels};
}

Result<std::string> ScrapeAsAgent(AgentOptions agent) {
  if (agent.collect.neuron.input == "-")
    PrintNote("reading neuron-monitor's reports to the end of the input");
  agent.filter = {};
  agent.labels.clear();
  agent.collect.data_folder.clear();
  agent.collect.neuron.read_to_end = true;
  return ScrapeOnce(agent);
}

// Any user of a shared machine can take a free port and ask for the token. So it goes only to those who could
// read its file anyway.
Result<std::string> ViewerTokenFor(const ServerOptions& server) {
  const std::string path = TokenPath(server.access.TokenFolder(server.data_folder), Role::kViewer);
  ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokenFile(path));
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return SystemError("read", path);
  ASSIGN_OR_RETURN(const std::vector<uid_t> holders, PortHolders(server.listen));
  const auto is_stranger = [&](uid_t user) { return user != 0 && user != geteuid() && user != file.st_uid; };
  if (holders.empty() || std::ranges::any_of(holders, is_stranger)) {
    return Fail(ErrorCode::kDenied,
                "{} is not sent, since port {} is not held by its owner, by you or by root", path,
                server.listen.port);
  }
  return tokens.front();
}

// Its series come from its ledger and its polls of Slurm, so only one that runs knows them.
Result<std::string> ScrapeRunningServer(const ServerOptions& server) {
  HttpRequest request{.target = fmt::format("{}://{}/metrics", server.tls.scheme(),
                                            FormatListenAddress(LocallyReachable(server.listen)))};
  // It is found by this machine's address, which its certificate need not name, and known by its user.
  const SendOptions options{
      .timeout = kServerScrapeTimeout, .direct = true, .tls = {.skip_verification = true}};
  HttpClient http;
  Result<HttpResponse> response = http.Send(request, options);
  if (response && response->status == 401) {
    const Result<std::string> token = ViewerTokenFor(server);
    if (!token) {
      return Fail(
          ErrorCode::kDenied,
          "the running server asks for a token, and {}; run this as its user, with its --data and --listen",
          token.error().message);
    }
    request.headers.emplace_back("authorization", "Bearer " + *token);
    response = http.Send(request, options);
  }
  if (response && response->status == 200) return std::move(response->body);
  return Fail(
      ErrorCode::kNotFound,
      "the server's series are read from a running server, and {}; start it without --cloudwatch-metric, "
      "and run this again with the same --listen and --data",
      response ? fmt::format("{} answered {}", request.target, response->status) : response.error().message);
}

Row ReadingRow(const cloudwatch::Reading& reading, bool held_back) {
  std::vector<std::string> dimensions;
  for (const auto& [name, value] : reading.metric.dimensions)
    dimensions.push_back(fmt::format("{}={}", name, value));
  const std::string from =
      reading.series == 1
          ? "1 series"
          : fmt::format("{} of {} series", cloudwatch::WordFor(reading.combine), reading.series);
  return {reading.metric.name, dimensions.empty() ? std::string(kDash) : Join(dimensions, ", "),
          reading.metric.unit, from, Cell(held_back ? "held back" : "", Tone::kWarning)};
}

std::string CostLines(const SendingPart& part, int64_t metrics) {
  const Duration every = std::max(part.options.period, part.interval);
  const auto calls = [&](int64_t count) { return cloudwatch::MonthlyCalls(count, every); };
  const auto total = [&](int64_t count) {
    return cloudwatch::MonthlyMetricCost(count) + cloudwatch::CallCost(calls(count));
  };
  const int cap = part.options.max_metrics;
  return fmt::format(
      "${:.2f} a month{}: ${:.2f} for {}, and ${:.2f} for {} (every {}).\n"
      "If more series appear, the cap of {} keeps that to ${:.2f}.\n",
      total(metrics), part.cost_scope, cloudwatch::MonthlyMetricCost(metrics), Counted(metrics, "metric"),
      cloudwatch::CallCost(calls(metrics)), Counted(calls(metrics), "request"), FormatDuration(every),
      Counted(cap, "metric"), total(cap));
}

Status PrintPart(const SendingPart& part, std::string_view scrape, ChoicesUsed& used) {
  MetricSet metrics;
  RETURN_IF_ERROR(ParseExposition(scrape, metrics));
  std::vector<Label> labels;
  for (const auto& [name, value] : part.labels) labels.push_back({name, value});
  const cloudwatch::Options& options = part.options;
  const auto cap = cloudwatch::CapOf(options);

  const Time now = Now();
  std::vector<Row> rows;
  int64_t admitted = 0;
  for (const cloudwatch::Reading& reading :
       cloudwatch::Selector(options.metrics).Read(metrics, labels, now)) {
    std::set<std::string>& dimensions = used[options.metrics[reading.choice].text];
    for (const auto& [name, value] : reading.metric.dimensions) dimensions.insert(name);
    const cloudwatch::Admission admission = cap->Admit(options, reading.key, now);
    if (admission == cloudwatch::Admission::kSentByOther) continue;
    admitted += admission == cloudwatch::Admission::kAdmitted ? 1 : 0;
    rows.push_back(ReadingRow(reading, admission == cloudwatch::Admission::kHeldBack));
  }

  std::string text = fmt::format("{} would create {} in the namespace {}.\n\n", part.title,
                                 Counted(admitted, "metric"), options.name_space);
  if (!rows.empty())
    text +=
        FormatTable({"METRIC", "DIMENSIONS", "UNIT", "FROM", "CAP"}, rows, Style::ForStandardOutput()) + "\n";
  if (const int64_t held_back = std::ssize(rows) - admitted; held_back > 0) {
    text += fmt::format(
        "The cap holds back {} more. Choose fewer metrics or dimensions, or raise "
        "--cloudwatch-max-metrics.\n",
        held_back);
  }
  return Print(text + CostLines(part, admitted) + "\n");
}

// Each once, though the agent and the server may both have it.
void NoteWhatIsUnused(std::span<const cloudwatch::Choice> choices, ChoicesUsed used) {
  for (const cloudwatch::Choice& choice : choices) {
    const auto [entry, unused] = used.try_emplace(choice.text);
    if (unused) {
      PrintNote(
          fmt::format("'{}' gives no metric now: no series matches it, or an earlier choice gives the same",
                      choice.text));
    }
    for (const auto& [name, label] : choice.dimensions) {
      if (entry->second.insert(name).second && !unused)
        PrintNote(fmt::format("no series of '{}' has the label '{}' now", choice.text, label));
    }
  }
}

}  // namespace

Status DryRunCloudWatch(Program program, const Config& config) {
  const bool of_agent = program != Program::kServer && config.agent.cloudwatch.enabled();
  const bool of_server = program != Program::kAgent && config.server.outputs.cloudwatch.enabled();
  if (!of_agent && !of_server)
    return Print("Nothing would be sent to CloudWatch. Choose metrics with --cloudwatch-metric.\n");

  ChoicesUsed used;
  std::vector<cloudwatch::Choice> choices;
  if (of_agent) {
    ASSIGN_OR_RETURN(const std::string scrape, ScrapeAsAgent(config.agent));
    RETURN_IF_ERROR(PrintPart(AgentAsSender(config.agent), scrape, used));
    choices = config.agent.cloudwatch.metrics;
  }
  if (of_server) {
    ASSIGN_OR_RETURN(const std::string scrape, ScrapeRunningServer(config.server));
    RETURN_IF_ERROR(PrintPart(ServerAsSender(config.server), scrape, used));
    std::ranges::copy(config.server.outputs.cloudwatch.metrics, std::back_inserter(choices));
  }
  NoteWhatIsUnused(choices, std::move(used));
  return Print(
      "These are list prices in us-east-1, without the free tier, for senders that run all month.\n"
      "Nodes that send the same name and dimensions share one metric. Nothing was sent.\n");
}

}  // namespace fleetlens
