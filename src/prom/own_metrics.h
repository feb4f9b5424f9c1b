// What a fleetlens process says about itself.
#pragma once

#include "prom/metric_set.h"
#include "prom/pusher.h"

namespace fleetlens {

void AddBuildInfo(MetricSet& out);
void AddPushMetrics(const Pusher& pusher, MetricSet& out);

}  // namespace fleetlens
