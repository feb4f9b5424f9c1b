// A libnvidia-ml.so.1 that plays the GPUs of the JSON file named by $FAKE_NVML_STATE. It rereads that file
// whenever the devices are counted, which starts each reading. Replace the file atomically.
//
//   {"gpus": [{"uuid": "GPU-1", "minor": 2, "utilization": 80, "pids": [123]}], "hang": false}
//
// The list is in NVML's order, which is PCI order. A GPU does not support what it has no key for:
//
//   uuid, name, minor, utilization, memory_utilization, memory_total_bytes, memory_used_bytes,
//   memory_reserved_bytes, power_watts, energy_joules, temperature_celsius, memory_temperature_celsius,
//   sm_clock_mhz, memory_clock_mhz, mig (a boolean), pids (none by default), lost (off the bus if true)
//
// Beside "gpus":
//
//   hang            Readings block for as long as this is true.
//   ignore_sigterm  The process can no longer be stopped gently.
//   crash           The process dies in the reading.
//   noise_bytes     Each reading prints this much on standard output and on standard error.
//   init_code       What initialising returns. With no readable file, it says that no driver is loaded.
//   init_log        A file that gets a line with the process id for each initialisation.

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <thread>

#include "collect/nvidia/nvml_abi.h"

namespace fleetlens::nvml {
namespace {

using Json = nlohmann::json;
using enum Code;

Json state;

bool Reload() {
  const char* path = std::getenv("FAKE_NVML_STATE");
  Json fresh = Json::parse(std::ifstream(path == nullptr ? "" : path), nullptr, /*allow_exceptions=*/false);
  if (!fresh.is_object()) return false;
  state = std::move(fresh);
  return true;
}

const Json& GpuOf(Handle handle) { return *reinterpret_cast<const Json*>(handle); }

template <typename T>
Code GetNumber(Handle handle, const char* key, T* number, double scale = 1) {
  if (!GpuOf(handle).contains(key)) return kNotSupported;
  *number = static_cast<T>(GpuOf(handle)[key].get<double>() * scale);
  return kSuccess;
}

Code CopyText(const std::string& text, char* buffer, size_t size) {
  if (text.size() >= size) return kBufferTooSmall;
  buffer[text.copy(buffer, size)] = '\0';
  return kSuccess;
}

Code GetText(Handle handle, const char* key, char* buffer, size_t size) {
  return GpuOf(handle).contains(key) ? CopyText(GpuOf(handle)[key], buffer, size) : kNotSupported;
}

}  // namespace

extern "C" {

Code nvmlInit_v2() {
  if (!Reload()) return kDriverNotLoaded;
  if (state.contains("init_log")) {
    std::ofstream(state["init_log"].get<std::string>(), std::ios::app) << getpid() << '\n';
  }
  return state.value("init_code", kSuccess);
}

Code nvmlShutdown() { return kSuccess; }

Code nvmlSystemGetDriverVersion(char* buffer, uint32_t size) { return CopyText("580.0.0", buffer, size); }

Code nvmlDeviceGetCount_v2(uint32_t* count) {
  Reload();
  const std::string noise(state.value("noise_bytes", 0U), '!');
  for (FILE* stream : {stdout, stderr}) (void)std::fputs(noise.c_str(), stream);
  if (state.value("crash", false)) (void)std::raise(SIGKILL);
  if (state.value("ignore_sigterm", false)) (void)std::signal(SIGTERM, SIG_IGN);
  while (state.value("hang", false) && Reload()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  *count = state["gpus"].size();
  return kSuccess;
}

Code nvmlDeviceGetHandleByIndex_v2(uint32_t index, Handle* handle) {
  if (index >= state["gpus"].size()) return kInvalidArgument;
  Json& gpu = state["gpus"][index];
  if (gpu.value("lost", false)) return kGpuLost;
  gpu["bus"] = 0x1A + index;
  *handle = reinterpret_cast<Handle>(&gpu);
  return kSuccess;
}

Code nvmlDeviceGetUUID(Handle gpu, char* buffer, uint32_t size) { return GetText(gpu, "uuid", buffer, size); }
Code nvmlDeviceGetName(Handle gpu, char* buffer, uint32_t size) { return GetText(gpu, "name", buffer, size); }
Code nvmlDeviceGetMinorNumber(Handle gpu, uint32_t* minor) { return GetNumber(gpu, "minor", minor); }

Code nvmlDeviceGetPciInfo_v3(Handle gpu, PciInfo* pci) {
  *pci = {.bus = GpuOf(gpu)["bus"]};
  (void)std::snprintf(pci->bus_id.data(), pci->bus_id.size(), "00000000:%02X:00.0", pci->bus);
  return kSuccess;
}

Code nvmlDeviceGetMigMode(Handle gpu, uint32_t* current, uint32_t* pending) {
  if (!GpuOf(gpu).contains("mig")) return kNotSupported;
  *current = *pending = GpuOf(gpu)["mig"].get<bool>() ? 1 : 0;
  return kSuccess;
}

Code nvmlDeviceGetUtilizationRates(Handle gpu, Utilization* rates) {
  // NVML sets every bit of a member that it has no value for.
  rates->memory = GpuOf(gpu).value("memory_utilization", UINT32_MAX);
  return GetNumber(gpu, "utilization", &rates->gpu);
}

Code nvmlDeviceGetMemoryInfo(Handle gpu, MemoryV1* memory) {
  if (GetNumber(gpu, "memory_total_bytes", &memory->total) != kSuccess) return kNotSupported;
  if (GetNumber(gpu, "memory_used_bytes", &memory->used) != kSuccess) return kNotSupported;
  memory->used += GpuOf(gpu).value("memory_reserved_bytes", uint64_t{0});
  memory->free = memory->total - memory->used;
  return kSuccess;
}

Code nvmlDeviceGetMemoryInfo_v2(Handle gpu, MemoryV2* memory) {
  if (memory->version != MemoryV2().version) return kStructMismatch;
  MemoryV1 v1;
  if (nvmlDeviceGetMemoryInfo(gpu, &v1) != kSuccess) return kNotSupported;
  if (GetNumber(gpu, "memory_reserved_bytes", &memory->reserved) != kSuccess) return kNotSupported;
  memory->total = v1.total;
  memory->free = v1.free;
  memory->used = v1.used - memory->reserved;
  return kSuccess;
}

Code nvmlDeviceGetPowerUsage(Handle gpu, uint32_t* milliwatts) {
  return GetNumber(gpu, "power_watts", milliwatts, 1000);
}

Code nvmlDeviceGetTemperature(Handle gpu, Sensor sensor, uint32_t* celsius) {
  return sensor == Sensor::kDie ? GetNumber(gpu, "temperature_celsius", celsius) : kInvalidArgument;
}

Code nvmlDeviceGetClockInfo(Handle gpu, Clock clock, uint32_t* megahertz) {
  if (clock == Clock::kSm) return GetNumber(gpu, "sm_clock_mhz", megahertz);
  if (clock == Clock::kMemory) return GetNumber(gpu, "memory_clock_mhz", megahertz);
  return kNotSupported;
}

Code nvmlDeviceGetFieldValues(Handle gpu, int count, FieldValue* values) {
  for (FieldValue& value : std::span(values, count)) {
    value.code = kNotSupported;
    if (value.id == FieldId::kEnergy) {
      value.type = ValueType::kUint64;
      value.code = GetNumber(gpu, "energy_joules", &value.bits, 1000);
    } else if (value.id == FieldId::kMemoryTemperature) {
      value.type = ValueType::kDouble;  // Wrong, as from drivers of the 545 series.
      value.code = GetNumber(gpu, "memory_temperature_celsius", &value.bits);
    }
  }
  return kSuccess;
}

Code nvmlDeviceGetComputeRunningProcesses_v3(Handle gpu, uint32_t* count, Process* processes) {
  const Json pids = GpuOf(gpu).value("pids", Json::array());
  if (std::exchange(*count, pids.size()) < pids.size()) return kBufferTooSmall;
  for (const Json& pid : pids) *processes++ = {.pid = pid};
  return kSuccess;
}

}  // extern "C"
}  // namespace fleetlens::nvml
