// The pods of runs in the ledger. SaveRun and the loading of runs see to them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/job.h"
#include "store/database.h"

namespace fleetlens {

// 1 while the ledger is kept for a Kubernetes cluster.
constexpr std::string_view kKubernetesFact = "kubernetes";

// Fills in the pods of the job's shares, if it is a workload.
Status LoadPods(Database& database, int64_t run_id, Job& job);

// Writes those that are new or changed. Returns the earliest time on whose usage that bears.
Result<std::optional<Time>> SavePods(Database& database, int64_t run_id, const Job& before, const Job& after);

// Who a workload is: its kind, ids, name and account, and nothing else.
Result<std::optional<Job>> LoadWorkloadOfPod(Database& database, std::string_view uid);
// The same, and their state, phase and GPUs.
Result<std::vector<Job>> LoadOpenWorkloads(Database& database);

}  // namespace fleetlens
