// Works what Kubernetes shows of a workload into its runs.
//
// A run lasts from its first pod's start to its last pod's end. Few owners say when they are done, so a run
// ends as soon as it has no pod, and goes on again if another comes soon. A later one begins a new attempt.
#pragma once

#include <vector>

#include "history/attempts.h"
#include "model/workload.h"

namespace fleetlens {

// Above the 6 minutes for which a Job backs off at most.
constexpr Duration kLongestPodGap = 10min;

// `runs` are all those of the workload, oldest first. Only the last is changed, or one is appended with id 0.
// A pod that the run has and `seen` lacks has ended unseen.
void ApplyWorkload(std::vector<Run>& runs, const Workload& seen, Look look);

}  // namespace fleetlens
