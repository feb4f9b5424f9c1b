#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/findings/policy.h"
#include "server/verdicts/node_hearing.h"

namespace fleetlens {

// Keeps the ledger's findings about nodes and the cluster up to date. For the bookkeeper's thread.
class NodeJudge {
 public:
  NodeJudge(Ledger& ledger, const SeriesSource& series, NodeRules rules, FindingPolicy policy, Time started);

  // One round, written in one transaction. `outputs` are the server's own, such as its alert targets. A node
  // that cannot be judged keeps its findings, and does not hold up the rest.
  Status Judge(const SchedulerStatus& scheduler, const std::vector<SourceStatus>& outputs,
               const ClockOffsets& clocks, Time now, const std::stop_token& stop);

 private:
  Sitting Convene(const SchedulerStatus& scheduler, Time now);
  void NoteAliases(std::span<const NodeOnRoll> nodes);
  Status DismissLostMachines(std::span<NodeVerdict> verdicts, Time now);

  Ledger& ledger_;
  const SeriesSource& series_;
  const NodeRules rules_;
  const FindingPolicy policy_;

  Time awake_since_;
  Time listening_since_;
  std::optional<Time> last_round_;
  Duration last_pause_{};  // Between the last two rounds.
  std::map<std::string, NodeMemory> memories_;
  ClusterJudge cluster_;
};

}  // namespace fleetlens
