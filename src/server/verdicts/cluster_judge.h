#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/findings/node_rules.h"
#include "analysis/findings/nodes/clocks.h"
#include "analysis/findings/nodes/filesystems.h"
#include "analysis/findings/nodes/outputs.h"
#include "model/series_source.h"
#include "server/cloud/source_status.h"
#include "server/scheduler.h"

namespace fleetlens {

// One round of judging.
struct Sitting {
  const SchedulerStatus& scheduler;
  SeriesHealth series;
  Time awake_since;      // The server has run without a break since then,
  Time listening_since;  // and has been there for samples since then.
  Time previous;         // The round before.
  Time now;

  // Whether an ongoing finding stands though nothing bears on it in this round.
  bool Presumes(const Finding& finding) const;
};

// What the nodes that are current have said, in one round, of things that they share.
struct Testimony {
  std::vector<MountedFilesystem> filesystems;
  std::vector<PushOutcome> pushes;
  std::vector<AgentClock> clocks;
};

// Whether the finding rests on testimony, although it may be one node's.
bool IsForClusterJudge(const Finding& finding);

// Finds what is wrong with the scheduler, the series source, shared file systems, outputs and clocks. For one
// thread.
class ClusterJudge {
 public:
  // `ongoing` are those of the cluster and of all nodes.
  std::vector<Finding> Judge(const Sitting& sitting, const Testimony& testimony,
                             std::span<const SourceStatus> outputs, std::span<const Finding> ongoing,
                             const NodeRules& rules);

 private:
  std::map<std::string, Time> failing_since_;  // By the name of one of the server's outputs.
};

}  // namespace fleetlens
