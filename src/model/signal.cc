#include "model/signal.h"

#include <algorithm>
#include <array>

namespace fleetlens {
namespace {

using enum Signal;
using enum SignalKind;
using enum Subject;

using enum Kept;

constexpr auto kSignals = std::to_array<SignalInfo>({
    {kNodeInfo, "node_info", kInfo, kNode},
    {kNodeBootTime, "node_boot_time_seconds", kGauge, kNode},
    {kNodeCpuTime, "node_cpu_seconds", kCounter, kNode, kTimeline},
    {kNodeMemoryTotal, "node_memory_total_bytes", kGauge, kNode},
    {kNodeMemoryAvailable, "node_memory_available_bytes", kGauge, kNode},
    {kNodeMemoryUsed, "node_memory_used_bytes", kGauge, kNode, kTimeline},
    {kDiskReadBytes, "disk_read_bytes", kCounter, kNode, kTimeline},
    {kDiskWrittenBytes, "disk_written_bytes", kCounter, kNode, kTimeline},
    {kDiskReads, "disk_reads", kCounter, kNode},
    {kDiskWrites, "disk_writes", kCounter, kNode},
    {kNetworkReceivedBytes, "network_received_bytes", kCounter, kNode, kTimeline},
    {kNetworkSentBytes, "network_sent_bytes", kCounter, kNode, kTimeline},
    {kFabricReceivedBytes, "fabric_received_bytes", kCounter, kNode, kTimeline},
    {kFabricSentBytes, "fabric_sent_bytes", kCounter, kNode, kTimeline},
    {kLustreReadBytes, "lustre_read_bytes", kCounter, kNode, kTimeline},
    {kLustreWrittenBytes, "lustre_written_bytes", kCounter, kNode, kTimeline},
    {kInstanceStoreBytes, "instance_store_bytes", kCounter, kNode},

    {kFabricErrors, "fabric_errors", kCounter, kNode, kNothing},
    {kFilesystemSize, "filesystem_size_bytes", kGauge, kNode, kNothing},
    {kFilesystemAvailable, "filesystem_available_bytes", kGauge, kNode, kNothing},
    {kFilesystemFiles, "filesystem_files", kGauge, kNode, kNothing},
    {kFilesystemFilesFree, "filesystem_files_free", kGauge, kNode, kNothing},
    {kFilesystemReadOnly, "filesystem_read_only", kGauge, kNode, kNothing},
    {kOutputFailing, "output_failing", kGauge, kNode, kNothing},
    {kNeuronEccErrors, "neuron_uncorrectable_ecc_errors", kCounter, kNode, kNothing},
    {kJobCpuTime, "job_cpu_seconds", kCounter, kJob, kTimeline},
    {kJobMemory, "job_memory_bytes", kGauge, kJob, kTimeline},
    {kJobMemoryPeak, "job_memory_peak_bytes", kGauge, kJob},
    {kJobOomKills, "job_oom_kills", kCounter, kJob},

    {kDeviceInfo, "device_info", kInfo, kDevice},
    {kDeviceJob, "device_job_processes", kGauge, kDevice},
    {kDeviceUtilization, "device_utilization", kGauge, kDevice, kTimeline},
    {kDeviceMemoryUsed, "device_memory_used_bytes", kGauge, kDevice, kTimeline},
    {kDeviceMemoryFree, "device_memory_free_bytes", kGauge, kDevice},
    {kDevicePower, "device_power_watts", kGauge, kDevice, kTimeline},
    {kDeviceEnergy, "device_energy_joules", kCounter, kDevice},
    {kDeviceTemperature, "device_temperature_celsius", kGauge, kDevice, kTimeline},
    {kDeviceCoreClock, "device_core_clock_hertz", kGauge, kDevice},
    {kDeviceMemoryClock, "device_memory_clock_hertz", kGauge, kDevice},
    {kDevicePowerLimit, "device_power_limit_watts", kGauge, kDevice},
    {kDeviceThrottleReasons, "device_throttle_reasons", kGauge, kDevice, kNothing},
    {kDeviceXids, "device_xids", kCounter, kDevice, kNothing},
    {kDeviceXidTime, "device_xid_time_seconds", kGauge, kDevice, kNothing},
    {kDeviceLastXid, "device_last_xid", kGauge, kDevice, kNothing},
    {kDeviceEccErrors, "device_uncorrectable_ecc_errors", kCounter, kDevice, kNothing},
    {kDeviceRemapFailed, "device_row_remap_failed", kGauge, kDevice, kNothing},
    {kDeviceLost, "device_lost", kGauge, kDevice, kNothing},
    {kDevicePod, "device_pod_share", kGauge, kDevice},
});

}  // namespace

std::span<const SignalInfo> AllSignals() { return kSignals; }

const SignalInfo* FindSignal(Signal signal) {
  const auto* found = std::ranges::find(kSignals, signal, &SignalInfo::signal);
  return found == kSignals.end() ? nullptr : found;
}

const SignalInfo* FindSignal(std::string_view name) {
  const auto* found = std::ranges::find(kSignals, name, &SignalInfo::name);
  return found == kSignals.end() ? nullptr : found;
}

}  // namespace fleetlens
