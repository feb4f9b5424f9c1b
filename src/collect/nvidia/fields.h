// The table of what is measured on each GPU, under dcgm-exporter's names and in its units.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "collect/nvidia/nvml.h"
#include "model/signal_table.h"
#include "prom/metric_set.h"

namespace fleetlens {

struct GpuField {
  Metric metric;
  ValueRange valid;  // Other values are NVML's ways to say "no reading", or faults.
  std::optional<double> (*read)(const nvml::Device&) = nullptr;
};

std::span<const GpuField> GpuFields();

// Null if there is no such field.
const GpuField* FindGpuField(std::string_view metric);

}  // namespace fleetlens
