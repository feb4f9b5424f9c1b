// A libnvidia-ml.so.1 that plays the GPUs of the JSON file named by $FAKE_NVML_STATE. It rereads that file
// whenever the devices are counted, which starts each reading. Replace the file atomically.
//
//   {"gpus": [{"uuid": "GPU-1", "minor": 2, "utilization": 80, "pids": [123]}], "hang": false}
//
// The list is in NVML's order, which is PCI order. A GPU does not support what it has no key for:
//
//   uuid, name, serial, minor, pci_bus_id (made up by default), utilization, memory_utilization,
//   encoder_utilization, decoder_utilization, memory_total_bytes, memory_used_bytes, memory_reserved_bytes,
//   memory_free_bytes (the rest by default), power_watts, power_limit_watts, energy_joules,
//   temperature_celsius, memory_temperature_celsius, sm_clock_mhz, memory_clock_mhz, pcie_replays,
//   throttle_reasons, vgpu_licensed, architecture (NVML's number)
//
//   fields                 Integers by NVML's field id: {"142": 3}. A list has one for each link, or a null
//                          where the link fails to answer: {"161": [0, 2, null]}.
//   gpm                    Values by GPM's metric id: {"1": 55.5}. A null is a blank.
//   nvlink_kib_per_micro   For each link, what it carries each way in a microsecond: [2, 3].
//   pids                   Processes of which nothing else is known.
//   processes              [{"pid": 7, "memory_bytes": 1024, "utilization": 30}]
//   xids                   Each one that is appended after the GPU was registered for events is an event.
//   lost                   If true, it gives no handle. If "quietly", it tells who it is and nothing else.
//   denied                 If true, this process may not use it.
//   mig                    A boolean.
//   mig_devices            Each has instance_id, slices, uuid, and its own keys for memory, processes and
//   GPM.
//
// Beside "gpus":
//
//   driver_version  "580.0.0" by default.
//   hang            Readings block for as long as this is true.
//   ignore_sigterm  The process can no longer be stopped gently.
//   crash           The process dies in the reading.
//   noise_bytes     Each reading prints this much on standard output and on standard error.
//   init_code       What initialising returns. With no readable file, it says that no driver is loaded.
//   init_log        A file that gets a line with the process id for each initialisation.

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "collect/nvidia/nvml_abi.h"

