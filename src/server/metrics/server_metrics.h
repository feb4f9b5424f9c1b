#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "prom/metric_set.h"

namespace fleetlens {

struct SampleCounts;
struct Services;

// Under their names in the metrics and in the API.
std::vector<std::pair<std::string_view, int64_t>> CountsByOutcome(const SampleCounts& counts);

// All that the server says of itself and of the cluster: for /metrics, and for its outputs. What cannot be
// read is left out, and does not take the rest with it. Thread-safe.
void CollectServerMetrics(const Services& services, Time now, MetricSet& out);

}  // namespace fleetlens
