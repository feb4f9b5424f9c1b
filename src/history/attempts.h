// Works a scheduler's records into the runs of one job id. The same facts give the same runs, in
// whatever order and however often they come.
#pragma once

#include <cstdint>
#include <vector>

#include "model/job.h"

namespace fleetlens {

// The times of two successive looks at the scheduler's queue that succeeded.
struct Look {
  Time previous;
  Time now;
};

// In each, `runs` are all the runs with one raw id. They are changed in place, new ones are appended with
// id 0, and none is removed.

// The queue has this record for the id, which is all that the id is doing now.
void ApplyQueueRecord(std::vector<Run>& runs, const Job& record, Look look);

// Whether the record adds to its run at every look. Any other that has once left the runs as they were does
// so at any later look too.
bool AccruesTime(const Job& record);

// The queue has no record for the id.
void ApplyAbsence(std::vector<Run>& runs, Look look);

// Accounting has this finished attempt. It may be older than what the queue has shown.
void ApplyAccountingRecord(std::vector<Run>& runs, const Job& record);

// Sets each run's attempt, as all of the above do.
void NumberAttempts(std::vector<Run>& runs);

// Whether two records with any raw ids are of one array task or component, and not of a later one that
// reuses its display id.
bool IsSameTask(const Job& a, const Job& b);

}  // namespace fleetlens
