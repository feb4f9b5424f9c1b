// The part of NVML's binary interface that we use, in our own names. NVIDIA's header is not needed to build.
#pragma once

#include <array>
#include <cstdint>

namespace fleetlens::nvml {

// NOLINTBEGIN(performance-enum-size): the library fixes these sizes.
enum class Code : uint32_t {
  kSuccess = 0,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNoPermission = 4,
  kBufferTooSmall = 7,
  kDriverNotLoaded = 9,
  kFunctionNotFound = 13,
  kGpuLost = 15,
  kResetRequired = 16,
  kDriverMismatch = 18,
  kStructMismatch = 25,
};

enum class Clock : uint32_t { kSm = 1, kMemory = 2 };
enum class Sensor : uint32_t { kDie = 0 };
enum class FieldId : uint32_t { kMemoryTemperature = 82, kEnergy = 83 };
enum class ValueType : uint32_t { kDouble, kUint32, kUnsignedLong, kUint64, kInt64, kInt32, kUint16 };
// NOLINTEND(performance-enum-size)

struct OpaqueDevice;
using Handle = OpaqueDevice*;

// Enough for a UUID, a model's name or a driver's version.
using Text = std::array<char, 96>;

struct PciInfo {
  std::array<char, 16> short_bus_id{};
  uint32_t domain = 0;
  uint32_t bus = 0;
  uint32_t device = 0;
  uint32_t device_id = 0;
  uint32_t subsystem_id = 0;
  std::array<char, 32> bus_id{};
};

// In percent.
struct Utilization {
  uint32_t gpu = 0;
  uint32_t memory = 0;
};

// In bytes. What the driver reserves counts as used.
struct MemoryV1 {
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t used = 0;
};

struct MemoryV2 {
  uint32_t version = sizeof(MemoryV2) | 2U << 24U;
  uint64_t total = 0;
  uint64_t reserved = 0;
  uint64_t free = 0;
  uint64_t used = 0;
};

struct Process {
  uint32_t pid = 0;
  uint64_t memory_bytes = 0;
  uint32_t gpu_instance = 0;
  uint32_t compute_instance = 0;
};

struct FieldValue {
  FieldId id{};
  uint32_t scope = 0;
  int64_t timestamp_micros = 0;
  int64_t latency_micros = 0;
  ValueType type{};
  Code code{};
  uint64_t bits = 0;  // A union of every ValueType.
};

}  // namespace fleetlens::nvml
