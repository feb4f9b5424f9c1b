#include "collect/nvidia/fields.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/bytes.h"

namespace fleetlens {
namespace {

using nvml::Clock;
using nvml::Device;
using nvml::FieldId;
using nvml::MemoryV2;
using nvml::Utilization;

constexpr ValueRange kPercent{0, 100};
constexpr ValueRange kMebibytes{0, 1e7};
constexpr ValueRange kWatts{0, 1e4};
constexpr ValueRange kMillijoules{0, 1e17};
constexpr ValueRange kCelsius{1, 200};  // GPUs without the sensor report 0.
constexpr ValueRange kMegahertz{0, 1e5};

std::optional<double> WholeMebibytes(std::optional<double> bytes) {
  return bytes ? std::optional(std::floor(*bytes / kMiB)) : std::nullopt;
}

std::optional<double> Watts(std::optional<double> milliwatts) {
  return milliwatts ? std::optional(*milliwatts / 1000) : std::nullopt;
}

constexpr auto kFields = std::to_array<GpuField>({
    {Gauge("DCGM_FI_DEV_GPU_UTIL", "Share of the last moment in which a kernel ran, in percent."), kPercent,
     [](const Device& gpu) { return gpu.Percent(&Utilization::gpu); }},
    {Gauge("DCGM_FI_DEV_MEM_COPY_UTIL", "Share of the last moment in which memory was accessed, in percent."),
     kPercent, [](const Device& gpu) { return gpu.Percent(&Utilization::memory); }},
    {Gauge("DCGM_FI_DEV_FB_USED", "GPU memory in use, in MiB."), kMebibytes,
     [](const Device& gpu) { return WholeMebibytes(gpu.Bytes(&MemoryV2::used)); }},
    {Gauge("DCGM_FI_DEV_FB_FREE", "GPU memory that is free, in MiB."), kMebibytes,
     [](const Device& gpu) { return WholeMebibytes(gpu.Bytes(&MemoryV2::free)); }},
    {Gauge("DCGM_FI_DEV_FB_RESERVED", "GPU memory that the driver keeps, in MiB."), kMebibytes,
     [](const Device& gpu) { return WholeMebibytes(gpu.Bytes(&MemoryV2::reserved)); }},
    {Gauge("DCGM_FI_DEV_POWER_USAGE", "Power that the board draws, in watts."), kWatts,
     [](const Device& gpu) { return Watts(gpu.Milliwatts()); }},
    {Counter("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "Energy used since the driver was loaded, in mJ."),
     kMillijoules, [](const Device& gpu) { return gpu.Field(FieldId::kEnergy); }},
    {Gauge("DCGM_FI_DEV_GPU_TEMP", "Temperature of the GPU, in degrees Celsius."), kCelsius,
     [](const Device& gpu) { return gpu.Celsius(); }},
    // Drivers of the 545 series claim the wrong type for it.
    {Gauge("DCGM_FI_DEV_MEMORY_TEMP", "Temperature of the GPU's memory, in degrees Celsius."), kCelsius,
     [](const Device& gpu) { return gpu.Field(FieldId::kMemoryTemperature, nvml::ValueType::kUint32); }},
    {Gauge("DCGM_FI_DEV_SM_CLOCK", "Clock of the multiprocessors, in MHz."), kMegahertz,
     [](const Device& gpu) { return gpu.Megahertz(Clock::kSm); }},
    {Gauge("DCGM_FI_DEV_MEM_CLOCK", "Clock of the memory, in MHz."), kMegahertz,
     [](const Device& gpu) { return gpu.Megahertz(Clock::kMemory); }},
});

}  // namespace

std::span<const GpuField> GpuFields() { return kFields; }

const GpuField* FindGpuField(std::string_view metric) {
  const auto* field = std::ranges::find(kFields, metric, [](const GpuField& f) { return f.metric.name; });
  return field == kFields.end() ? nullptr : field;
}

}  // namespace fleetlens
