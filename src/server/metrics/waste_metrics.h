// The fleetlens_waste_* series. They are gauges over a window, since no counter could follow the ledger: a
// hang, a late sample or a new price changes hours that have passed.
#pragma once

#include <optional>

#include "server/metrics/metric_limits.h"
#include "server/waste_report.h"

namespace fleetlens {

struct WasteWindows {
  Time end;  // As far as all nodes have been accounted for.
  waste::Totals hour_by_partition;
  waste::Totals day_by_partition;
  waste::Totals day_by_user;
  waste::Totals day_by_account;
  std::vector<WastefulRun> worst_runs_of_day;
};

// Nothing before the first sweep over the nodes has finished.
Result<std::optional<WasteWindows>> LoadWasteWindows(const Ledger& ledger, const PriceList& prices,
                                                     bool on_hyperpod, const MetricLimits& limits);

// The groups past the limit are added up under the name "(other)", so that sums stay right.
void AddWasteMetrics(const WasteWindows& windows, std::string_view currency, const MetricLimits& limits,
                     MetricSet& out);

}  // namespace fleetlens