namespace fleetlens::nvml {

using Json = nlohmann::json;

// Like NVML's, a handle stays the same from one reading to the next.
struct OpaqueDevice {
  size_t index = 0;
  Json keys;
};

struct OpaqueEventSet {
  std::map<Handle, size_t> delivered;
};

struct OpaqueGpmSample {
  std::chrono::steady_clock::time_point taken;
  Json values;
};

namespace {

using enum Code;

constexpr uint32_t kMigSlots = 14;  // Every other one stays empty.

Json state;
std::map<std::pair<size_t, size_t>, OpaqueDevice> devices;  // By GPU, and MIG slot or 0.
OpaqueEventSet events;

bool Reload() {
  const char* path = std::getenv("FAKE_NVML_STATE");
  Json fresh = Json::parse(std::ifstream(path == nullptr ? "" : path), nullptr, /*allow_exceptions=*/false);
  if (!fresh.is_object()) return false;
  state = std::move(fresh);
  return true;
}

const Json& GpuOf(Handle handle) { return handle->keys; }

Json ListOf(Handle handle, const char* key) { return GpuOf(handle).value(key, Json::array()); }

int64_t NowInMicros() {
  return std::chrono::duration_cast<std::chrono::microseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

template <typename T>
Code GetNumber(Handle handle, const char* key, T* number, double scale = 1) {
  if (GpuOf(handle).value("lost", Json()) == "quietly") return kGpuLost;
  if (!GpuOf(handle).contains(key)) return kNotSupported;
  *number = static_cast<T>(std::round(GpuOf(handle)[key].get<double>() * scale));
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

Code GetLinkTotal(Handle gpu, FieldValue& value) {
  const Json links = ListOf(gpu, "nvlink_kib_per_micro");
  Code code = kNotSupported;
  value.bits = 0;
  for (uint32_t link = 0; link < links.size(); ++link) {
    if (value.scope != link && value.scope != kAllLinks) continue;
    value.bits += links[link].get<uint64_t>() * (value.timestamp_micros % 100'000'000'000'000);
    code = kSuccess;
  }
  return code;
}

Code GetField(Handle gpu, FieldValue& value) {
  value.type = ValueType::kUint64;
  switch (value.id) {
    case FieldId::kEnergy: return GetNumber(gpu, "energy_joules", &value.bits, 1000);
    case FieldId::kMemoryTemperature:
      value.type = ValueType::kDouble;  // Wrong, as from drivers of the 545 series.
      return GetNumber(gpu, "memory_temperature_celsius", &value.bits);
    case FieldId::kLinkSentKib:
    case FieldId::kLinkReceivedKib: return GetLinkTotal(gpu, value);
    default:
      const Json::json_pointer path("/fields/" + std::to_string(std::to_underlying(value.id)));
      if (!GpuOf(gpu).contains(path)) return kNotSupported;
      const Json& field = GpuOf(gpu)[path];
      if (field.is_array() && value.scope >= field.size()) return kNotSupported;
      const Json& number = field.is_array() ? field[value.scope] : field;
      if (number.is_null()) return kTimeout;
      value.bits = number;
      return kSuccess;
  }
}

Code TakeSample(const Json& device, GpmSample sample) {
  if (!device.contains("gpm")) return kNotSupported;
  *sample = {std::chrono::steady_clock::now(), device["gpm"]};
  return kSuccess;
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

Code nvmlSystemGetDriverVersion(char* buffer, uint32_t size) {
  return CopyText(state.value("driver_version", "580.0.0"), buffer, size);
}

Code nvmlDeviceGetCount_v2(uint32_t* count) {
  Reload();
  const std::string noise(state.value("noise_bytes", 0U), '!');
  for (FILE* stream : {stdout, stderr}) (void)std::fputs(noise.c_str(), stream);
  if (state.value("crash", false)) (void)std::raise(SIGKILL);
  if (state.value("ignore_sigterm", false)) (void)std::signal(SIGTERM, SIG_IGN);
  while (state.value("hang", false) && Reload()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  *count = state["gpus"].size();
  for (size_t index = 0; index < *count; ++index) devices[{index, 0}] = {index, state["gpus"][index]};
  return kSuccess;
}

Code nvmlDeviceGetHandleByIndex_v2(uint32_t index, Handle* handle) {
  if (index >= state["gpus"].size()) return kInvalidArgument;
  *handle = &devices[{index, 0}];
  if (GpuOf(*handle).value("lost", Json()) == true) return kGpuLost;
  return GpuOf(*handle).value("denied", false) ? kNoPermission : kSuccess;
}

Code nvmlDeviceGetUUID(Handle gpu, char* buffer, uint32_t size) { return GetText(gpu, "uuid", buffer, size); }
Code nvmlDeviceGetName(Handle gpu, char* buffer, uint32_t size) { return GetText(gpu, "name", buffer, size); }
Code nvmlDeviceGetMinorNumber(Handle gpu, uint32_t* minor) { return GetNumber(gpu, "minor", minor); }

Code nvmlDeviceGetPciInfo_v3(Handle gpu, PciInfo* pci) {
  if (GpuOf(gpu).contains("pci_bus_id"))
    return GetText(gpu, "pci_bus_id", pci->bus_id.data(), pci->bus_id.size());
  *pci = {.bus = static_cast<uint32_t>(0x1A + gpu->index)};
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
  memory->free = GpuOf(gpu).value("memory_free_bytes", memory->total - memory->used);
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

Code nvmlDeviceGetSerial(Handle gpu, char* buffer, uint32_t size) {
  return GetText(gpu, "serial", buffer, size);
}
Code nvmlDeviceGetArchitecture(Handle gpu, Architecture* architecture) {
  return GetNumber(gpu, "architecture", architecture);
}
Code nvmlDeviceGetEncoderUtilization(Handle gpu, uint32_t* percent, uint32_t*) {
  return GetNumber(gpu, "encoder_utilization", percent);
}
Code nvmlDeviceGetDecoderUtilization(Handle gpu, uint32_t* percent, uint32_t*) {
  return GetNumber(gpu, "decoder_utilization", percent);
}
Code nvmlDeviceGetPowerManagementLimit(Handle gpu, uint32_t* milliwatts) {
  return GetNumber(gpu, "power_limit_watts", milliwatts, 1000);
}
Code nvmlDeviceGetPcieReplayCounter(Handle gpu, uint32_t* count) {
  return GetNumber(gpu, "pcie_replays", count);
}

// Under its older name alone, as in drivers before the 535 series.
Code nvmlDeviceGetCurrentClocksThrottleReasons(Handle gpu, uint64_t* mask) {
  return GetNumber(gpu, "throttle_reasons", mask);
}

Code nvmlDeviceGetGridLicensableFeatures_v4(Handle gpu, Licenses* all) {
  if (!GpuOf(gpu).contains("vgpu_licensed")) return kNotSupported;
  *all = GpuOf(gpu)["vgpu_licensed"] == true ? Licenses{1, 1, {{{kVgpuFeature, 1}}}} : Licenses();
  return kSuccess;
}

Code nvmlDeviceGetFieldValues(Handle gpu, int count, FieldValue* values) {
  const int64_t now = NowInMicros();
  for (FieldValue& value : std::span(values, count)) {
    value.timestamp_micros = now;
    value.code = GetField(gpu, value);
  }
  return kSuccess;
}

Code nvmlDeviceGetComputeRunningProcesses_v3(Handle gpu, uint32_t* count, Process* processes) {
  Json all = ListOf(gpu, "processes");
  for (const Json& pid : ListOf(gpu, "pids")) all.push_back({{"pid", pid}});
  if (std::exchange(*count, all.size()) < all.size()) return kBufferTooSmall;
  for (const Json& process : all) *processes++ = {process["pid"], process.value("memory_bytes", kNoValue)};
  return kSuccess;
}

Code nvmlDeviceGetProcessUtilization(Handle gpu, ProcessSample* samples, uint32_t* count, uint64_t since) {
  if (!GpuOf(gpu).contains("processes") || GpuOf(gpu).contains("instance_id")) return kNotSupported;
  const uint64_t now = NowInMicros();
  std::vector<ProcessSample> busy;
  for (const Json& process : GpuOf(gpu)["processes"]) {
    if (process.contains("utilization") && now > since)
      busy.push_back({process["pid"], now, process["utilization"]});
  }
  if (std::exchange(*count, busy.size()) < busy.size()) return kBufferTooSmall;
  std::ranges::copy(busy, samples);
  return busy.empty() ? kNotFound : kSuccess;
}

Code nvmlDeviceGetMaxMigDeviceCount(Handle, uint32_t* count) {
  *count = kMigSlots;
  return kSuccess;
}

Code nvmlDeviceGetMigDeviceHandleByIndex(Handle gpu, uint32_t slot, Handle* device) {
  const Json all = ListOf(gpu, "mig_devices");
  if (slot % 2 == 0 || slot / 2 >= all.size()) return kNotFound;
  *device = &(devices[{gpu->index, slot}] = {gpu->index, all[slot / 2]});
  return kSuccess;
}

Code nvmlDeviceGetGpuInstanceId(Handle device, uint32_t* id) { return GetNumber(device, "instance_id", id); }

Code nvmlDeviceGetAttributes_v2(Handle device, MigAttributes* attributes) {
  attributes->memory_mib = GpuOf(device).value("memory_total_bytes", uint64_t{0}) >> 20U;
  return GetNumber(device, "slices", &attributes->slices);
}

Code nvmlEventSetCreate(EventSet* set) {
  *set = &events;
  return kSuccess;
}

Code nvmlDeviceRegisterEvents(Handle gpu, uint64_t types, EventSet set) {
  if ((types & kXidEvent) != 0) set->delivered.emplace(gpu, ListOf(gpu, "xids").size());
  return kSuccess;
}

Code nvmlEventSetWait_v2(EventSet set, Event* event, uint32_t) {
  for (auto& [gpu, delivered] : set->delivered) {
    const Json xids = ListOf(gpu, "xids");
    if (delivered >= xids.size()) continue;
    *event = {gpu, kXidEvent, xids[delivered++]};
    return kSuccess;
  }
  return kTimeout;
}

Code nvmlGpmQueryDeviceSupport(Handle gpu, GpmSupport* support) {
  support->supported = GpuOf(gpu).contains("gpm") ? 1 : 0;
  return support->version == 1 ? kSuccess : kStructMismatch;
}

Code nvmlGpmSampleAlloc(GpmSample* sample) {
  *sample = new OpaqueGpmSample();
  return kSuccess;
}

Code nvmlGpmSampleFree(GpmSample sample) {
  delete sample;
  return kSuccess;
}

Code nvmlGpmSampleGet(Handle gpu, GpmSample sample) { return TakeSample(GpuOf(gpu), sample); }

Code nvmlGpmMigSampleGet(Handle gpu, uint32_t instance, GpmSample sample) {
  for (const Json& device : ListOf(gpu, "mig_devices")) {
    if (device["instance_id"] == instance) return TakeSample(device, sample);
  }
  return kInvalidArgument;
}

Code nvmlGpmMetricsGet(GpmQuery* query) {
  if (query->version != 1) return kStructMismatch;
  if (query->newer->taken - query->older->taken <= std::chrono::milliseconds(100)) return kInvalidArgument;
  for (GpmMetric& metric : std::span(query->metrics).first(query->count)) {
    const Json value = query->newer->values.value(std::to_string(std::to_underlying(metric.id)), Json(false));
    metric.code = value.is_boolean() ? kNotSupported : kSuccess;
    metric.value = value.is_number() ? value.get<double>() : NAN;
  }
  return kSuccess;
}

}  // extern "C"
}  // namespace fleetlens::nvml
