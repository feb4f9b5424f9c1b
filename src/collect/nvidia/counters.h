// Which of the GPUs' fields are exported, and as what: our defaults, or dcgm-exporter's counters CSV.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collect/nvidia/fields.h"

namespace fleetlens {

struct GpuCounter {
  std::string name;
  MetricType type = MetricType::kGauge;
  std::string help;
  const GpuField* field = nullptr;
  double scale = 1;

  // A value of the field, in this counter's unit. Dividing gives 0.07 where 0.01 * 7 does not.
  double Convert(double value) const { return scale < 1 ? value / std::round(1 / scale) : value * scale; }
};

struct GpuCounters {
  std::vector<GpuCounter> metrics;
  std::vector<GpuCounter> labels;    // By name. They go on each of the metrics.
  std::vector<std::string> skipped;  // DCGM's fields that were asked for, and that we cannot give.

  std::vector<const GpuField*> Fields() const;  // Each once.
};

GpuCounters DefaultCounters();

// Rows of "FIELD, type, help". The fields that the server needs are added if they are missing.
// kInvalid names `path` and the line.
Result<GpuCounters> ParseCounters(std::string_view text, std::string_view path);

}  // namespace fleetlens
