// Nodes from `sinfo -N -O`, for a Slurm that has no JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/node.h"
#include "slurm/table.h"

namespace fleetlens::slurm {

// The value for -O.
std::string SinfoFormat(const Separators& separators);

// Each node once, although it has a record for each of its partitions. Its CPUs include those that are set
// aside for the system, which sinfo does not tell apart.
Result<std::vector<SchedulerNode>> ParseTextNodes(std::string_view output, const Separators& separators);

}  // namespace fleetlens::slurm
