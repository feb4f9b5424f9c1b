#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/subprocess.h"
#include "model/job.h"

namespace fleetlens::slurm {

// Reads `squeue --json` or slurmrestd's jobs, v0.0.38 to v0.0.45. One unreadable job fails them all, since
// a job that is left out would be taken to have ended. kUnavailable if Slurm itself reports an error.
Result<std::vector<Job>> ParseJsonJobs(std::string_view output);

// The same without holding the output, which has 5 to 30 KB a job. `print` gives all of it to its sink.
// Room is made at once for `expected` jobs.
Result<std::vector<Job>> ReadJsonJobs(const std::function<void(const OutputSink&)>& print, size_t expected);

}  // namespace fleetlens::slurm
