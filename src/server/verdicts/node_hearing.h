// One node's turn in a round of judging.
#pragma once

#include <optional>
#include <vector>

#include "model/series_source.h"
#include "server/clock_watch.h"
#include "server/verdicts/cluster_judge.h"
#include "store/ledger/ledger.h"
#include "store/ledger/node_table.h"

namespace fleetlens {

// What earlier rounds have learnt of a node. Losing it in a restart only delays verdicts.
struct NodeMemory {
  Duration interval{};              // Between its samples; 0 until that is known.
  Time heard;                       // The last round for which samples had come.
  Time behind;                      // The last round for which they had come late.
  Time excused;                     // The last round in which there was a reason for silence.
  std::optional<Time> revisit;      // It was catching up, and had come as far as this.
  std::optional<Time> clock_wrong;  // Since this request.
  std::optional<Time> lost_after;   // The machine that made this report is gone.
  bool was_alias = false;           // The name has stood for a node of the scheduler.
};

struct NodeOnRoll {
  NodeRecord record;
  std::optional<Time> fresh;  // The first of its samples that have not been judged.
  std::optional<ClockOffset> clock;
  std::vector<Finding> ongoing;
};

struct NodeCourt {
  const Ledger& ledger;
  const SeriesSource& series;
  const NodeRules& rules;
  const Sitting& sitting;
};

struct NodeVerdict {
  std::string node;
  std::vector<Finding> findings;
  // Set if it has not been heard of since, and they stand only if the clues do not say that its machine is
  // gone.
  std::optional<Time> last_sign;

  // Ends all that was wrong with the machine.
  void Dismiss();
};

// The node's findings, but for those of ClusterJudge, for which it adds to `testimony`.
Result<NodeVerdict> HearNode(const NodeCourt& court, const NodeOnRoll& node, NodeMemory& memory,
                             Testimony& testimony);

}  // namespace fleetlens
