// Whether jobs get cgroups that tell their CPU time and memory: the kernel's part, and Slurm's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collect/collect_options.h"
#include "setup/doctor/diagnosis.h"
#include "setup/doctor/slurm_files.h"

namespace fleetlens::doctor {

constexpr Topic kCgroups{"cgroups"};
constexpr Topic kSlurmPlugins{"slurm_plugins"};

enum class Layout : uint8_t { kNone, kV1, kV2 };

struct CgroupMounts {
  std::string path;
  Layout layout = Layout::kNone;  // A hybrid counts as v1, as it does for Slurm.
  bool cpu = false;
  bool memory = false;
};

struct CgroupFacts {
  CgroupMounts mounts;
  std::string node;
  Status reading;  // Of the agent's collector. kNotFound before the node has had a job.
  int64_t with_cpu = 0;
  int64_t with_memory = 0;
  std::vector<std::string> slurm_folders;  // Of any node, in the usual places.
};

CgroupMounts GatherMounts(const std::string& cgroupfs);
CgroupFacts GatherCgroups(const CollectOptions& options);
Diagnosis JudgeCgroups(const CgroupFacts& facts);

// `mounts` are a compute node's. Elsewhere they say nothing of where jobs run, and are left out.
Diagnosis JudgeSlurmPlugins(const SlurmFiles& files, const std::optional<CgroupMounts>& mounts);

}  // namespace fleetlens::doctor
