// Jobs from `squeue -O`, for a Slurm that has no JSON. What they hold on each node is in job_details.h.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/job.h"
#include "slurm/table.h"

namespace fleetlens::slurm {

// The value for -O.
std::string SqueueFormat(const Separators& separators);

// One unreadable job fails them all, since a job that is left out would be taken to have ended.
Result<std::vector<Job>> ParseTextJobs(std::string_view output, const Separators& separators);

}  // namespace fleetlens::slurm
