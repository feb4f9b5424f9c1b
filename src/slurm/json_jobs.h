#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/job.h"

namespace fleetlens::slurm {

// Reads `squeue --json` or slurmrestd's jobs, v0.0.38 to v0.0.45. One unreadable job fails them all, since
// a job that is left out would be taken to have ended. kUnavailable if Slurm itself reports an error.
Result<std::vector<Job>> ParseJsonJobs(std::string output);

}  // namespace fleetlens::slurm
