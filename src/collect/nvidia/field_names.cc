#include "collect/nvidia/field_names.h"

#include <fnmatch.h>

#include <array>

#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kPrefix = "DCGM_FI_";

struct Alias {
  std::string_view name;
  std::string_view field;  // Without the prefix.
  double scale = 1;
};

constexpr auto kAliases = std::to_array<Alias>({
    {"DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", "DEV_CLOCKS_EVENT_REASONS"},

    // From DCGM 4.6 on.
    {"DCGM_FI_SYSTEM_DRIVER_VERSION", "DRIVER_VERSION"},
    {"DCGM_FI_SYSTEM_NVML_VERSION", "NVML_VERSION"},
    {"DCGM_FI_DEV_GPU_BRAND", "DEV_BRAND"},
    {"DCGM_FI_DEV_BOARD_SERIAL", "DEV_SERIAL"},
    {"DCGM_FI_DEV_INFOROM_OEM_VERSION", "DEV_OEM_INFOROM_VER"},
    {"DCGM_FI_DEV_INFOROM_ECC_VERSION", "DEV_ECC_INFOROM_VER"},
    {"DCGM_FI_DEV_INFOROM_POWER_VERSION", "DEV_POWER_INFOROM_VER"},
    {"DCGM_FI_DEV_INFOROM_IMAGE_VERSION", "DEV_INFOROM_IMAGE_VER"},
    {"DCGM_FI_DEV_GPU_UTIL_RATIO", "DEV_GPU_UTIL"},
    {"DCGM_FI_DEV_GPU_TEMP_CELSIUS", "DEV_GPU_TEMP"},
    {"DCGM_FI_DEV_MEMORY_TEMP_CELSIUS", "DEV_MEMORY_TEMP"},
    {"DCGM_FI_DEV_BOARD_POWER_WATTS", "DEV_POWER_USAGE"},
    {"DCGM_FI_DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS", "DEV_ENFORCED_POWER_LIMIT"},
    {"DCGM_FI_DEV_PCIE_REPLAY_TOTAL", "DEV_PCIE_REPLAY_COUNTER"},
    {"DCGM_FI_DEV_XID_ERROR", "DEV_XID_ERRORS"},
    {"DCGM_FI_DEV_PAGE_RETIRED_SBE_TOTAL", "DEV_RETIRED_SBE"},
    {"DCGM_FI_DEV_PAGE_RETIRED_DBE_TOTAL", "DEV_RETIRED_DBE"},
    {"DCGM_FI_DEV_PAGE_RETIRED_PENDING", "DEV_RETIRED_PENDING"},
    {"DCGM_FI_DEV_ROW_REMAP_CORRECTABLE_TOTAL", "DEV_CORRECTABLE_REMAPPED_ROWS"},
    {"DCGM_FI_DEV_ROW_REMAP_UNCORRECTABLE_TOTAL", "DEV_UNCORRECTABLE_REMAPPED_ROWS"},
    {"DCGM_FI_DEV_ROW_REMAP_FAILED", "DEV_ROW_REMAP_FAILURE"},
    {"DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO", "PROF_GR_ENGINE_ACTIVE"},
    {"DCGM_FI_PROF_SM_UTIL_RATIO", "PROF_SM_ACTIVE"},
    {"DCGM_FI_PROF_SM_OCCUPANCY_RATIO", "PROF_SM_OCCUPANCY"},
    {"DCGM_FI_PROF_TENSOR_UTIL_RATIO", "PROF_PIPE_TENSOR_ACTIVE"},
    {"DCGM_FI_PROF_DRAM_UTIL_RATIO", "PROF_DRAM_ACTIVE"},
    {"DCGM_FI_PROF_FP64_UTIL_RATIO", "PROF_PIPE_FP64_ACTIVE"},
    {"DCGM_FI_PROF_FP32_UTIL_RATIO", "PROF_PIPE_FP32_ACTIVE"},
    {"DCGM_FI_PROF_FP16_UTIL_RATIO", "PROF_PIPE_FP16_ACTIVE"},

    // In base units, from DCGM 4.7 on.
    {"DCGM_FI_DEV_SM_CLOCK_HERTZ", "DEV_SM_CLOCK", 1e6},
    {"DCGM_FI_DEV_SM_MAX_CLOCK_HERTZ", "DEV_MAX_SM_CLOCK", 1e6},
    {"DCGM_FI_DEV_MEMORY_CLOCK_HERTZ", "DEV_MEM_CLOCK", 1e6},
    {"DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL", "DEV_TOTAL_ENERGY_CONSUMPTION", 1e-3},
    {"DCGM_FI_DEV_MEMORY_UTIL_RATIO", "DEV_MEM_COPY_UTIL", 0.01},
    {"DCGM_FI_DEV_ENC_UTIL_RATIO", "DEV_ENC_UTIL", 0.01},
    {"DCGM_FI_DEV_DEC_UTIL_RATIO", "DEV_DEC_UTIL", 0.01},
    {"DCGM_FI_DEV_FAN_SPEED_RATIO", "DEV_FAN_SPEED", 0.01},
    {"DCGM_FI_DEV_FB_FREE_BYTES", "DEV_FB_FREE", kMiB},
    {"DCGM_FI_DEV_FB_USED_BYTES", "DEV_FB_USED", kMiB},
    {"DCGM_FI_DEV_FB_RESERVED_BYTES", "DEV_FB_RESERVED", kMiB},
    {"DCGM_FI_DEV_FB_CAPACITY_BYTES", "DEV_FB_TOTAL", kMiB},
    {"DCGM_FI_DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND", "DEV_NVLINK_BANDWIDTH_TOTAL", 1000 * kKiB},
    {"DCGM_FI_DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL", "DEV_POWER_VIOLATION", 1e-9},
    {"DCGM_FI_DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL", "DEV_THERMAL_VIOLATION", 1e-9},
    {"DCGM_FI_DEV_GPU_SYNC_BOOST_THROTTLE_SECONDS_TOTAL", "DEV_SYNC_BOOST_VIOLATION", 1e-9},
    {"DCGM_FI_DEV_GPU_LIMIT_THROTTLE_SECONDS_TOTAL", "DEV_BOARD_LIMIT_VIOLATION", 1e-9},
    {"DCGM_FI_DEV_GPU_LOW_UTIL_THROTTLE_SECONDS_TOTAL", "DEV_LOW_UTIL_VIOLATION", 1e-9},
    {"DCGM_FI_DEV_GPU_RELIABILITY_THROTTLE_SECONDS_TOTAL", "DEV_RELIABILITY_VIOLATION", 1e-9},

    // dcgm-exporter 1.x. Its other names are today's in lower case.
    {"dcgm_memory_clock", "DEV_MEM_CLOCK"},
    {"dcgm_gpu_utilization", "DEV_GPU_UTIL"},
    {"dcgm_mem_copy_utilization", "DEV_MEM_COPY_UTIL"},
    {"dcgm_enc_utilization", "DEV_ENC_UTIL"},
    {"dcgm_dec_utilization", "DEV_DEC_UTIL"},
    {"dcgm_ecc_sbe_volatile_total", "DEV_ECC_SBE_VOL_TOTAL"},
    {"dcgm_ecc_dbe_volatile_total", "DEV_ECC_DBE_VOL_TOTAL"},
    {"dcgm_ecc_sbe_aggregate_total", "DEV_ECC_SBE_AGG_TOTAL"},
    {"dcgm_ecc_dbe_aggregate_total", "DEV_ECC_DBE_AGG_TOTAL"},
    {"dcgm_retired_pages_sbe", "DEV_RETIRED_SBE"},
    {"dcgm_retired_pages_dbe", "DEV_RETIRED_DBE"},
    {"dcgm_retired_pages_pending", "DEV_RETIRED_PENDING"},
    {"dcgm_nvlink_flit_crc_error_count_total", "DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL"},
    {"dcgm_nvlink_data_crc_error_count_total", "DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL"},
});

