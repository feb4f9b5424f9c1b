#pragma once

#include "prom/metric_set.h"

namespace fleetlens {

// Adds every sample of `from` to `to`.
void CopyMetrics(const MetricSet& from, MetricSet& to);

}  // namespace fleetlens
