#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/node.h"
#include "model/scheduling.h"

namespace fleetlens::slurm {

// Reads `scontrol show nodes --json`, slurmrestd's nodes, or the `sinfo --json` of 22.05.
// kUnavailable if Slurm itself reports an error.
Result<std::vector<SchedulerNode>> ParseJsonNodes(std::string_view output);

// The same, with what bears on removing them.
Result<std::vector<NodeStanding>> ParseJsonStandings(std::string_view output);

}  // namespace fleetlens::slurm