// DCGM's other fields, as patterns after the prefix. They come from DCGM's own modules or from other
// devices, or are settings that hardly anyone exports.
constexpr std::string_view kUnread = R"(
  PROCESS_NAME CUDA_DRIVER_VERSION SYNC_BOOST GPU_TOPOLOGY_* SYSTEM_* IMEX_* BIND_UNBIND_EVENT
  DEV_COUNT DEV_NVML_INDEX DEV_PCI_COMBINED_ID DEV_PCI_SUBSYS_ID DEV_CUDA_* DEV_P2P_* DEV_COMPUTE_MODE
  DEV_PERSISTENCE_MODE DEV_MIG_* DEV_CC_MODE DEV_INFOROM_CONFIG_* DEV_MEM_AFFINITY_? DEV_BAR1_*
  DEV_GPM_SUPPORT DEV_APP_*_CLOCK DEV_MAX_VIDEO_CLOCK DEV_AUTOBOOST DEV_SUPPORTED_* DEV_GPU_TEMP_LIMIT
  DEV_POWER_MGMT_LIMIT_M[IA][NX] DEV_POWER_MGMT_LIMIT_DEF DEV_BOARD_POWER_LIMIT_* DEV_*_POWER_PROFILE_MASK
  DEV_PWR_SMOOTHING_* DEV_FABRIC_* DEV_PCIE_[TR]X_THROUGHPUT DEV_PCIE_COUNT_* DEV_ACCOUNTING_DATA
  DEV_*_CLOCKS_VIOLATION DEV_CLOCKS_EVENT_REASON_* DEV_FB_USED_PERCENT DEV_FB_USED_RATIO DEV_C2C_*
  DEV_ECC_[SD]BE_???_L[12] DEV_ECC_[SD]BE_???_??? DEV_THRESHOLD_SRM DEV_BANKS_REMAP_ROWS_AVAIL_*
  DEV_MEMORY_UNREPAIRABLE_FLAG DEV_GET_GPU_RECOVERY_ACTION DEV_GPU_RECOVERY_ACTION DEV_DIAG_*
  DEV_NVLINK_*_L[0-9]* DEV_NVLINK_[TR]X_* DEV_NVLINK_COUNT_* DEV_NVLINK_ERROR_* DEV_NVLINK_ECC_*
  DEV_NVLINK_PPCNT_* DEV_NVLINK_GET_STATE DEV_GPU_NVLINK_ERRORS DEV_NVSWITCH_* DEV_CONNECTX_* DEV_CPU_*
  DEV_SYSIO_* DEV_MODULE_* DEV_PLATFORM_* DEV_VIRTUAL_MODE DEV_CREATABLE_VGPU_TYPE_IDS DEV_VGPU_*
  DEV_ENC_STATS DEV_FBC_* DEV_MEM_COPY_UTIL_SAMPLES DEV_GPU_UTIL_SAMPLES DEV_GRAPHICS_PIDS DEV_COMPUTE_PIDS
  PROF_C2C_* PROF_HOSTMEM_* PROF_PEERMEM_* PROF_*_UTIL_RATIO PROF_*_TOTAL PROF_*_PER_LINK
)";

