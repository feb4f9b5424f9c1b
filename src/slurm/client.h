// Asks Slurm 22.05 to 26.05 through its own commands.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/job.h"
#include "model/node.h"
#include "slurm/commands.h"
#include "slurm/conf.h"
#include "slurm/diagnostics.h"
#include "slurm/fallback.h"
#include "slurm/job_details.h"
#include "slurm/node_instances.h"

namespace fleetlens::slurm {

// An error means that the answer is unknown; it never stands for an empty list. Not thread-safe.
class Client {
 public:
  struct Options {
    std::string conf_path;
    std::string bin_folder;  // Empty to look on the PATH and in the usual places.
    bool json = true;        // Try JSON first. Text is used anyway where Slurm has no JSON.
    Duration timeout = 1min;
  };

  explicit Client(Options options);

  // As the controller has them, which may differ from the files.
  Result<ClusterSettings> ReadSettings(const std::stop_token& stop);

  // Every job that the controller knows, those that finished in the last minutes included.
  Result<std::vector<Job>> ListJobs(const std::stop_token& stop);

  // Each node once, however many partitions it is in. Without JSON, their instances are known only once
  // ReadSettings has found a release that has them.
  Result<std::vector<SchedulerNode>> ListNodes(const std::stop_token& stop);

  // From accounting: every attempt that has finished and that overlaps `span`, oldest first.
  Result<std::vector<Job>> ListFinishedJobs(TimeSpan span, Time now, const std::stop_token& stop);

  // Waits a few seconds at most, since the queue matters more than these.
  Result<Diagnostics> ReadDiagnostics(const std::stop_token& stop);

 private:
  Commands commands_;
  bool json_;
  Fallback<std::vector<Job>> job_ways_;
  Fallback<std::vector<SchedulerNode>> node_ways_;
  size_t last_job_count_ = 32'768;  // At first a guess, and too high a one costs nothing.
  JobDetailCache details_;
  bool knows_instances_ = false;
  InstanceCache instances_;
};

}  // namespace fleetlens::slurm
