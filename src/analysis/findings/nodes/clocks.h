// Nodes whose clocks differ from the server's.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/findings/node_rules.h"
#include "model/finding.h"

namespace fleetlens {

// What becomes of an agent's samples, as far as its clock decides that.
enum class SampleFate : uint8_t {
  kKept,
  kDropped,
  kPutOff,  // They stay in its queue, since it may be the server's clock that is wrong.
};

// An agent's clock, as of its latest request.
struct AgentClock {
  std::string node;
  std::string instance_id;
  Duration ahead{};  // Of the server's. Below zero, it is behind.
  SampleFate fate = SampleFate::kKept;
  std::optional<TimeSpan> wrong;
};

// If most of many are wrong, it is probably the server's that is, and that is one finding of the cluster.
// `ongoing` are those of all nodes.
std::vector<Finding> FindWrongClocks(std::span<const AgentClock> clocks, std::span<const Finding> ongoing,
                                     const NodeRules& rules);

// Like "2h5m ahead of" or "90s behind".
std::string DescribeOffset(Duration ahead);

}  // namespace fleetlens
