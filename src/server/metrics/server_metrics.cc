#include "server/metrics/server_metrics.h"

#include "alert/metrics.h"
#include "backup/daily.h"
#include "prom/own_metrics.h"
#include "server/api/routes.h"
#include "server/metrics/copy_metrics.h"
#include "server/metrics/ledger_metrics.h"
#include "store/ledger/alert_table.h"

namespace fleetlens {
namespace {

constexpr Metric kSamples =
    Counter("fleetlens_received_samples_total", "Samples that came by remote write, by outcome.");
constexpr Metric kSchedulerUp =
    Gauge("fleetlens_scheduler_up", "Whether the last poll of the scheduler succeeded.");
constexpr Metric kSchedulerTime = Gauge("fleetlens_scheduler_last_success_timestamp_seconds",
                                        "When a poll of the scheduler last succeeded.");
constexpr Metric kBackupFailing =
    Gauge("fleetlens_backup_failing", "Whether the last attempt to back up the ledger failed.");
constexpr Metric kBackupTime = Gauge("fleetlens_backup_last_success_timestamp_seconds",
                                     "When the newest backup of the ledger was made.");

void AddBackupMetrics(const backup::DailyStatus& backups, MetricSet& out) {
  if (backups.enabled) out.Add(kBackupFailing, backups.error.empty() ? 0 : 1);
  if (const auto time = backups.last_success) out.Add(kBackupTime, Seconds(time->time_since_epoch()));
}

void AddSchedulerMetrics(const SchedulerStatus& scheduler, MetricSet& out) {
  if (scheduler.found) out.Add(kSchedulerUp, scheduler.current ? 1 : 0);
  if (const auto time = scheduler.last_success) out.Add(kSchedulerTime, Seconds(time->time_since_epoch()));
  if (scheduler.queue_series) CopyMetrics(*scheduler.queue_series, out);
  if (scheduler.scheduler_series) CopyMetrics(*scheduler.scheduler_series, out);
}

}  // namespace

std::vector<std::pair<std::string_view, int64_t>> CountsByOutcome(const SampleCounts& counts) {
  return {{"kept", counts.kept},
          {"ignored", counts.ignored},
          {"bad_labels", counts.bad_labels},
          {"out_of_range", counts.out_of_range},
          {"too_late", counts.too_late},
          {"too_early", counts.too_early},
          {"over_limit", counts.over_limit}};
}

void CollectServerMetrics(const Services& services, Time now, MetricSet& out) {
  AddBuildInfo(out);
  for (const auto& [outcome, count] : CountsByOutcome(services.receiver.counts()))
    out.Add(kSamples, {{"outcome", outcome}}, static_cast<double>(count));
  services.outputs.AddOwnMetrics(out);
  AddBackupMetrics(services.backups.status(), out);

  if (const auto firing = services.ledger.Read(LoadFiringAlerts)) AddAlertMetrics(*firing, out);
  AddAlerterMetrics(services.alerter, out);

  const SchedulerStatus scheduler = services.scheduler.status();
  AddSchedulerMetrics(scheduler, out);
  const std::shared_ptr<const PriceList> prices = services.cloud.prices();
  services.ledger_metrics.Add({services.ledger, scheduler, *prices, services.cloud.on_hyperpod()}, now, out);
  services.cloud.AddMetrics(out, now);
}

}  // namespace fleetlens
