// Finished jobs from the text of `sacct -P`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/job.h"

namespace fleetlens::slurm {

// The arguments with which sacct prints at least the attempts that overlap `span`, if it is started within a
// minute of `now`.
std::vector<std::string> SacctArguments(TimeSpan span, Time now, std::string_view delimiter);

// The attempts that have finished, oldest first; steps are skipped. The header may have its columns in any
// order and case, and needs JobID, State, Start, End and NodeList, and JobIDRaw if there are arrays or
// heterogeneous jobs. Times are seconds since the epoch, or local. An unreadable record fails them all.
Result<std::vector<Job>> ParseAccounting(std::string_view output, std::string_view delimiter);

}  // namespace fleetlens::slurm
