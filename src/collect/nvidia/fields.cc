#include "collect/nvidia/fields.h"

#include <cmath>
#include <unordered_map>

#include "base/bytes.h"

namespace fleetlens {
namespace {

using nvml::Clock;
using nvml::Device;
using nvml::FieldId;
using nvml::GpmId;
using nvml::Handle;
using nvml::Inforom;
using nvml::MemoryV2;
using nvml::Threshold;
using nvml::Utilization;
using Source = GpuField::Source;
using enum GpuField::Scope;
using Reading = std::optional<double>;

constexpr ValueRange kFlag{0, 1};
constexpr ValueRange kRatio{0, 1};
constexpr ValueRange kPercent{0, 100};
constexpr ValueRange kSmall{0, 31};  // 32 is the unknown performance state.
constexpr ValueRange kCount{0, 9e18};
constexpr ValueRange kCount32{0, UINT32_MAX - 1};
constexpr ValueRange kMebibytes{0, 1e7};
constexpr ValueRange kMilliwatts{0, 1e7};
constexpr ValueRange kMillijoules{0, 1e17};
constexpr ValueRange kCelsius{1, 200};  // GPUs without the sensor report 0.
constexpr ValueRange kMegahertz{0, 1e5};
constexpr ValueRange kRate{0, 1e14};

Reading Over(Reading value, double unit) { return value ? Reading(*value / unit) : std::nullopt; }
Reading Whole(Reading value) { return value ? Reading(std::floor(*value)) : std::nullopt; }

template <typename T = uint32_t>
Source Call(ValueRange valid, const auto& function, auto... args) {
  return {valid, [=](const Device& gpu) -> Reading { return nvml::Get<T>(function, gpu.handle(), args...); }};
}

Source Field(FieldId id, ValueRange valid = kCount, std::optional<nvml::ValueType> type = std::nullopt) {
  return {valid, [=](const Device& gpu) { return gpu.Field(id, type); }};
}

// What pods that share a GPU divide among them.
Source Amount(Source source) {
  source.figure = Figure::kAmount;
  return source;
}

Source Watts(Source milliwatts) {
  return {{0, milliwatts.valid.most / 1000},
          [read = std::move(milliwatts.number)](const Device& gpu) { return Over(read(gpu), 1000); }};
}

Source Busy(uint32_t Utilization::* part) {
  return Amount({kPercent, [=](const Device& gpu) { return gpu.Percent(part); }, kUnsplit});
}

Source Codec(const nvml::PairFunction& function) {
  const auto read = [=](const Device& gpu) {
    uint32_t percent = 0;
    return nvml::Get<uint32_t>(function, gpu.handle(), &percent) ? Reading(percent) : std::nullopt;
  };
  return Amount({kPercent, read, kUnsplit});
}

// Rounded down as by DCGM, whose names these are. nvidia-smi rounds up.
Source Memory(uint64_t MemoryV2::* part) {
  return Amount(
      {kMebibytes, [=](const Device& gpu) { return Whole(Over(gpu.Bytes(part), kMiB)); }, kInstance});
}

Source LinkErrors(FieldId total, std::optional<FieldId> by_link = std::nullopt) {
  return {kCount, [=](const Device& gpu) { return gpu.LinkErrors(total, by_link); }};
}

// DCGM divides KiB by 1000.
Source LinkRate(uint32_t link) {
  return Amount({kRate, [=](const Device& gpu) { return Whole(Over(gpu.LinkKibPerSecond(link), 1000)); }});
}

Source GpmRatio(GpmId id) {
  return Amount({kRatio, [=](const Device& gpu) { return Over(gpu.Gpm(id), 100); }, kInstance});
}

Source GpmBytes(GpmId id) {
  return Amount({kRate, [=](const Device& gpu) { return Whole(Over(gpu.Gpm(id), 1.0 / kMiB)); }, kInstance});
}

Source DeviceText(const auto& function, auto... args) {
  return {.text = [=](Handle gpu) { return nvml::GetText(function, gpu, args...); }};
}

Source SystemText(const nvml::Function<char*, uint32_t>& function) {
  return {.text = [=](Handle) { return nvml::GetText(function); }};
}

std::string BrandName(Handle gpu) {
  switch (nvml::Get<nvml::Brand>(nvml::kGetBrand, gpu).value_or(nvml::Brand())) {
    case nvml::Brand::kQuadro: return "Quadro";
    case nvml::Brand::kTesla: return "Tesla";
    case nvml::Brand::kGeForce: return "GeForce";
    case nvml::Brand::kNvidia: return "NVIDIA";
  }
  return "";
}

// The fields of dcgm-exporter's default counters and of AWS's, and three that health dashboards want.
std::vector<GpuField> DefaultFields() {
  using enum MetricType;
  using enum FieldId;
  // clang-format off
  return {
    {"DCGM_FI_DEV_GPU_UTIL", kGauge, "Share of the last moment in which a kernel ran, in percent.", Busy(&Utilization::gpu)},
    {"DCGM_FI_DEV_MEM_COPY_UTIL", kGauge, "Share of the last moment in which memory was accessed, in percent.", Busy(&Utilization::memory)},
    {"DCGM_FI_DEV_ENC_UTIL", kGauge, "Use of the video encoder, in percent.", Codec(nvml::kGetEncoderUse)},
    {"DCGM_FI_DEV_DEC_UTIL", kGauge, "Use of the video decoder, in percent.", Codec(nvml::kGetDecoderUse)},
    {"DCGM_FI_DEV_FB_USED", kGauge, "GPU memory in use, in MiB.", Memory(&MemoryV2::used)},
    {"DCGM_FI_DEV_FB_FREE", kGauge, "GPU memory that is free, in MiB.", Memory(&MemoryV2::free)},
    {"DCGM_FI_DEV_FB_RESERVED", kGauge, "GPU memory that the driver keeps, in MiB.", Memory(&MemoryV2::reserved)},
    {"DCGM_FI_DEV_POWER_USAGE", kGauge, "Power that the board draws, in watts.", Amount(Watts(Call(kMilliwatts, nvml::kGetPower)))},
    {"DCGM_FI_DEV_POWER_MGMT_LIMIT", kGauge, "Power that the board may draw, in watts.", Watts(Call(kMilliwatts, nvml::kGetPowerLimit))},
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", kCounter, "Energy used since the driver was loaded, in mJ.", Amount(Field(kEnergy, kMillijoules))},
    {"DCGM_FI_DEV_GPU_TEMP", kGauge, "Temperature of the GPU, in degrees Celsius.", Call(kCelsius, nvml::kGetTemperature, nvml::Sensor::kDie)},
    // Drivers of the 545 series claim the wrong type for it.
    {"DCGM_FI_DEV_MEMORY_TEMP", kGauge, "Temperature of the GPU's memory, in degrees Celsius.", Field(kMemoryTemperature, kCelsius, nvml::ValueType::kUint32)},
    {"DCGM_FI_DEV_SM_CLOCK", kGauge, "Clock of the multiprocessors, in MHz.", Call(kMegahertz, nvml::kGetClock, Clock::kSm)},
    {"DCGM_FI_DEV_MEM_CLOCK", kGauge, "Clock of the memory, in MHz.", Call(kMegahertz, nvml::kGetClock, Clock::kMemory)},
    {"DCGM_FI_DEV_PCIE_REPLAY_COUNTER", kCounter, "PCIe packets that were sent again.", Call(kCount32, nvml::kGetPcieReplays)},
    {"DCGM_FI_DEV_VGPU_LICENSE_STATUS", kGauge, "1 if a virtual GPU has its licence.", {kFlag, &Device::VgpuLicense}},
    {std::string(kLastXidField), kGauge, "The GPU's last Xid since boot.", {}},

    {"DCGM_FI_DEV_CLOCKS_EVENT_REASONS", kGauge, "Why the clocks are held down now, as a bit mask.", Call<uint64_t>(kCount32, nvml::kGetThrottleReasons)},
    {"DCGM_FI_DEV_POWER_VIOLATION", kCounter, "Time throttled by the power limit, in ns.", Field(kPowerViolation)},
    {"DCGM_FI_DEV_THERMAL_VIOLATION", kCounter, "Time throttled by heat, in ns.", Field(kThermalViolation)},
    {"DCGM_FI_DEV_SYNC_BOOST_VIOLATION", kCounter, "Time throttled to keep step with other GPUs, in ns.", Field(kSyncBoostViolation)},
    {"DCGM_FI_DEV_BOARD_LIMIT_VIOLATION", kCounter, "Time throttled by the board's limit, in ns.", Field(kBoardLimitViolation)},
    {"DCGM_FI_DEV_LOW_UTIL_VIOLATION", kCounter, "Time throttled for lack of work, in ns.", Field(kLowUseViolation)},
    {"DCGM_FI_DEV_RELIABILITY_VIOLATION", kCounter, "Time throttled by the reliability limit, in ns.", Field(kReliabilityViolation)},

    {"DCGM_FI_DEV_ECC_SBE_VOL_TOTAL", kCounter, "Single-bit memory errors since the driver was loaded.", Field(kVolatileSingleBit)},
    {"DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", kCounter, "Double-bit memory errors since the driver was loaded.", Field(kVolatileDoubleBit)},
    {"DCGM_FI_DEV_ECC_SBE_AGG_TOTAL", kCounter, "Single-bit memory errors in the GPU's life.", Field(kLifetimeSingleBit)},
    {"DCGM_FI_DEV_ECC_DBE_AGG_TOTAL", kCounter, "Double-bit memory errors in the GPU's life.", Field(kLifetimeDoubleBit)},
    {"DCGM_FI_DEV_RETIRED_SBE", kCounter, "Memory pages retired after single-bit errors.", Field(kRetiredSingleBit)},
    {"DCGM_FI_DEV_RETIRED_DBE", kCounter, "Memory pages retired after double-bit errors.", Field(kRetiredDoubleBit)},
    {"DCGM_FI_DEV_RETIRED_PENDING", kCounter, "1 if a page will be retired at the next reset.", Field(kRetiredPending)},
    {"DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS", kCounter, "Memory rows replaced after correctable errors.", Field(kRemappedCorrectable)},
    {"DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS", kCounter, "Memory rows replaced after uncorrectable errors.", Field(kRemappedUncorrectable)},
    {"DCGM_FI_DEV_ROW_REMAP_PENDING", kGauge, "1 if a row will be replaced at the next reset.", Field(kRemapPending, kFlag)},
    {"DCGM_FI_DEV_ROW_REMAP_FAILURE", kGauge, "1 if a row could not be replaced.", Field(kRemapFailed, kFlag)},

    {"DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL", kCounter, "Checksum errors in NVLink's flow control.", LinkErrors(kLinkFlitErrors, kOneLinkCrcErrors)},
    {"DCGM_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL", kCounter, "Checksum errors in NVLink's data.", LinkErrors(kLinkDataErrors)},
    {"DCGM_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL", kCounter, "NVLink packets that were sent again.", LinkErrors(kLinkReplays, kOneLinkReplays)},
    {"DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", kCounter, "Recoveries of an NVLink.", LinkErrors(kLinkRecoveries, kOneLinkRecoveries)},
    // Rates, though dcgm-exporter calls them counters.
    {"DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL", kCounter, "Traffic on all NVLinks, in 1000 KiB per second.", LinkRate(nvml::kAllLinks)},
    {"DCGM_FI_DEV_NVLINK_BANDWIDTH_L0", kCounter, "Traffic on NVLink 0, in 1000 KiB per second.", LinkRate(0)},

    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", kGauge, "Share of the time in which the GPU had work.", GpmRatio(GpmId::kGraphics)},
    {"DCGM_FI_PROF_SM_ACTIVE", kGauge, "Share of the multiprocessors that had work.", GpmRatio(GpmId::kSm)},
    {"DCGM_FI_PROF_SM_OCCUPANCY", kGauge, "Resident warps, as a share of the most that fit.", GpmRatio(GpmId::kOccupancy)},
    {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", kGauge, "Share of the time in which the tensor cores worked.", GpmRatio(GpmId::kTensor)},
    {"DCGM_FI_PROF_PIPE_FP64_ACTIVE", kGauge, "Share of the time in which the FP64 units worked.", GpmRatio(GpmId::kFp64)},
    {"DCGM_FI_PROF_PIPE_FP32_ACTIVE", kGauge, "Share of the time in which the FP32 units worked.", GpmRatio(GpmId::kFp32)},
    {"DCGM_FI_PROF_PIPE_FP16_ACTIVE", kGauge, "Share of the time in which the FP16 units worked.", GpmRatio(GpmId::kFp16)},
    {"DCGM_FI_PROF_DRAM_ACTIVE", kGauge, "Share of the memory's bandwidth that was used.", GpmRatio(GpmId::kDram)},
    {"DCGM_FI_PROF_PCIE_TX_BYTES", kGauge, "Bytes per second that the GPU sent over PCIe.", GpmBytes(GpmId::kPcieSent)},
    {"DCGM_FI_PROF_PCIE_RX_BYTES", kGauge, "Bytes per second that the GPU received over PCIe.", GpmBytes(GpmId::kPcieReceived)},

    {"DCGM_FI_DRIVER_VERSION", kGauge, "", SystemText(nvml::kGetDriverVersion)},
  };
  // clang-format on
}

// Those that only a counters file can ask for, which then also gives their type and help.
std::vector<std::pair<std::string, Source>> OptionalFields() {
  std::vector<std::pair<std::string, Source>> fields = {
      {"NVML_VERSION", SystemText(nvml::kGetLibraryVersion)},
      {"DEV_NAME", DeviceText(nvml::kGetName)},
      {"DEV_UUID", DeviceText(nvml::kGetUuid)},
      {"DEV_SERIAL", DeviceText(nvml::kGetSerial)},
      {"DEV_BRAND", {.text = BrandName}},
      {"DEV_PCI_BUSID", {.text = nvml::PciBusId}},
      {"DEV_VBIOS_VERSION", DeviceText(nvml::kGetVbiosVersion)},
      {"DEV_INFOROM_IMAGE_VER", DeviceText(nvml::kGetInforomImageVersion)},
      {"DEV_OEM_INFOROM_VER", DeviceText(nvml::kGetInforomVersion, Inforom::kOem)},
      {"DEV_ECC_INFOROM_VER", DeviceText(nvml::kGetInforomVersion, Inforom::kEcc)},
      {"DEV_POWER_INFOROM_VER", DeviceText(nvml::kGetInforomVersion, Inforom::kPower)},
      {"DEV_MINOR_NUMBER", Call(kCount32, nvml::kGetMinorNumber)},
      {"DEV_FB_TOTAL", Memory(&MemoryV2::total)},
      {"DEV_VIDEO_CLOCK", Call(kMegahertz, nvml::kGetClock, Clock::kVideo)},
      {"DEV_MAX_SM_CLOCK", Call(kMegahertz, nvml::kGetMostClock, Clock::kSm)},
      {"DEV_MAX_MEM_CLOCK", Call(kMegahertz, nvml::kGetMostClock, Clock::kMemory)},
      {"DEV_SLOWDOWN_TEMP", Call(kCelsius, nvml::kGetThreshold, Threshold::kSlowdown)},
      {"DEV_SHUTDOWN_TEMP", Call(kCelsius, nvml::kGetThreshold, Threshold::kShutdown)},
      {"DEV_GPU_MAX_OP_TEMP", Call(kCelsius, nvml::kGetThreshold, Threshold::kGpuMost)},
      {"DEV_MEM_MAX_OP_TEMP", Call(kCelsius, nvml::kGetThreshold, Threshold::kMemoryMost)},
      {"DEV_POWER_USAGE_INSTANT", Amount(Watts(Field(FieldId::kInstantPower, kMilliwatts)))},
      {"DEV_ENFORCED_POWER_LIMIT", Watts(Call(kMilliwatts, nvml::kGetEnforcedPowerLimit))},
      {"DEV_PSTATE", Call(kSmall, nvml::kGetPerformanceState)},
      {"DEV_FAN_SPEED", Call({0, 200}, nvml::kGetFanSpeed)},
      {"DEV_PCIE_LINK_GEN", Call(kSmall, nvml::kGetPcieGeneration)},
      {"DEV_PCIE_LINK_WIDTH", Call(kSmall, nvml::kGetPcieWidth)},
      {"DEV_PCIE_MAX_LINK_GEN", Call(kSmall, nvml::kGetMostPcieGeneration)},
      {"DEV_PCIE_MAX_LINK_WIDTH", Call(kSmall, nvml::kGetMostPcieWidth)},
      {"DEV_ECC_CURRENT", Field(FieldId::kEccMode, kFlag)},
      {"DEV_ECC_PENDING", Field(FieldId::kEccPendingMode, kFlag)},
      {"PROF_PIPE_INT_ACTIVE", GpmRatio(GpmId::kInteger)},
      {"PROF_PIPE_TENSOR_DFMA_ACTIVE", GpmRatio(GpmId::kTensorDfma)},
      {"PROF_PIPE_TENSOR_HMMA_ACTIVE", GpmRatio(GpmId::kTensorHmma)},
      {"PROF_PIPE_TENSOR_IMMA_ACTIVE", GpmRatio(GpmId::kTensorImma)},
      {"PROF_NVLINK_RX_BYTES", GpmBytes(GpmId::kLinksReceived)},
      {"PROF_NVLINK_TX_BYTES", GpmBytes(GpmId::kLinksSent)},
  };
  const auto after = [](GpmId first, uint32_t steps) { return GpmId{std::to_underlying(first) + steps}; };
  for (uint32_t n = 0; n < nvml::kMostLinks; ++n) {
    if (n > 0) fields.emplace_back(fmt::format("DEV_NVLINK_BANDWIDTH_L{}", n), LinkRate(n));
    fields.emplace_back(fmt::format("PROF_NVLINK_L{}_RX_BYTES", n),
                        GpmBytes(after(GpmId::kFirstLinkReceived, 2 * n)));
    fields.emplace_back(fmt::format("PROF_NVLINK_L{}_TX_BYTES", n),
                        GpmBytes(after(GpmId::kFirstLinkSent, 2 * n)));
  }
  for (const auto& [engine, first, count] :
       {std::tuple("NVDEC", GpmId::kFirstDecoder, 8), std::tuple("NVJPG", GpmId::kFirstJpeg, 8),
        std::tuple("NVOFA", GpmId::kFirstOpticalFlow, 2)}) {
    for (int n = 0; n < count; ++n)
      fields.emplace_back(fmt::format("PROF_{}{}_ACTIVE", engine, n), GpmRatio(after(first, n)));
  }
  return fields;
}

}  // namespace

std::span<const GpuField> GpuFields() {
  static const std::vector<GpuField> kFields = [] {
    std::vector<GpuField> fields = DefaultFields();
    for (GpuField& field : fields) field.by_default = true;
    for (auto& [name, source] : OptionalFields())
      fields.push_back({.name = "DCGM_FI_" + name, .source = std::move(source)});
    return fields;
  }();
  return kFields;
}

const GpuField* FindGpuField(std::string_view name) {
  static const auto kIndex = [] {
    std::unordered_map<std::string_view, const GpuField*> index;
    for (const GpuField& field : GpuFields()) index.emplace(field.name, &field);
    return index;
  }();
  const auto found = kIndex.find(name);
  return found == kIndex.end() ? nullptr : found->second;
}

}  // namespace fleetlens
