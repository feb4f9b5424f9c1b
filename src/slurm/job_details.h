// What a job holds on each node, from `scontrol -d show job`: the only text that has GPU indices.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/job.h"
#include "slurm/job_record.h"

namespace fleetlens::slurm {

// One entry for each of the job's shares. Text that a user wrote is never taken for Slurm's: where the two
// cannot be told apart, that is an error.
Result<std::vector<NodeDetail>> ParseJobDetails(std::string_view output, const Job& job);

// Asks about each running attempt once, since each question is an RPC. Not thread-safe.
class JobDetailCache {
 public:
  // The jobs beyond this many go without details until a later call.
  static constexpr int kMostQuestions = 100;

  // Gives scontrol's output for one job.
  using Ask = std::function<Result<std::string>(const Job&)>;

  // Applies the details to the active ones of `jobs`, and forgets all others.
  void Fill(std::span<Job> jobs, const Ask& ask);

 private:
  std::map<std::string, std::vector<NodeDetail>> by_attempt_;  // Empty where the answer was of no use.
};

}  // namespace fleetlens::slurm
