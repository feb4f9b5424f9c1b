#include "setup/doctor/outputs.h"

#include <algorithm>
#include <map>

#include "base/bytes.h"
#include "base/text.h"
#include "base/utf8.h"
#include "prom/exposition_parser.h"
#include "prom/remote_write.h"

namespace fleetlens::doctor {
namespace {

constexpr size_t kLongestQuote = 200;
constexpr double kLatestUnixSeconds = 1e11;
constexpr std::string_view kAgentLog = "'journalctl -u fleetlens-agent'";

// By the first of `labels` that a sample has.
std::map<std::string, double> ValuesBy(const MetricSet& metrics, std::string_view name,
                                       std::initializer_list<std::string_view> labels) {
  std::map<std::string, double> values;
  const MetricSet::Family* family = metrics.Find(name);
  if (family == nullptr) return values;
  std::vector<Label> own;
  for (const MetricSet::Sample& sample : family->samples) {
    metrics.GetLabels(sample, own);
    std::string_view key;
    for (const std::string_view label : labels) {
      const auto found = std::ranges::find(own, label, &Label::name);
      if (key.empty() && found != own.end()) key = found->value;
    }
    values[std::string(key)] = sample.value;
  }
  return values;
}

std::vector<AgentOutput> OutputsIn(const MetricSet& metrics) {
  std::vector<AgentOutput> outputs;
  for (const std::string kind : {"push", "cloudwatch"}) {
    const auto by_target = [&](std::string_view suffix) {
      return ValuesBy(metrics, fmt::format("fleetlens_{}_{}", kind, suffix), {"name", "url"});
    };
    const auto times = by_target("last_success_timestamp_seconds");
    auto queued = by_target("queue_bytes");
    auto dropped = by_target("dropped_bytes_total");
    const bool is_cloudwatch = kind == "cloudwatch";
    for (const auto& [target, failing] : by_target("failing")) {
      outputs.push_back({is_cloudwatch ? "CloudWatch" : target, is_cloudwatch, failing > 0, std::nullopt,
                         queued[target], dropped[target]});
      if (const auto time = times.find(target);
          time != times.end() && time->second >= 0 && time->second < kLatestUnixSeconds)
        outputs.back().last_success = Time(FromSeconds(time->second));
    }
  }
  return outputs;
}

Diagnosis JudgeAgentOutput(const AgentOutput& output) {
  const Topic topic{kAgentOutput, output.name};
  if (output.failing && output.is_cloudwatch) {
    return topic.Failing(
        "It did not take the agent's last call",
        fmt::format("Allow cloudwatch:PutMetricData for this node; {} has the error", kAgentLog));
  }
  if (output.failing) {
    return topic.Failing(
        fmt::format("It did not take the agent's last request, and {} wait",
                    FormatBytes(output.queued_bytes)),
        fmt::format("See the check 'push'. If that passes, restart the agent so that it has this config; {} "
                    "has the error",
                    kAgentLog));
  }
  if (output.dropped_bytes > 0) {
    return topic.Warning(fmt::format("It takes samples now, but a full queue has dropped {} of them",
                                     FormatBytes(output.dropped_bytes)),
                         "Raise the agent's queue_size to outlast such an outage");
  }
  if (!output.last_success)
    return topic.Unchecked("the agent has told of no attempt yet", "Run it again in a minute");
  return topic.Ok("It takes the agent's samples");
}

Diagnosis JudgeCollectors(const AgentFacts& facts, const std::vector<std::string>& expected) {
  for (const std::string& collector : expected) {
    if (std::ranges::count(facts.empty_collectors, collector) == 0 &&
        std::ranges::count(facts.failing_collectors, collector) == 0)
      continue;
    return kAgent.Failing(
        fmt::format("The agent runs, but its collector {} does not read what doctor can", collector),
        fmt::format("Restart it, and check that its unit or container lets it at the devices and their "
                    "libraries; {} has the error",
                    kAgentLog));
  }
  if (!facts.failing_collectors.empty()) {
    return kAgent.Warning(
        "The agent runs, but these collectors fail: " + Join(facts.failing_collectors, ", "),
        fmt::format("{} has the errors", kAgentLog));
  }
  return kAgent.Ok(fmt::format("Release {} runs{}", facts.version.empty() ? "unknown" : facts.version,
                               facts.outputs.empty() ? ", and pushes nowhere, so it must be scraped" : ""));
}

Result<TargetAnswer> PostTo(const Remote& remote, std::string_view path, NameValuePairs headers,
                            std::string body, Duration timeout, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto client, RemoteClient::Open(remote));
  ASSIGN_OR_RETURN(const HttpResponse response,
                   client->Post(path, std::move(headers), std::move(body), timeout, stop));
  std::string_view words = response.body;
  return TargetAnswer{response.status, Ellipsize(Printable(Trim(TakeLine(words))), kLongestQuote),
                      !FindValue(response.headers, kWantsHeader).empty()};
}

Diagnosis JudgeSilence(Topic topic, const Remote& remote, const Error& error) {
  if (error.message.contains("Permission denied"))
    return topic.Unchecked("this user " + error.message, "Run it as root");
  if (error.code == ErrorCode::kUnavailable) {
    return topic.Failing(error.message,
                         "Check that it runs and listens on an address other than loopback, that a security "
                         "group or firewall lets this machine reach its port, and for https the ca_file");
  }
  if (remote.sigv4) return topic.Failing(error, "Give this machine AWS credentials and a region");
  return topic.Failing(
      error.message,
      "Put its credentials in that file; for a fleetlens server, the agent.token of its data "
      "folder");
}

}  // namespace

