// Writes what the scheduler says into the ledger. Call each within a transaction.
#pragma once

#include <optional>
#include <span>

#include "history/settled_jobs.h"
#include "model/job.h"
#include "model/node.h"
#include "model/workload.h"
#include "store/database.h"

namespace fleetlens {

// Both lists are whole, from a look at the scheduler that succeeded: a job that is absent has ended.
// Returns whether accounting could tell more: a run was ended by estimate, or an attempt was missed.
// `settled` only saves work, for a caller that keeps it from one look to the next.
Result<bool> RecordQueue(Database& database, std::span<const Job> jobs, std::span<const SchedulerNode> nodes,
                         Time now, SettledJobs& settled);
Result<bool> RecordQueue(Database& database, std::span<const Job> jobs, std::span<const SchedulerNode> nodes,
                         Time now);

Status RecordAccounting(Database& database, std::span<const Job> finished,
                        std::span<const SchedulerNode> nodes, SettledJobs& settled);

// The same for Kubernetes, where `changed` are the workloads that have something new, and those with an open
// run of which nothing is left.
Status RecordWorkloads(Database& database, std::span<const Workload* const> changed,
                       std::span<const SchedulerNode> nodes, Time now);

// Gives the raw id of a task or component to its runs that were imported without one.
Status TellRawId(Database& database, const Job& record);

// The time of the last RecordQueue or RecordWorkloads.
Result<std::optional<Time>> LastQueueTime(Database& database);

}  // namespace fleetlens
