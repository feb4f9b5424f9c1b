// What the helper process tells the agent. The agent sends one byte; the helper answers with one report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collect/nvidia/fields.h"

namespace fleetlens {

struct GpuReading {
  struct Value {
    const GpuField* field = nullptr;
    double number = 0;
  };

  uint32_t index = 0;  // NVML's, which follows PCI order.
  std::string uuid;
  std::string name;        // Empty if unknown.
  std::string pci_bus_id;  // Empty if unknown.
  std::optional<uint32_t> minor;
  bool may_be_mig = false;
  std::vector<uint32_t> pids;
  std::vector<Value> values;
};

struct GpuReport {
  Status status;  // After a failure, some or all GPUs are missing.
  std::string driver_version;
  std::vector<GpuReading> gpus;
};

std::string EncodeGpuReport(const GpuReport& report);

// Nothing while `bytes` are only the start of a report; kInvalid if they are none.
Result<std::optional<GpuReport>> DecodeGpuReport(std::string_view bytes);

}  // namespace fleetlens