bool IsUnread(std::string_view name) {
  if (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string_view::npos) return false;
  if (name.starts_with("DCGM_EXP_")) return true;  // What dcgm-exporter works out itself.
  if (!ConsumePrefix(name, kPrefix)) return false;
  for (std::string_view patterns = Trim(kUnread); !patterns.empty();) {
    if (fnmatch(std::string(TakeWord(patterns)).c_str(), std::string(name).c_str(), 0) == 0) return true;
  }
  return false;
}

// "dcgm_sm_clock" and "dcgm_fi_prof_sm_active" as they are written today.
std::string TodaysName(std::string_view name) {
  if (name != ToLower(name) || !name.starts_with("dcgm_")) return std::string(name);
  return name.starts_with("dcgm_fi_prof_") ? ToUpper(name) : "DCGM_FI_DEV_" + ToUpper(name.substr(5));
}

}  // namespace

std::optional<NamedField> ResolveFieldName(std::string_view name) {
  if (const auto* alias = std::ranges::find(kAliases, name, &Alias::name); alias != kAliases.end()) {
    return NamedField{FindGpuField(fmt::format("{}{}", kPrefix, alias->field)), alias->scale};
  }
  const std::string today = TodaysName(name);
  if (const GpuField* field = FindGpuField(today)) return NamedField{field};
  return IsUnread(today) ? std::optional(NamedField()) : std::nullopt;
}

std::string_view NearestFieldName(std::string_view name) {
  std::vector<std::string_view> names;
  for (const GpuField& field : GpuFields()) names.push_back(field.name);
  for (const Alias& alias : kAliases) {
    if (alias.name.starts_with(kPrefix)) names.push_back(alias.name);
  }
  return Nearest(ToUpper(name.starts_with("dcgm_fi_") ? name : TodaysName(name)), names);
}

}  // namespace fleetlens
