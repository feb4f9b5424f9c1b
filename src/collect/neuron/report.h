// One report of neuron-monitor, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::neuron {

// Cores and devices with an index from here on are garbage, and ignored.
constexpr int kMostCores = 4096;

constexpr auto kMemoryUses = std::to_array<std::string_view>(
    {"constants", "model_code", "model_shared_scratchpad", "runtime_memory", "tensors"});

// By the report's own names. What is null, negative or no number is left out.
using Numbers = std::map<std::string, double, std::less<>>;

struct CoreMemory {
  std::array<std::optional<double>, kMemoryUses.size()> by_use;
  std::optional<double> total;  // Uses that we do not know included.
};

struct ModelPlace {
  int device = 0;
  int core = 0;  // Counted within the device.
};

// One process. A group that is absent or has failed leaves its members empty.
struct Runtime {
  std::optional<uint32_t> pid;
  std::string tag;
  std::map<int, std::optional<double>> utilization;  // From 0 to 1, for all cores, used or not.
  std::map<int, CoreMemory> core_memory;             // Likewise for all cores.
  std::vector<ModelPlace> models;
  Numbers memory_bytes;
  Numbers vcpu_percent;
  Numbers errors;    // In this period alone.
  Numbers statuses;  // In this period alone.
  Numbers latency_seconds;
};

struct Hardware {
  int devices = 0;
  int cores_per_device = 0;
  std::string model;  // May be empty.
};

struct Report {
  std::optional<std::vector<Runtime>> runtimes;  // Nothing if the report does not say.
  Numbers vcpu_percent;
  size_t vcpu_count = 0;  // 0 if unknown.
  Numbers memory_bytes;
  std::map<int, Numbers> ecc_events;            // By device, in this period alone.
  std::map<std::string, std::string> instance;  // By the label names of AWS's script.
  std::optional<Hardware> hardware;
  Duration period{};  // The longest that a group names.
};

// Takes the field names of old releases too, and null for anything. kInvalid unless it is JSON and a report.
Result<Report> ParseReport(std::string_view json);

}  // namespace fleetlens::neuron
