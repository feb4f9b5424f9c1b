#include "collect/nvidia/nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <span>

namespace fleetlens::nvml {
namespace {

using enum Code;

// What NVML puts in a member that it has no value for.
constexpr uint64_t kNoValue = UINT64_MAX;

std::unexpected<Error> Failure(std::string_view action, Code code) {
  const auto fail = [&](ErrorCode kind, std::string_view reason) {
    return Fail(kind, "cannot {}: {} (NVML code {})", action, reason, std::to_underlying(code));
  };
  switch (code) {
    case kDriverNotLoaded: return fail(ErrorCode::kNotFound, "NVIDIA's driver is not loaded");
    case kNoPermission: return fail(ErrorCode::kDenied, "no permission to use /dev/nvidia*");
    case kGpuLost: return fail(ErrorCode::kFailed, "the GPU has fallen off the bus");
    case kResetRequired: return fail(ErrorCode::kFailed, "the GPU needs a reset");
    case kDriverMismatch:
      return fail(ErrorCode::kFailed, "the library and the loaded driver differ in version");
    default: return fail(ErrorCode::kFailed, "the call failed");
  }
}

// Keeps a function that is already bound, so that fallbacks can follow.
template <typename... Args>
void Bind(void* library, const char* symbol, Function<Args...>& function) {
  if (function.pointer == nullptr)
    function.pointer = reinterpret_cast<Code (*)(Args...)>(dlsym(library, symbol));
}

// Calls a function whose last parameter receives a T.
template <typename T>
std::optional<T> Get(const auto& function, auto... args) {
  T value{};
  if (function(args..., &value) != kSuccess) return std::nullopt;
  return value;
}

std::string UpToNul(std::span<const char> text) { return {text.begin(), std::ranges::find(text, '\0')}; }

std::string GetText(const auto& function, auto... args) {
  Text text{};
  return function(args..., text.data(), text.size()) == kSuccess ? UpToNul(text) : "";
}

std::optional<MemoryV2> GetMemory(const Library& library, Handle handle) {
  if (const auto memory = Get<MemoryV2>(library.memory_v2, handle)) return memory;
  const auto old = Get<MemoryV1>(library.memory_v1, handle);
  if (!old) return std::nullopt;
  return MemoryV2{.total = old->total, .reserved = kNoValue, .free = old->free, .used = old->used};
}

std::optional<double> ToNumber(uint64_t bits, ValueType type) {
  static_assert(std::endian::native == std::endian::little, "a union's narrow members are its low bits");
  switch (type) {
    case ValueType::kDouble: return std::bit_cast<double>(bits);
    case ValueType::kUint16: return static_cast<uint16_t>(bits);
    case ValueType::kUint32: return static_cast<uint32_t>(bits);
    case ValueType::kInt32: return static_cast<int32_t>(bits);
    case ValueType::kInt64: return static_cast<int64_t>(bits);
    case ValueType::kUnsignedLong:
    case ValueType::kUint64: return bits;
  }
  return std::nullopt;
}

}  // namespace

Result<Library> Library::Load() {
  void* file = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (file == nullptr) return Fail(ErrorCode::kNotFound, "cannot load NVML: {}", dlerror());

  // Where a symbol has a suffix, the name without it is an older interface.
  Library library;
  Bind(file, "nvmlInit_v2", library.init);
  Bind(file, "nvmlShutdown", library.shutdown);
  Bind(file, "nvmlSystemGetDriverVersion", library.driver_version);
  Bind(file, "nvmlDeviceGetCount_v2", library.count);
  Bind(file, "nvmlDeviceGetHandleByIndex_v2", library.handle);
  Bind(file, "nvmlDeviceGetUUID", library.uuid);
  Bind(file, "nvmlDeviceGetName", library.name);
  Bind(file, "nvmlDeviceGetMinorNumber", library.minor_number);
  Bind(file, "nvmlDeviceGetPciInfo_v3", library.pci_info);
  Bind(file, "nvmlDeviceGetMigMode", library.mig_mode);
  Bind(file, "nvmlDeviceGetComputeRunningProcesses_v3", library.processes);
  Bind(file, "nvmlDeviceGetComputeRunningProcesses_v2", library.processes);
  Bind(file, "nvmlDeviceGetUtilizationRates", library.utilization);
  Bind(file, "nvmlDeviceGetMemoryInfo", library.memory_v1);
  Bind(file, "nvmlDeviceGetMemoryInfo_v2", library.memory_v2);
  Bind(file, "nvmlDeviceGetPowerUsage", library.power);
  Bind(file, "nvmlDeviceGetTemperature", library.temperature);
  Bind(file, "nvmlDeviceGetClockInfo", library.clock);
  Bind(file, "nvmlDeviceGetFieldValues", library.field_values);

  if (const Code code = library.init(); code != kSuccess) return Failure("initialise NVML", code);
  return library;
}

Result<uint32_t> Library::CountDevices() const {
  uint32_t devices = 0;
  if (const Code code = count(&devices); code != kSuccess) return Failure("count the GPUs", code);
  return devices;
}

std::string Library::DriverVersion() const { return GetText(driver_version); }

Result<Device> Device::Open(const Library& library, uint32_t index) {
  Handle handle = nullptr;
  Text uuid{};
  Code code = library.handle(index, &handle);
  if (code == kSuccess) code = library.uuid(handle, uuid.data(), uuid.size());
  if (code != kSuccess) return Failure(fmt::format("read GPU {}", index), code);

  Device device(library, handle);
  device.uuid_ = UpToNul(uuid);
  device.utilization_ = Get<Utilization>(library.utilization, handle);
  device.memory_ = GetMemory(library, handle);
  return device;
}

std::string Device::Name() const { return GetText(library_->name, handle_); }

std::string Device::PciBusId() const {
  const auto pci = Get<PciInfo>(library_->pci_info, handle_);
  return pci ? UpToNul(pci->bus_id) : "";
}

std::optional<uint32_t> Device::MinorNumber() const { return Get<uint32_t>(library_->minor_number, handle_); }

bool Device::MayBeInMigMode() const {
  uint32_t current = 0;
  uint32_t pending = 0;
  const Code code = library_->mig_mode(handle_, &current, &pending);
  return code == kSuccess ? current != 0 : code != kNotSupported && code != kFunctionNotFound;
}

std::vector<uint32_t> Device::ComputeProcesses() const {
  constexpr uint32_t kSpare = 64;  // For those that start between two calls.
  std::vector<Process> processes;
  uint32_t count = 0;
  Code code = kBufferTooSmall;
  for (int attempt = 0; attempt < 3 && code == kBufferTooSmall; ++attempt) {
    count += kSpare;
    processes.resize(count);
    code = library_->processes(handle_, &count, processes.data());
  }
  if (code != kSuccess || count > processes.size()) return {};

  std::vector<uint32_t> pids;
  for (const Process& process : std::span(processes).first(count)) {
    if (std::ranges::count(pids, process.pid) == 0) pids.push_back(process.pid);
  }
  return pids;
}

std::optional<double> Device::Percent(uint32_t Utilization::* part) const {
  if (!utilization_) return std::nullopt;
  return (*utilization_).*part;
}

std::optional<double> Device::Bytes(uint64_t MemoryV2::* part) const {
  if (!memory_ || (*memory_).*part == kNoValue) return std::nullopt;
  return (*memory_).*part;
}

std::optional<double> Device::Milliwatts() const { return Get<uint32_t>(library_->power, handle_); }

std::optional<double> Device::Celsius() const {
  return Get<uint32_t>(library_->temperature, handle_, Sensor::kDie);
}

std::optional<double> Device::Megahertz(Clock clock) const {
  return Get<uint32_t>(library_->clock, handle_, clock);
}

std::optional<double> Device::Field(FieldId id, std::optional<ValueType> type) const {
  FieldValue value{.id = id};
  if (library_->field_values(handle_, 1, &value) != kSuccess || value.code != kSuccess) return std::nullopt;
  return ToNumber(value.bits, type.value_or(value.type));
}

}  // namespace fleetlens::nvml
