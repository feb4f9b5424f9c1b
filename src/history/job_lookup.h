#pragma once

#include <string>
#include <vector>

#include "model/job.h"
#include "store/database.h"

namespace fleetlens {

// The runs of an id as users write it, oldest first. As in Slurm, the id of an array or a heterogeneous job
// stands for all of it. Kubernetes' are found as by LoadRunsOfWorkload.
Result<std::vector<Run>> FindRuns(Database& database, const std::string& id);

}  // namespace fleetlens
