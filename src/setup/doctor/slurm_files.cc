#include "setup/doctor/slurm_files.h"

#include <algorithm>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "slurm/conf_file.h"

namespace fleetlens::doctor {
namespace {

bool ListsAny(std::string_view hostlist, std::span<const std::string> names) {
  return std::ranges::any_of(
      ExpandHostlist(hostlist).value_or(std::vector<std::string>()), [&](const std::string& host) {
        return std::ranges::count(names, host) > 0 || std::ranges::count(names, Cut(host, ".").first) > 0;
      });
}

void TakeLowered(const slurm::ConfLine& line, std::string_view key, std::string& value) {
  if (!line[key].empty()) value = ToLower(line[key]);
}

}  // namespace

Result<SlurmFiles> ReadSlurmFiles(const std::string& conf_path, std::span<const std::string> names) {
  ASSIGN_OR_RETURN(const auto lines, slurm::ReadConfLines(conf_path));
  SlurmFiles files{.path = conf_path};
  for (const slurm::ConfLine& line : lines) {
    TakeLowered(line, "jobacctgathertype", files.gather_plugin);
    TakeLowered(line, "proctracktype", files.tracking_plugin);
    TakeLowered(line, "taskplugin", files.task_plugins);
    if (!line["slurmuser"].empty()) files.slurm_user = line["slurmuser"];
    files.lists_this_node |= ListsAny(line["nodename"], names) || ListsAny(line["nodehostname"], names);
  }
  const auto cgroup_lines = slurm::ReadConfLines(JoinPath(ParentPath(conf_path), "cgroup.conf"));
  if (!cgroup_lines && cgroup_lines.error().code == ErrorCode::kNotFound) return files;
  RETURN_IF_ERROR(cgroup_lines);
  for (const slurm::ConfLine& line : *cgroup_lines) TakeLowered(line, "cgroupplugin", files.cgroup_plugin);
  return files;
}

}  // namespace fleetlens::doctor
