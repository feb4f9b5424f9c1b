// Prometheus's text format, version 0.0.4.
#pragma once

#include <string>
#include <string_view>

#include "prom/metric_set.h"

namespace fleetlens {

constexpr std::string_view kExpositionContentType = "text/plain; version=0.0.4; charset=utf-8";

std::string FormatExposition(const MetricSet& metrics);

}  // namespace fleetlens