Result<AgentFacts> ParseAgentMetrics(std::string_view text) {
  MetricSet metrics;
  RETURN_IF_ERROR(ParseExposition(text, metrics));
  const auto versions = ValuesBy(metrics, "fleetlens_build_info", {"version"});
  if (versions.empty()) return Invalid("it has no fleetlens_build_info");
  AgentFacts facts{.version = versions.begin()->first, .outputs = OutputsIn(metrics)};
  const auto failures = ValuesBy(metrics, "fleetlens_collector_failures_total", {"collector"});
  for (const auto& [name, success] : ValuesBy(metrics, "node_scrape_collector_success", {"collector"})) {
    if (success == 0)
      (failures.contains(name) ? facts.failing_collectors : facts.empty_collectors).push_back(name);
  }
  return facts;
}

Result<AgentFacts> GatherAgent(const std::string& url, Duration timeout, const std::stop_token& stop) {
  // No credential is sent, and the certificate is for the node's name, not for loopback.
  const SendOptions options{.timeout = timeout, .direct = true, .tls = {.skip_verification = true}};
  ASSIGN_OR_RETURN(const HttpResponse response, HttpClient().Send({"GET", url}, options, stop));
  if (response.status != 200) return Invalid("{} answered {}", url, response.status);
  auto facts = ParseAgentMetrics(response.body);
  if (!facts) return Invalid("{} is not a fleetlens agent's: {}", url, facts.error().message);
  return facts;
}

Diagnoses JudgeAgent(const Result<AgentFacts>& facts, const std::vector<std::string>& expected) {
  if (!facts && facts.error().code == ErrorCode::kInvalid) {
    return {kAgent.Failing(facts.error().message,
                           "If another program has that port, give the agent a free one with 'listen:'. If "
                           "it is the agent, let fleetlens_.* through its 'allow:' and 'deny:'")};
  }
  if (!facts) {
    return {kAgent.Failing("No agent answers: " + facts.error().message,
                           fmt::format("Start it with 'systemctl enable --now fleetlens-agent'; {} tells why "
                                       "it stopped",
                                       kAgentLog))};
  }
  Diagnoses diagnoses = {JudgeCollectors(*facts, expected)};
  for (const AgentOutput& output : facts->outputs)
    diagnoses.emplace_back(JudgeAgentOutput(output)).last_success = output.last_success;
  return diagnoses;
}

Result<TargetAnswer> TryWrite(const Remote& remote, Duration timeout, const std::stop_token& stop) {
  return PostTo(remote, "",
                {{"content-type", "application/x-protobuf"},
                 {"content-encoding", "snappy"},
                 {"x-prometheus-remote-write-version", "0.1.0"}},
                CompressMessage(""), timeout, stop);
}

Result<TargetAnswer> TryQuery(const Remote& remote, Duration timeout, const std::stop_token& stop) {
  return PostTo(remote, "/api/v1/query", {{"content-type", "application/x-www-form-urlencoded"}}, "query=1",
                timeout, stop);
}

std::string ShownUrl(const Remote& remote) {
  return std::string(WithoutQuery(ParseUrl(remote.url).value_or(Url()).display));
}

Diagnosis JudgeTarget(Topic topic, const Remote& remote, std::string_view action,
                      const Result<TargetAnswer>& answer) {
  if (!answer) return JudgeSilence(topic, remote, answer.error());
  const int status = answer->status;
  if (status / 100 == 2) return topic.Ok("It answers, and accepts the credentials");
  // Some receivers want samples, and say so only to a sender that they know.
  if (status == 400 && topic.check == kPush)
    return topic.Ok("It answers, and objects only to a request without samples");
  const std::string said = fmt::format("{} ({})", status, answer->words);
  if ((status == 401 || status == 403) && remote.sigv4) {
    return topic.Failing("It refuses the signed request with " + said,
                         fmt::format("Allow {} on the workspace, as 'fleetlens generate iam' does, and check "
                                     "the region",
                                     action));
  }
  if (status == 401 || status == 403) {
    return topic.Failing(
        fmt::format("It refuses the {} with {}", remote.basic ? "password" : "token", said),
        fmt::format(
            "Correct its credentials. For a fleetlens server, copy the agent.token of its data folder "
            "to {}",
            remote.token_file.empty() ? "a file, and name that as token_file" : remote.token_file));
  }
  if (status == 404 || status == 405 || status / 100 == 3) {
    return topic.Failing(
        "It answers " + said,
        topic.check == kPush
            ? "Give the full URL, with any base path; a fleetlens server's ends in /api/v1/write"
            : "Give the URL up to /api/v1/query, with any base path");
  }
  return topic.Failing("It answers " + said, "Look in its log, and in that of any proxy before it");
}

}  // namespace fleetlens::doctor
