// The agent on this machine, and the places to which samples go.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "prom/remote.h"
#include "setup/doctor/diagnosis.h"

namespace fleetlens::doctor {

constexpr Topic kAgent{"agent"};
constexpr std::string_view kPush = "push";
constexpr std::string_view kQuery = "query";
constexpr std::string_view kAgentOutput = "agent_output";

struct AgentOutput {
  std::string name;
  bool is_cloudwatch = false;
  bool failing = false;
  std::optional<Time> last_success;
  double queued_bytes = 0;
  double dropped_bytes = 0;
};

// What a running agent's /metrics tells.
struct AgentFacts {
  std::string version;
  std::vector<AgentOutput> outputs;
  std::vector<std::string> failing_collectors;  // They meet an error.
  std::vector<std::string> empty_collectors;    // They find nothing to read.
};

// kInvalid if the text is not from an agent.
Result<AgentFacts> ParseAgentMetrics(std::string_view text);

// `url` is that of /metrics on this machine.
Result<AgentFacts> GatherAgent(const std::string& url, Duration timeout, const std::stop_token& stop);

// `expected` are the collectors that doctor itself has found something to read for.
Diagnoses JudgeAgent(const Result<AgentFacts>& facts, const std::vector<std::string>& expected);

// The answer to a request with the target's credentials.
struct TargetAnswer {
  int status = 0;
  std::string words;  // The start of its body.
  bool is_fleetlens = false;
};

// Sends a remote write request without samples, as an agent does when it starts.
Result<TargetAnswer> TryWrite(const Remote& remote, Duration timeout, const std::stop_token& stop);

// Asks a query API for a constant.
Result<TargetAnswer> TryQuery(const Remote& remote, Duration timeout, const std::stop_token& stop);

// Without credentials or a query.
std::string ShownUrl(const Remote& remote);

// `action` is what Managed Prometheus needs for the request, like "aps:RemoteWrite".
Diagnosis JudgeTarget(Topic topic, const Remote& remote, std::string_view action,
                      const Result<TargetAnswer>& answer);

}  // namespace fleetlens::doctor
