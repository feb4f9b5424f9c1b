// The server's view of whatever hands out the cluster's nodes.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/time.h"
#include "prom/metric_set.h"

namespace fleetlens {

struct SchedulerStatus {
  bool found = false;      // Slurm is set up on this machine, or a scheduler was asked for.
  bool current = false;    // The last poll succeeded. If not, the ledger has what was true at last_success.
  bool simulated = false;  // So is the whole cluster, and every answer says so.
  std::optional<Time> last_success;
  std::string error;
  std::string cluster;
  bool private_data = false;

  bool kubernetes = false;   // In place of Slurm.
  std::string owners_error;  // Why the owners of its pods cannot be read.

  bool accounting = false;  // It keeps records of the jobs that have ended.
  std::optional<Time> accounting_last_success;
  std::string accounting_error;

  // The slurm_* series of the last poll. Null for what could not be read.
  std::shared_ptr<const MetricSet> queue_series;
  std::shared_ptr<const MetricSet> scheduler_series;

  std::string_view name() const { return kubernetes ? "Kubernetes" : "Slurm"; }
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Brings the ledger's jobs and nodes up to date. For one thread.
  virtual void Poll(Time now, const std::stop_token& stop) = 0;

  // Thread-safe.
  virtual SchedulerStatus status() const = 0;
};

}  // namespace fleetlens
