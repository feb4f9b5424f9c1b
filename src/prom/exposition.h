// Prometheus's text format, version 0.0.4.
#pragma once

#include <string>
#include <string_view>

#include "prom/metric_set.h"

namespace fleetlens {

constexpr std::string_view kExpositionContentType = "text/plain; version=0.0.4; charset=utf-8";

// `extra` labels go on every sample, as by Override.
void AppendExposition(const MetricSet& metrics, std::span<const Label> extra, std::string& out);

std::string FormatExposition(const MetricSet& metrics);

}  // namespace fleetlens
