// What doctor needs of slurm.conf and cgroup.conf. Reading them makes no RPC.
#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace fleetlens::doctor {

// Plugins are in lower case. What the files leave out has Slurm's default.
struct SlurmFiles {
  std::string path;
  std::string gather_plugin;
  std::string tracking_plugin = "proctrack/cgroup";
  std::string task_plugins;
  std::string cgroup_plugin;
  std::string slurm_user = "root";
  bool lists_this_node = false;
};

// `names` are those that this machine goes by.
Result<SlurmFiles> ReadSlurmFiles(const std::string& conf_path, std::span<const std::string> names);

}  // namespace fleetlens::doctor
