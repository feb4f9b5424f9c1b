#include "model/signal_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "base/bytes.h"
#include "base/text.h"
#include "model/node.h"

namespace fleetlens {
namespace {

using enum Signal;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

// The upper ends lie below the values that DCGM and NVML use for "no reading".
constexpr ValueRange kOne{1, 1};
constexpr ValueRange kRatio{0, 1};
constexpr ValueRange kPercent{0, 100};
constexpr ValueRange kCount{0, 1e17};
constexpr ValueRange kSeconds{0, 1e12};
constexpr ValueRange kMemoryBytes{0, 1e15};
constexpr ValueRange kMemoryMiB{0, 1e7};
constexpr ValueRange kWatts{0, 1e4};
constexpr ValueRange kCelsius{1, 200};  // GPUs without the sensor report 0.
constexpr ValueRange kMegahertz{0, 1e5};
constexpr ValueRange kXid{0, 1e4};
constexpr ValueRange kStorageBytes{0, 1e20};  // EFS claims 8 EiB.
constexpr ValueRange kInodes{0, 2e18};

// Those that jobs and logs fill: no images, no memory, and no object stores with made-up sizes.
constexpr auto kStorageTypes = std::to_array<std::string_view>(
    {"beegfs", "btrfs", "ceph", "cifs", "ext2", "ext3", "ext4", "f2fs", "fuse.ceph-fuse", "fuse.glusterfs",
     "gpfs", "lustre", "nfs", "nfs4", "panfs", "smb3", "wekafs", "xfs", "zfs"});

bool IsStorage(std::string_view type) { return std::ranges::count(kStorageTypes, type) > 0; }

bool IsUncorrected(std::string_view event) { return event.ends_with("_uncorrected"); }

bool IsSet(std::string_view label) { return !label.empty(); }

bool IsBusyMode(std::string_view mode) {
  return mode == "user" || mode == "nice" || mode == "system" || mode == "irq" || mode == "softirq";
}

std::vector<SignalRow> MakeTable() {
  const std::vector<std::string_view> none;
  const std::vector<std::string_view> job = {"job_id"};
  const std::vector<std::string_view> gpu = {"UUID", "GPU_I_ID"};
  const std::vector<std::string_view> device = {"device"};
  const LabelFilter busy{"mode", IsBusyMode};
  const LabelFilter disks{"device", IsWholeDisk};
  const LabelFilter interfaces{"device", IsPhysicalInterface};
  const std::vector<std::string_view> port = {"device", "port"};
  const std::vector<std::string_view> core = {"neuroncore"};
  const std::vector<std::string_view> mount = {"mountpoint", "fstype", "device"};
  const LabelFilter storage{"fstype", IsStorage};
  // Faults are the board's, also under MIG. One that never answered is known by its address or index alone.
  const std::vector<std::string_view> board = {"UUID"};
  const std::vector<std::string_view> slot = {"gpu", "pci_bus_id"};
  const std::vector<std::string_view> xid = {"gpu", "pci_bus_id", "xid"};
  const std::vector<std::string_view> gpu_facts = {"gpu", "minor", "slurm_index", "modelName"};
  const std::vector<std::string_view> runtime = {"runtime_tag"};
  // Prometheus renames a series' labels that its target has too, unless it is told to honour them.
  const std::vector<std::string_view> pod = {"namespace", "pod", "container", "exported_namespace",
                                             "exported_pod"};
  constexpr bool kParts = true;
  using enum Priority;
  // clang-format off
  return {
    // id, metric, signal, valid, precision, scale, subject labels, detail labels, filter, priority, subject prefix, parts
    {1, "fleetlens_node_info", kNodeInfo, kOne, 1, 1, none, {"instance_id", "instance_type", "boot_id", "addresses"}},
    {2, "node_boot_time_seconds", kNodeBootTime, kSeconds},
    {3, "node_memory_MemTotal_bytes", kNodeMemoryTotal, kMemoryBytes, kMiB},
    {4, "node_memory_MemAvailable_bytes", kNodeMemoryAvailable, kMemoryBytes, kMiB},
    {5, "fleetlens_node_cpu_busy_seconds_total", kNodeCpuTime, kSeconds, 0.01},
    {6, "fleetlens_node_disk_read_bytes_total", kDiskReadBytes, kCount, kKiB},
    {7, "fleetlens_node_disk_written_bytes_total", kDiskWrittenBytes, kCount, kKiB},
    {8, "fleetlens_node_disk_reads_total", kDiskReads, kCount},
    {9, "fleetlens_node_disk_writes_total", kDiskWrites, kCount},
    {10, "fleetlens_node_network_receive_bytes_total", kNetworkReceivedBytes, kCount, kKiB},
    {11, "fleetlens_node_network_transmit_bytes_total", kNetworkSentBytes, kCount, kKiB},
    {12, "fleetlens_node_fabric_receive_bytes_total", kFabricReceivedBytes, kCount, kMiB, 1, none, {"kind"}},
    {13, "fleetlens_node_fabric_transmit_bytes_total", kFabricSentBytes, kCount, kMiB, 1, none, {"kind"}},
    {14, "fleetlens_node_lustre_read_bytes_total", kLustreReadBytes, kCount, kKiB},
    {15, "fleetlens_node_lustre_written_bytes_total", kLustreWrittenBytes, kCount, kKiB},
    {16, "fleetlens_node_instance_store_bytes_total", kInstanceStoreBytes, kCount, kKiB},
    {17, "fleetlens_node_fabric_errors_total", kFabricErrors, kCount, 1, 1, none, {"kind"}},
    {18, "fleetlens_push_failing", kOutputFailing, kRatio, 1, 1, none, {"url"}},

    {20, "node_cpu_seconds_total", kNodeCpuTime, kSeconds, 0.01, 1, none, {"cpu", "mode"}, busy, kStock},
    {21, "node_disk_read_bytes_total", kDiskReadBytes, kCount, kKiB, 1, none, device, disks, kStock},
    {22, "node_disk_written_bytes_total", kDiskWrittenBytes, kCount, kKiB, 1, none, device, disks, kStock},
    {23, "node_disk_reads_completed_total", kDiskReads, kCount, 1, 1, none, device, disks, kStock},
    {24, "node_disk_writes_completed_total", kDiskWrites, kCount, 1, 1, none, device, disks, kStock},
    {25, "node_network_receive_bytes_total", kNetworkReceivedBytes, kCount, kKiB, 1, none, device, interfaces, kStock},
    {26, "node_network_transmit_bytes_total", kNetworkSentBytes, kCount, kKiB, 1, none, device, interfaces, kStock},
    {27, "node_amazonefa_rx_bytes", kFabricReceivedBytes, kCount, kMiB, 1, none, port, {}, kStock},
    {28, "node_amazonefa_tx_bytes", kFabricSentBytes, kCount, kMiB, 1, none, port, {}, kStock},
    {29, "node_infiniband_port_data_received_bytes_total", kFabricReceivedBytes, kCount, kMiB, 1, none, port, {}, kStock},
    {30, "node_infiniband_port_data_transmitted_bytes_total", kFabricSentBytes, kCount, kMiB, 1, none, port, {}, kStock},

    {31, "node_amazonefa_rx_drops", kFabricErrors, kCount, 1, 1, none, port, {}, kStock},
    {32, "node_amazonefa_rdma_read_wr_err", kFabricErrors, kCount, 1, 1, none, port, {}, kStock},
    {33, "node_amazonefa_rdma_write_wr_err", kFabricErrors, kCount, 1, 1, none, port, {}, kStock},
    {34, "node_infiniband_port_errors_received_total", kFabricErrors, kCount, 1, 1, none, port, {}, kStock},
    {35, "node_infiniband_link_downed_total", kFabricErrors, kCount, 1, 1, none, port, {}, kStock},
    {36, "node_infiniband_link_error_recovery_total", kFabricErrors, kCount, 1, 1, none, port, {}, kStock},

    {40, "fleetlens_job_cpu_seconds_total", kJobCpuTime, kSeconds, 0.01, 1, job},
    {41, "fleetlens_job_memory_bytes", kJobMemory, kMemoryBytes, 64 * kKiB, 1, job},
    {42, "fleetlens_job_memory_peak_bytes", kJobMemoryPeak, kMemoryBytes, 4 * kKiB, 1, job},
    {43, "fleetlens_job_oom_kills_total", kJobOomKills, kCount, 1, 1, job},

    {50, "node_filesystem_size_bytes", kFilesystemSize, kStorageBytes, kMiB, 1, none, mount, storage},
    {51, "node_filesystem_avail_bytes", kFilesystemAvailable, kStorageBytes, kMiB, 1, none, mount, storage},
    {52, "node_filesystem_files", kFilesystemFiles, kInodes, 1, 1, none, mount, storage},
    {53, "node_filesystem_files_free", kFilesystemFilesFree, kInodes, 1, 1, none, mount, storage},
    {54, "node_filesystem_readonly", kFilesystemReadOnly, kRatio, 1, 1, none, mount, storage},

    {60, "fleetlens_gpu_info", kDeviceInfo, kOne, 1, 1, gpu, gpu_facts},
    {61, "fleetlens_gpu_job_processes", kDeviceJob, kCount, 1, 1, gpu, job},
    {62, "DCGM_FI_DEV_GPU_UTIL", kDeviceUtilization, kPercent, 1, 0.01, gpu},
    {63, "DCGM_FI_DEV_FB_USED", kDeviceMemoryUsed, kMemoryMiB, 1, kMiB, gpu},
    {64, "DCGM_FI_DEV_FB_FREE", kDeviceMemoryFree, kMemoryMiB, 1, kMiB, gpu},
    {65, "DCGM_FI_DEV_POWER_USAGE", kDevicePower, kWatts, 1, 1, gpu},
    {66, "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", kDeviceEnergy, kCount, 1e4, 0.001, gpu},
    {67, "DCGM_FI_DEV_GPU_TEMP", kDeviceTemperature, kCelsius, 1, 1, gpu},
    {68, "DCGM_FI_DEV_SM_CLOCK", kDeviceCoreClock, kMegahertz, 1, 1e6, gpu},
    {69, "DCGM_FI_DEV_MEM_CLOCK", kDeviceMemoryClock, kMegahertz, 1, 1e6, gpu},
    {70, "DCGM_FI_PROF_GR_ENGINE_ACTIVE", kDeviceUtilization, kRatio, 0.01, 1, gpu, none, {}, kFallback},

    {71, "DCGM_FI_DEV_POWER_MGMT_LIMIT", kDevicePowerLimit, kWatts, 1, 1, gpu},
    {72, "DCGM_FI_DEV_CLOCKS_EVENT_REASONS", kDeviceThrottleReasons, {0, 0xffff}, 1, 1, gpu},
    {73, "DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", kDeviceThrottleReasons, {0, 0xffff}, 1, 1, gpu, none, {}, kFallback},
    // dcgm-exporter has no metric that only describes a GPU, so one of its defaults is read for its labels.
    {74, "DCGM_FI_DEV_MEM_COPY_UTIL", kDeviceInfo, kPercent, 1, 1, gpu, gpu_facts, {}, kStock},

    {80, "fleetlens_gpu_xid_errors_total", kDeviceXids, kCount, 1, 1, board, xid},
    {81, "fleetlens_gpu_xid_last_timestamp_seconds", kDeviceXidTime, kSeconds, 0.001, 1, board, xid},
    {82, "DCGM_FI_DEV_XID_ERRORS", kDeviceLastXid, kXid, 1, 1, board, slot},
    {83, "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", kDeviceEccErrors, {0, 1e9}, 1, 1, board, slot},
    {84, "DCGM_FI_DEV_ROW_REMAP_FAILURE", kDeviceRemapFailed, kRatio, 1, 1, board, slot},
    {85, "fleetlens_gpu_lost", kDeviceLost, kRatio, 1, 1, board, slot},

    {90, "fleetlens_gpu_pod_share", kDevicePod, kRatio, 1e-4, 1, gpu, pod},
    {91, "fleetlens_neuroncore_pod_share", kDevicePod, kRatio, 1e-4, 1, core, pod, {}, kFirst, kNeuronCorePrefix},
    // This one of dcgm-exporter's is read for its labels too. It is there under MIG as well.
    {92, "DCGM_FI_DEV_MEMORY_TEMP", kDevicePod, {0, 200}, 1, 1, gpu, pod, {"pod", IsSet}, kStock},

    {100, "fleetlens_neuroncore_info", kDeviceInfo, kOne, 1, 1, core, {"neuroncore", "neuron_device_index", "slurm_index", "model"},
     {}, kFirst, kNeuronCorePrefix},
    {101, "fleetlens_neuroncore_job_processes", kDeviceJob, kCount, 1, 1, core, job, {}, kFirst, kNeuronCorePrefix},
    {102, "fleetlens_neuroncore_utilization_ratio", kDeviceUtilization, kRatio, 0.01, 1, core, none, {}, kFirst, kNeuronCorePrefix},
    {103, "fleetlens_neuroncore_memory_used_bytes", kDeviceMemoryUsed, kMemoryBytes, kMiB, 1, core, none, {}, kFirst, kNeuronCorePrefix},
    {104, "hardware_ecc_events_total", kNeuronEccErrors, kCount, 1, 1, none, {"neuron_device_index", "event_type"},
     {"event_type", IsUncorrected}},

    {105, "neuroncore_utilization_ratio", kDeviceUtilization, kRatio, 0.01, 1, core, runtime, {}, kStock, kNeuronCorePrefix, kParts},
    {106, "neuroncore_memory_usage_constants", kDeviceMemoryUsed, kMemoryBytes, 64 * kKiB, 1, core, runtime, {}, kStock, kNeuronCorePrefix, kParts},
    {107, "neuroncore_memory_usage_model_code", kDeviceMemoryUsed, kMemoryBytes, 64 * kKiB, 1, core, runtime, {}, kStock, kNeuronCorePrefix, kParts},
    {108, "neuroncore_memory_usage_model_shared_scratchpad", kDeviceMemoryUsed, kMemoryBytes, 64 * kKiB, 1, core, runtime, {}, kStock, kNeuronCorePrefix, kParts},
    {109, "neuroncore_memory_usage_runtime_memory", kDeviceMemoryUsed, kMemoryBytes, 64 * kKiB, 1, core, runtime, {}, kStock, kNeuronCorePrefix, kParts},
    {110, "neuroncore_memory_usage_tensors", kDeviceMemoryUsed, kMemoryBytes, 64 * kKiB, 1, core, runtime, {}, kStock, kNeuronCorePrefix, kParts},
  };
  // clang-format on
}

}  // namespace

std::optional<int64_t> SignalRow::Encode(double value) const {
  if (std::isnan(value) || value < valid.least || value > valid.most) return std::nullopt;
  const bool only_labels =
      signal == Signal::kDeviceInfo || (signal == Signal::kDevicePod && priority == Priority::kStock);
  return only_labels ? 1 : std::llround(value / precision);
}

double SignalRow::Decode(int64_t stored) const {
  // Dividing gives 0.07 where multiplying by 0.01 gives 0.07000000000000001.
  const double unit = precision * scale;
  return unit < 1 ? static_cast<double>(stored) / std::round(1 / unit) : static_cast<double>(stored) * unit;
}

std::span<const SignalRow> SignalTable() {
  static const std::vector<SignalRow> kTable = MakeTable();
  return kTable;
}

const SignalRow* FindSignalRow(std::string_view metric) {
  static const auto kByMetric = [] {
    std::unordered_map<std::string_view, const SignalRow*> rows;
    for (const SignalRow& row : SignalTable()) rows.emplace(row.metric, &row);
    return rows;
  }();
  const auto found = kByMetric.find(metric);
  return found == kByMetric.end() ? nullptr : found->second;
}

const SignalRow* FindSignalRow(uint16_t id) {
  static const auto kById = [] {
    std::vector<const SignalRow*> rows(std::ranges::max(SignalTable(), {}, &SignalRow::id).id + 1);
    for (const SignalRow& row : SignalTable()) rows[row.id] = &row;
    return rows;
  }();
  return id < kById.size() ? kById[id] : nullptr;
}

bool IsAgentSignal(std::string_view metric) {
  const SignalRow* row = FindSignalRow(metric);
  return row != nullptr && row->priority != Priority::kStock;
}

bool IsWholeDisk(std::string_view name) {
  if (ConsumePrefix(name, "nvme")) {
    return !TakeWhile(name, kDigits).empty() && ConsumePrefix(name, "n") && IsDigits(name);
  }
  if (ConsumePrefix(name, "mmcblk")) return IsDigits(name);
  for (const std::string_view prefix : {"sd", "vd", "xvd", "hd"}) {
    if (ConsumePrefix(name, prefix)) return !TakeWhile(name, kLetters).empty() && name.empty();
  }
  return false;
}

bool IsPhysicalInterface(std::string_view name) {
  // A dot marks a VLAN; "eni" is the host's end of a pod's interface on EKS.
  if (name.contains('.') || name.starts_with("eni")) return false;
  return std::ranges::any_of(std::initializer_list<std::string_view>{"en", "eth", "em", "ib", "hsn", "wl"},
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace fleetlens
