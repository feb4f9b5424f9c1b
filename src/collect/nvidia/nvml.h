// NVML, loaded at run time. Any call can hang for good, so only the helper process may use this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "collect/nvidia/nvml_abi.h"

namespace fleetlens::nvml {

// A function that an older driver may lack.
template <typename... Args>
struct Function {
  Code (*pointer)(Args...) = nullptr;

  Code operator()(Args... args) const {
    return pointer == nullptr ? Code::kFunctionNotFound : pointer(args...);
  }
};

struct Library {
  // Loads and initialises it, for the life of the process. kNotFound without the library or its driver.
  static Result<Library> Load();

  Result<uint32_t> CountDevices() const;
  std::string DriverVersion() const;  // Empty if unknown.

  Function<> init;
  Function<> shutdown;
  Function<char*, uint32_t> driver_version;
  Function<uint32_t*> count;
  Function<uint32_t, Handle*> handle;
  Function<Handle, char*, uint32_t> uuid;
  Function<Handle, char*, uint32_t> name;
  Function<Handle, uint32_t*> minor_number;
  Function<Handle, PciInfo*> pci_info;
  Function<Handle, uint32_t*, uint32_t*> mig_mode;
  Function<Handle, uint32_t*, Process*> processes;
  Function<Handle, Utilization*> utilization;
  Function<Handle, MemoryV1*> memory_v1;
  Function<Handle, MemoryV2*> memory_v2;
  Function<Handle, uint32_t*> power;
  Function<Handle, Sensor, uint32_t*> temperature;
  Function<Handle, Clock, uint32_t*> clock;
  Function<Handle, int, FieldValue*> field_values;
};

// One GPU during one reading. What it does not support or fails to tell is empty or absent.
class Device {
 public:
  // Fails unless the GPU tells at least its UUID. `library` must outlive it.
  static Result<Device> Open(const Library& library, uint32_t index);

  const std::string& uuid() const { return uuid_; }
  std::string Name() const;
  std::string PciBusId() const;
  std::optional<uint32_t> MinorNumber() const;
  bool MayBeInMigMode() const;
  std::vector<uint32_t> ComputeProcesses() const;  // Each pid once.

  // In NVML's units. Several fields share the calls for utilisation and memory, which are made once.
  std::optional<double> Percent(uint32_t Utilization::* part) const;
  std::optional<double> Bytes(uint64_t MemoryV2::* part) const;
  std::optional<double> Milliwatts() const;
  std::optional<double> Celsius() const;
  std::optional<double> Megahertz(Clock clock) const;

  // `type` overrides the one that the driver claims.
  std::optional<double> Field(FieldId id, std::optional<ValueType> type = std::nullopt) const;

 private:
  Device(const Library& library, Handle handle) : library_(&library), handle_(handle) {}

  const Library* library_;
  Handle handle_;
  std::string uuid_;
  std::optional<Utilization> utilization_;
  std::optional<MemoryV2> memory_;
};

}  // namespace fleetlens::nvml
