// What the agent and the helper process tell each other: a line of field names, answered by one report.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collect/nvidia/fields.h"

namespace fleetlens {

constexpr size_t kMostXidEvents = 1024;  // In one report. The others wait for the next.

struct GpuValue {
  const GpuField* field = nullptr;
  double number = 0;
  std::string text;  // For the fields that are texts.
};

// What a job can be given: a MIG instance, or all of a GPU that has none.
struct GpuPart {
  std::optional<uint32_t> instance;
  std::string profile;
  std::vector<GpuValue> values;
  std::vector<nvml::ProcessUse> processes;
  std::vector<std::string> mig_uuids;  // Of its compute instances, as far as NVML tells them.
};

struct GpuReading {
  uint32_t index = 0;  // NVML's, which follows PCI order.
  std::string uuid;
  std::string name;        // Empty if unknown.
  std::string pci_bus_id;  // Empty if unknown.
  std::optional<uint32_t> minor;
  bool may_be_mig = false;
  std::vector<GpuValue> values;  // Those of the whole board.
  std::vector<GpuPart> parts;
};

struct XidEvent {
  std::string pci_bus_id;
  uint32_t xid = 0;
};

struct GpuReport {
  Status status;  // After a failure, some or all GPUs are missing.
  std::vector<GpuReading> gpus;
  std::vector<GpuReading> lost;  // They have their index, and what else NVML still tells of who they are.
  std::vector<XidEvent> xids;    // Since the last report.
};

std::string EncodeGpuRequest(std::span<const GpuField* const> fields);
std::vector<const GpuField*> DecodeGpuRequest(std::string_view line);

std::string EncodeGpuReport(const GpuReport& report);

// Nothing while `bytes` are only the start of a report; kInvalid if they are none.
Result<std::optional<GpuReport>> DecodeGpuReport(std::string_view bytes);

}  // namespace fleetlens
