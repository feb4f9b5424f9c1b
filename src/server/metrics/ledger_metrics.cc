#include "server/metrics/ledger_metrics.h"

#include <algorithm>

#include "server/metrics/copy_metrics.h"
#include "server/metrics/finding_metrics.h"
#include "server/metrics/node_metrics.h"
#include "server/metrics/run_metrics.h"
#include "server/metrics/snapshot.h"
#include "server/metrics/waste_metrics.h"

namespace fleetlens {
namespace {

// How long each part is kept. A pause is hundreds of times as long as the work before it.
constexpr Duration kPauseForRunOrNode = 10ms;
constexpr Duration kLongestPresentPause = 1min;
constexpr Duration kWastePauseForNode = 250ms;
constexpr Duration kLongestWastePause = 5min;

}  // namespace

void LedgerMetrics::Add(const Sources& sources, Time now, MetricSet& out) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(scheduler_was_current_, sources.scheduler.current) != sources.scheduler.current)
    present_.fresh = {};
  if (!present_.fresh.Contains(now)) present_.log.Report(RefreshPresent(sources, now));
  if (!waste_.fresh.Contains(now)) waste_.log.Report(RefreshWaste(sources, now));
  CopyMetrics(present_.metrics, out);
  CopyMetrics(waste_.metrics, out);
}

Status LedgerMetrics::RefreshPresent(const Sources& sources, Time now) {
  present_.metrics.Clear();
  ASSIGN_OR_RETURN(const ClusterSnapshot snapshot, sources.ledger.Read([&](Database& database) {
    return LoadSnapshot(database, sources.scheduler.current, sources.on_hyperpod, now);
  }));
  const MetricLimits limits;
  AddRunMetrics(snapshot, sources.prices, limits, present_.metrics);
  AddClusterNodeMetrics(snapshot, sources.prices, limits, present_.metrics);
  AddFindingMetrics(snapshot, limits, present_.metrics);
  nodes_ = std::ssize(snapshot.nodes);
  const Duration pause = kPauseForRunOrNode * (nodes_ + std::ssize(snapshot.runs));
  present_.fresh = {now, now + std::min(pause, kLongestPresentPause)};
  return {};
}

Status LedgerMetrics::RefreshWaste(const Sources& sources, Time now) {
  waste_.metrics.Clear();
  const MetricLimits limits;
  ASSIGN_OR_RETURN(const auto windows,
                   LoadWasteWindows(sources.ledger, sources.prices, sources.on_hyperpod, limits));
  if (!windows) return {};
  AddWasteMetrics(*windows, sources.prices.currency, limits, waste_.metrics);
  waste_.fresh = {now, now + std::min<Duration>(kWastePauseForNode * nodes_, kLongestWastePause)};
  return {};
}

}  // namespace fleetlens
