// Signals are the few quantities that analysis needs, whichever exporter measured them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace fleetlens {

// The numbers are stored in run summaries: never change or reuse one.
enum class Signal : uint8_t {
  kNodeInfo = 1,
  kNodeBootTime = 2,
  kNodeCpuTime = 3,
  kNodeMemoryTotal = 4,
  kNodeMemoryAvailable = 5,
  kNodeMemoryUsed = 6,  // Derived from the two before it.
  kDiskReadBytes = 7,
  kDiskWrittenBytes = 8,
  kDiskReads = 9,
  kDiskWrites = 10,
  kNetworkReceivedBytes = 11,
  kNetworkSentBytes = 12,
  kFabricReceivedBytes = 13,
  kFabricSentBytes = 14,
  kLustreReadBytes = 15,
  kLustreWrittenBytes = 16,
  kInstanceStoreBytes = 17,  // Read and written on the local NVMe disks of an EC2 instance.
  kFabricErrors = 18,
  kFilesystemSize = 19,
  kFilesystemAvailable = 20,
  kFilesystemFiles = 21,
  kFilesystemFilesFree = 22,
  kOutputFailing = 23,
  kNeuronEccErrors = 24,
  kFilesystemReadOnly = 25,

  kJobCpuTime = 40,
  kJobMemory = 41,
  kJobMemoryPeak = 42,
  kJobOomKills = 43,

  kDeviceInfo = 60,
  kDeviceJob = 61,
  kDeviceUtilization = 62,
  kDeviceMemoryUsed = 63,
  kDeviceMemoryFree = 64,
  kDevicePower = 65,
  kDeviceEnergy = 66,
  kDeviceTemperature = 67,
  kDeviceCoreClock = 68,
  kDeviceMemoryClock = 69,
  kDevicePowerLimit = 70,
  kDeviceThrottleReasons = 71,  // NVML's bits, so only a bucket's first and last mean anything.
  kDeviceXids = 72,
  kDeviceXidTime = 73,
  kDeviceLastXid = 74,
  kDeviceEccErrors = 75,  // Uncorrectable.
  kDeviceRemapFailed = 76,
  kDeviceLost = 77,
  kDevicePod = 78,  // The part of it that a container has been given.
};

enum class SignalKind : uint8_t { kGauge, kCounter, kInfo };

// What a signal is about, on its node.
enum class Subject : uint8_t { kNode, kJob, kDevice };

// What a run's summary keeps of a signal.
enum class Kept : uint8_t {
  kNothing,
  kTotal,
  kTimeline,  // Its course over time too.
};

struct SignalInfo {
  Signal signal;
  std::string_view name;  // In the API. It ends in the unit.
  SignalKind kind;
  Subject subject;
  Kept kept = Kept::kTotal;
};

std::span<const SignalInfo> AllSignals();

// Null if there is no such signal.
const SignalInfo* FindSignal(Signal signal);
const SignalInfo* FindSignal(std::string_view name);

}  // namespace fleetlens
