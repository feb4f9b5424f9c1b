// Stands where Slurm would, and tells the ledger what the simulated cluster last showed it.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <stop_token>

#include "base/log.h"
#include "demo/cluster.h"
#include "history/roster.h"
#include "server/scheduler.h"
#include "store/ledger/ledger.h"

namespace fleetlens::demo {

class SimulatedScheduler final : public Scheduler {
 public:
  explicit SimulatedScheduler(Ledger& ledger);

  // Sets what the next polls find. Thread-safe.
  void Show(Listing listing);

  // A cheaper poll, without the slurm_* series, and without the instance ids, which the agents tell too.
  void PollInPast(Listing listing, Time now);

  void Poll(Time now, const std::stop_token& stop) override;
  SchedulerStatus status() const override;

 private:
  Listing Look() const;
  Status Record(const Listing& listing, std::span<const Clue> sightings, Time now);
  void Report(const Status& outcome, Time now, std::shared_ptr<const MetricSet> queue_series,
              std::shared_ptr<const MetricSet> scheduler_series);

  Ledger& ledger_;
  Roster instances_;
  OutcomeLog log_{"recording the simulated queue"};

  mutable std::mutex mutex_;  // Guards all below.
  Listing listing_;
  SchedulerStatus status_;
};

}  // namespace fleetlens::demo
