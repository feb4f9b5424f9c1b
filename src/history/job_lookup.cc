#include "history/job_lookup.h"

#include <algorithm>

#include "base/text.h"
#include "slurm/ids.h"
#include "store/ledger/ledger.h"
#include "store/ledger/pod_table.h"
#include "store/ledger/run_table.h"

namespace fleetlens {

Result<std::vector<Run>> FindRuns(Database& database, const std::string& id) {
  ASSIGN_OR_RETURN(std::vector<Run> workloads, LoadRunsOfWorkload(database, id));
  ASSIGN_OR_RETURN(const auto kubernetes, GetFact(database, kKubernetesFact));
  if (!workloads.empty() || id.contains('/') ||
      (kubernetes == 1 && !IsDigits(Cut(Cut(id, "_").first, "+").first)))
    return workloads;

  std::string_view rest = id;
  const std::string_view group = TakeWhile(rest, "0123456789");
  const bool part =
      (ConsumePrefix(rest, "_") || ConsumePrefix(rest, "+")) && (IsDigits(rest) || rest.starts_with('['));
  if (group.empty() || (group != id && !part)) {
    return Invalid("'{}' is not a job id; write it like 17, 4_1 for an array's task, or 5+1 for a component",
                   id);
  }
  if (!part) return LoadRunsOfGroup(database, id);

  ASSIGN_OR_RETURN(auto runs, LoadRunsOfTask(database, group, id));
  const bool has_own = std::ranges::any_of(runs, [&](const Run& run) { return run.job.display_id == id; });
  std::erase_if(runs, [&](const Run& run) {
    return run.job.display_id != id && (has_own || !slurm::CoversArrayTask(run.job.display_id, id));
  });
  return runs;
}

}  // namespace fleetlens
