// How Slurm names its cgroups and its step daemons.
//
//   v1  CONTROLLER/slurm/uid_U/job_J/step_S/...           or slurm_NODE in place of slurm
//   v2  system.slice/slurmstepd.scope/job_J/step_S/...    or NODE_slurmstepd.scope; since 26.05, a SLUID
//                                                         in place of job_J
//
// A job's *key* is what its folder tells of it: the job id, or else the SLUID.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fleetlens {

enum class CgroupVersion : uint8_t { kV1, kV2 };

// The names that the folder of `node`'s jobs can have.
std::vector<std::string> SlurmRootNames(CgroupVersion version, std::string_view node);

// Whether a folder of this name holds the jobs of some node.
bool IsSlurmRoot(CgroupVersion version, std::string_view folder);

bool IsSluid(std::string_view text);
bool IsUserFolder(std::string_view folder);

// Nothing if the folder is no job's.
std::optional<std::string_view> JobKeyOfFolder(std::string_view folder);

// From the content of /proc/PID/cgroup. Nothing unless the process belongs to a job on `node`.
std::optional<std::string_view> JobKeyOfProcess(std::string_view cgroups, std::string_view node);

// The 12 of "slurmstepd: [12.batch]".
std::optional<std::string_view> JobIdOfStepTitle(std::string_view title);

}  // namespace fleetlens
