#include "demo/simulated_scheduler.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "history/recorder.h"
#include "server/slurm_metrics.h"

namespace fleetlens::demo {
namespace {

// A controller that keeps up, and whose cycles grow with the queue.
slurm::Diagnostics MadeUpDiagnostics(const Listing& listing) {
  const int64_t waiting = std::ranges::count(listing.jobs, JobPhase::kWaiting, &Job::phase);
  return {.threads = 3,
          .agent_queue = 0,
          .dbd_agent_queue = 0,
          .last_cycle_micros = 150 + 12 * std::ssize(listing.jobs),
          .backfill_last_cycle_micros = 400 + 900 * waiting};
}

}  // namespace

SimulatedScheduler::SimulatedScheduler(Ledger& ledger)
    : ledger_(ledger), status_{.found = true, .simulated = true, .cluster = std::string(kClusterName)} {}

void SimulatedScheduler::Show(Listing listing) {
  const std::lock_guard lock(mutex_);
  listing_ = std::move(listing);
}

Status SimulatedScheduler::Record(const Listing& listing, std::span<const Clue> sightings, Time now) {
  if (!listing.reachable) return Fail(ErrorCode::kUnavailable, "the simulated controller does not answer");
  Status written = ledger_.Write([&](Database& database) -> Status {
    RETURN_IF_ERROR(RecordQueue(database, listing.jobs, listing.nodes, now));
    RETURN_IF_ERROR(SaveQueueFigures(database, now, QueueFigures(listing.jobs, listing.nodes)));
    return instances_.Record(database, sightings, now);
  });
  log_.Report(written);
  return written;
}

Listing SimulatedScheduler::Look() const {
  const std::lock_guard lock(mutex_);
  return listing_;
}

void SimulatedScheduler::Report(const Status& outcome, Time now,
                                std::shared_ptr<const MetricSet> queue_series,
                                std::shared_ptr<const MetricSet> scheduler_series) {
  const std::lock_guard lock(mutex_);
  status_.current = outcome.has_value();
  status_.error = outcome ? "" : outcome.error().message;
  status_.queue_series = outcome ? std::move(queue_series) : nullptr;
  status_.scheduler_series = outcome ? std::move(scheduler_series) : nullptr;
  if (outcome) status_.last_success = now;
}

void SimulatedScheduler::PollInPast(Listing listing, Time now) {
  Report(Record(listing, {}, now), now, nullptr, nullptr);
  Show(std::move(listing));
}

void SimulatedScheduler::Poll(Time now, const std::stop_token& /*stop*/) {
  const Listing listing = Look();
  Report(Record(listing, SightingsOf(listing.nodes, now), now), now,
         SlurmQueueSeries(listing.jobs, listing.nodes), SlurmSchedulerSeries(MadeUpDiagnostics(listing)));
}

SchedulerStatus SimulatedScheduler::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace fleetlens::demo
