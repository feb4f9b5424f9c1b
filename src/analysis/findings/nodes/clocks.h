// Nodes whose clocks differ from the server's.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/findings/node_rules.h"
#include "model/finding.h"

namespace fleetlens {

// An agent's clock, as of its latest request.
struct AgentClock {
  std::string node;
  std::string instance_id;
  Duration ahead{};  // Of the server's. Below zero, it is behind.
  bool dropped = false;
  std::optional<TimeSpan> wrong;
};

// If most of many are wrong, it is probably the server's that is, and that is one finding of the cluster.
// `ongoing` are those of all nodes.
std::vector<Finding> FindWrongClocks(std::span<const AgentClock> clocks, std::span<const Finding> ongoing,
                                     const NodeRules& rules);

// Like "2h5m ahead of" or "90s behind".
std::string DescribeOffset(Duration ahead);

}  // namespace fleetlens
