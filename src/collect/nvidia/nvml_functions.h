// NVML's functions that we call. Any call can hang for good, so only the helper process may use them.
#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "collect/nvidia/nvml_abi.h"

namespace fleetlens::nvml {

// Loads and initialises NVML, for the life of the process. kNotFound without the library or its driver.
// The library below `driver_root`, if that is given and has one, goes before the one that the loader finds.
Status Load(const std::string& driver_root);

// "cannot ACTION: reason".
std::unexpected<Error> Failure(std::string_view action, Code code);

// Null before Load, and if the driver is too old to have it.
void* FindSymbol(const char* symbol);

template <typename... Args>
struct Function {
  const char* symbol = nullptr;
  const char* older_symbol = nullptr;  // The same interface in older drivers.

  Code operator()(Args... args) const {
    void* found = FindSymbol(symbol);
    if (found == nullptr && older_symbol != nullptr) found = FindSymbol(older_symbol);
    return found == nullptr ? Code::kFunctionNotFound : reinterpret_cast<Code (*)(Args...)>(found)(args...);
  }
};

using NumberFunction = Function<Handle, uint32_t*>;
using TextFunction = Function<Handle, char*, uint32_t>;
using ClockFunction = Function<Handle, Clock, uint32_t*>;
using PairFunction = Function<Handle, uint32_t*, uint32_t*>;

// Where a symbol has a suffix, the name without it is an older interface.
constexpr Function<> kInit{"nvmlInit_v2"};
constexpr Function<> kShutdown{"nvmlShutdown"};
constexpr Function<char*, uint32_t> kGetDriverVersion{"nvmlSystemGetDriverVersion"};
constexpr Function<char*, uint32_t> kGetLibraryVersion{"nvmlSystemGetNVMLVersion"};
constexpr Function<uint32_t*> kGetCount{"nvmlDeviceGetCount_v2"};
constexpr Function<uint32_t, Handle*> kGetHandle{"nvmlDeviceGetHandleByIndex_v2"};

constexpr TextFunction kGetUuid{"nvmlDeviceGetUUID"};
constexpr TextFunction kGetName{"nvmlDeviceGetName"};
constexpr TextFunction kGetSerial{"nvmlDeviceGetSerial"};
constexpr TextFunction kGetVbiosVersion{"nvmlDeviceGetVbiosVersion"};
constexpr TextFunction kGetInforomImageVersion{"nvmlDeviceGetInforomImageVersion"};
constexpr Function<Handle, Inforom, char*, uint32_t> kGetInforomVersion{"nvmlDeviceGetInforomVersion"};
constexpr Function<Handle, Brand*> kGetBrand{"nvmlDeviceGetBrand"};
constexpr Function<Handle, Architecture*> kGetArchitecture{"nvmlDeviceGetArchitecture"};
constexpr Function<Handle, PciInfo*> kGetPciInfo{"nvmlDeviceGetPciInfo_v3"};
constexpr NumberFunction kGetMinorNumber{"nvmlDeviceGetMinorNumber"};

constexpr Function<Handle, Utilization*> kGetUtilization{"nvmlDeviceGetUtilizationRates"};
constexpr PairFunction kGetEncoderUse{"nvmlDeviceGetEncoderUtilization"};
constexpr PairFunction kGetDecoderUse{"nvmlDeviceGetDecoderUtilization"};
constexpr Function<Handle, MemoryV1*> kGetMemoryV1{"nvmlDeviceGetMemoryInfo"};
constexpr Function<Handle, MemoryV2*> kGetMemoryV2{"nvmlDeviceGetMemoryInfo_v2"};
constexpr NumberFunction kGetPower{"nvmlDeviceGetPowerUsage"};
constexpr NumberFunction kGetPowerLimit{"nvmlDeviceGetPowerManagementLimit"};
constexpr NumberFunction kGetEnforcedPowerLimit{"nvmlDeviceGetEnforcedPowerLimit"};
constexpr NumberFunction kGetPerformanceState{"nvmlDeviceGetPerformanceState"};
constexpr NumberFunction kGetFanSpeed{"nvmlDeviceGetFanSpeed"};
constexpr NumberFunction kGetPcieReplays{"nvmlDeviceGetPcieReplayCounter"};
constexpr NumberFunction kGetPcieGeneration{"nvmlDeviceGetCurrPcieLinkGeneration"};
constexpr NumberFunction kGetPcieWidth{"nvmlDeviceGetCurrPcieLinkWidth"};
constexpr NumberFunction kGetMostPcieGeneration{"nvmlDeviceGetMaxPcieLinkGeneration"};
constexpr NumberFunction kGetMostPcieWidth{"nvmlDeviceGetMaxPcieLinkWidth"};
constexpr Function<Handle, Sensor, uint32_t*> kGetTemperature{"nvmlDeviceGetTemperature"};
constexpr Function<Handle, Threshold, uint32_t*> kGetThreshold{"nvmlDeviceGetTemperatureThreshold"};
constexpr ClockFunction kGetClock{"nvmlDeviceGetClockInfo"};
constexpr ClockFunction kGetMostClock{"nvmlDeviceGetMaxClockInfo"};
constexpr Function<Handle, uint64_t*> kGetThrottleReasons{"nvmlDeviceGetCurrentClocksEventReasons",
                                                          "nvmlDeviceGetCurrentClocksThrottleReasons"};
constexpr Function<Handle, Licenses*> kGetLicenses{"nvmlDeviceGetGridLicensableFeatures_v4"};
constexpr Function<Handle, int, FieldValue*> kGetFields{"nvmlDeviceGetFieldValues"};

constexpr Function<Handle, uint32_t*, Process*> kGetProcesses{"nvmlDeviceGetComputeRunningProcesses_v3",
                                                              "nvmlDeviceGetComputeRunningProcesses_v2"};
constexpr Function<Handle, ProcessSample*, uint32_t*, uint64_t> kGetProcessSamples{
    "nvmlDeviceGetProcessUtilization"};

constexpr PairFunction kGetMigMode{"nvmlDeviceGetMigMode"};
constexpr NumberFunction kGetMostMigDevices{"nvmlDeviceGetMaxMigDeviceCount"};
constexpr Function<Handle, uint32_t, Handle*> kGetMigDevice{"nvmlDeviceGetMigDeviceHandleByIndex"};
constexpr NumberFunction kGetInstanceId{"nvmlDeviceGetGpuInstanceId"};
constexpr Function<Handle, MigAttributes*> kGetMigAttributes{"nvmlDeviceGetAttributes_v2"};

constexpr Function<EventSet*> kCreateEventSet{"nvmlEventSetCreate"};
constexpr Function<Handle, uint64_t, EventSet> kRegisterEvents{"nvmlDeviceRegisterEvents"};
constexpr Function<EventSet, Event*, uint32_t> kWaitForEvent{"nvmlEventSetWait_v2"};

constexpr Function<Handle, GpmSupport*> kGetGpmSupport{"nvmlGpmQueryDeviceSupport"};
constexpr Function<GpmSample*> kAllocateGpmSample{"nvmlGpmSampleAlloc"};
constexpr Function<GpmSample> kFreeGpmSample{"nvmlGpmSampleFree"};
constexpr Function<Handle, GpmSample> kTakeGpmSample{"nvmlGpmSampleGet"};
constexpr Function<Handle, uint32_t, GpmSample> kTakeMigGpmSample{"nvmlGpmMigSampleGet"};
constexpr Function<GpmQuery*> kGetGpmMetrics{"nvmlGpmMetricsGet"};

}  // namespace fleetlens::nvml
