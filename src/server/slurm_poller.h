#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/log.h"
#include "history/roster.h"
#include "history/settled_jobs.h"
#include "server/scheduler.h"
#include "slurm/client.h"
#include "store/ledger/ledger.h"

namespace fleetlens {

// Keeps the ledger and the slurm_* series in step with Slurm. A poll that fails leaves the ledger as it was.
class SlurmPoller final : public Scheduler {
 public:
  struct Options {
    slurm::Client::Options client;  // Its conf_path may be empty, to look in the usual places.
    std::string cluster;            // Empty for Slurm's name.
  };

  // Makes no RPC, but the status already says whether Slurm keeps its data private.
  SlurmPoller(Options options, Ledger& ledger);

  void Poll(Time now, const std::stop_token& stop) override;
  SchedulerStatus status() const override;

 private:
  Result<bool> Discover();
  Status RefreshSettings(Time now, const std::stop_token& stop);
  Result<std::vector<Job>> PollQueue(Time now, const std::stop_token& stop);
  void PollDiagnostics(Time now, const std::stop_token& stop);
  Status CatchUp(Time now, const std::stop_token& stop);
  void Adopt(slurm::ClusterSettings settings);

  const Options options_;
  Ledger& ledger_;
  std::optional<slurm::Client> client_;
  slurm::ClusterSettings settings_;
  std::vector<SchedulerNode> nodes_;
  Roster instances_;
  SettledJobs settled_;
  Time settings_due_;
  Time diagnostics_due_;
  Time accounting_due_;
  Time accounting_eager_until_;
  bool accounting_failed_ = false;
  OutcomeLog queue_log_{"polling Slurm"};
  OutcomeLog diagnostics_log_{"reading Slurm's scheduler statistics"};
  OutcomeLog accounting_log_{"reading Slurm's accounting"};

  mutable std::mutex status_mutex_;
  SchedulerStatus status_;
};

}  // namespace fleetlens
