#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/node.h"

namespace fleetlens::slurm {

// Reads `scontrol show nodes --json`, slurmrestd's nodes, or the `sinfo --json` of 22.05.
// kUnavailable if Slurm itself reports an error.
Result<std::vector<SchedulerNode>> ParseJsonNodes(std::string output);

}  // namespace fleetlens::slurm
