#pragma once

#include "analysis/cost/price_list.h"
#include "server/metrics/metric_limits.h"
#include "server/metrics/snapshot.h"

namespace fleetlens {

// The fleetlens_run_* series of the largest running jobs; none while the scheduler cannot be asked. A job has
// the series of all its nodes and devices or of none, so that no mean over them is of a part.
void AddRunMetrics(const ClusterSnapshot& snapshot, const PriceList& prices, const MetricLimits& limits,
                   MetricSet& out);

}  // namespace fleetlens
