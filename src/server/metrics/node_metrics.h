#pragma once

#include "analysis/cost/price_list.h"
#include "server/metrics/metric_limits.h"
#include "server/metrics/snapshot.h"

namespace fleetlens {

// The fleetlens_cluster_node_* series. Past the limit, nodes that are powered down are the first to go.
void AddClusterNodeMetrics(const ClusterSnapshot& snapshot, const PriceList& prices,
                           const MetricLimits& limits, MetricSet& out);

}  // namespace fleetlens
