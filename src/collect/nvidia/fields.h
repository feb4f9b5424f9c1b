// The table of what can be measured on each GPU, under dcgm-exporter's names and in its units.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "collect/nvidia/nvml.h"
#include "collect/pods/holders.h"
#include "model/signal_table.h"
#include "prom/metric_set.h"

namespace fleetlens {

// The one field that no helper reads: the agent fills it from the Xids that it has seen.
constexpr std::string_view kLastXidField = "DCGM_FI_DEV_XID_ERRORS";

struct GpuField {
  enum class Scope : uint8_t {
    kBoard,     // Repeated for each MIG instance.
    kInstance,  // Each MIG instance has its own.
    kUnsplit,   // Absent in MIG mode.
  };

  struct Source {
    ValueRange valid;  // Other values are NVML's ways to say "no reading", or faults.
    std::function<std::optional<double>(const nvml::Device&)> number;
    Scope scope = Scope::kBoard;
    std::function<std::string(nvml::Handle)> text;  // In place of `number`, for what can only be a label.
    Figure figure = Figure::kState;
  };

  std::string name;
  MetricType type = MetricType::kGauge;
  std::string_view help;
  Source source;
  bool by_default = false;
};

std::span<const GpuField> GpuFields();

// Null if there is no such field.
const GpuField* FindGpuField(std::string_view name);

}  // namespace fleetlens
