// Runs and their nodes in the ledger.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job.h"
#include "store/database.h"

namespace fleetlens {

// Inserts a run whose id is 0, and updates any other. What that outdates of its usage is marked stale.
// Returns the id.
Result<int64_t> SaveRun(Database& database, const Run& run);

// The same for each, in their order. It is faster where many are new and have not started.
Status SaveRuns(Database& database, std::span<const Run> runs);

// kNotFound if there is none.
Result<Run> LoadRun(Database& database, int64_t id);
// The same, but of its shares only that of one node. Its node_count counts them all.
Result<Run> LoadRunOnNode(Database& database, int64_t id, std::string_view node);

// All of these are oldest first.
Result<std::vector<Run>> LoadRunsOfJob(Database& database, std::string_view job_id);
// Those of the job with this raw id, and of all the tasks or components that go by it.
Result<std::vector<Run>> LoadRunsOfGroup(Database& database, std::string_view group_id);

// Those of one task or component ("4_1", "5+1"), and the array's records for ranges of waiting tasks.
Result<std::vector<Run>> LoadRunsOfTask(Database& database, std::string_view group_id,
                                        std::string_view display_id);

// Those of Kubernetes, by the owner's UID, "NAMESPACE/NAME", or the name alone, which several namespaces may
// have. Failing those, by a pod's UID or "NAMESPACE/NAME".
Result<std::vector<Run>> LoadRunsOfWorkload(Database& database, std::string_view key);

// Those that hold nodes now.
Result<std::vector<Run>> LoadActiveRuns(Database& database);

// All that a user's runs go by.
struct RunNames {
  std::set<int64_t> runs;
  std::set<std::string, std::less<>>
      jobs;  // Raw, display and group ids, SLUIDs, and the names and UIDs of workloads and pods.
};

Result<RunNames> LoadRunNames(Database& database, std::string_view user);

// The start of the next run with the same raw id, if there is one.
Result<std::optional<Time>> LoadNextStart(Database& database, const Job& job);

// The raw ids of the jobs that have a run which has not ended.
Result<std::vector<std::string>> LoadOpenJobIds(Database& database);

// Slurm's jobs that have one run, which is waiting.
Status ForEachJobThatOnlyWaited(Database& database, const std::function<void(Job)>& receive);

}  // namespace fleetlens
