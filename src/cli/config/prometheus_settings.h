#pragma once

#include <vector>

#include "cli/config/setting.h"
#include "prom/query_client.h"

namespace fleetlens {

// Flags of the server, and keys under `server:`, for reading series from a Prometheus.
std::vector<Setting> PrometheusSettings(QueryOptions& options);

}  // namespace fleetlens
