#pragma once

#include "server/metrics/metric_limits.h"
#include "server/metrics/snapshot.h"

namespace fleetlens {

// Counts of all the findings that are going on, and a series for each of the gravest.
void AddFindingMetrics(const ClusterSnapshot& snapshot, const MetricLimits& limits, MetricSet& out);

}  // namespace fleetlens
