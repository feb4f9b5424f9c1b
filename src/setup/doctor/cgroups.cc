#include "setup/doctor/cgroups.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "collect/jobs/job_collector.h"

namespace fleetlens::doctor {
namespace {

std::string_view VersionOf(Layout layout) { return layout == Layout::kV1 ? "v1" : "v2"; }

std::vector<std::string> FindSlurmFolders(const CgroupMounts& mounts) {
  const bool v1 = mounts.layout == Layout::kV1;
  auto names = ListFolder(JoinPath(mounts.path, v1 ? "memory" : "system.slice"), Entries::kFolders)
                   .value_or(std::vector<std::string>());
  std::erase_if(names, [&](const std::string& name) {
    return !IsSlurmRoot(v1 ? CgroupVersion::kV1 : CgroupVersion::kV2, name);
  });
  return names;
}

std::optional<Diagnosis> JudgeMounts(const CgroupMounts& mounts) {
  if (mounts.layout == Layout::kNone) {
    return kCgroups.Failing("No cgroups are mounted at " + mounts.path,
                            "Give the agent their place with --cgroupfs. In a container, mount the host's "
                            "/sys/fs/cgroup");
  }
  if (mounts.cpu && mounts.memory) return std::nullopt;
  const std::string_view missing = mounts.memory ? "cpuacct" : "memory";
  return kCgroups.Failing(
      fmt::format("cgroup {} at {} has no {} controller", VersionOf(mounts.layout), mounts.path, missing),
      fmt::format("Take any cgroup_disable={} off the kernel's command line, and reboot; on v1, mount it",
                  missing));
}

std::optional<Diagnosis> JudgeCgroupConf(const SlurmFiles& files, const CgroupMounts& mounts) {
  if (mounts.layout == Layout::kNone) return std::nullopt;
  const std::string_view version = VersionOf(mounts.layout);
  if (files.cgroup_plugin.starts_with("cgroup/") && !files.cgroup_plugin.ends_with(version)) {
    return kSlurmPlugins.Failing(fmt::format("cgroup.conf has CgroupPlugin={}, and this node has cgroup {}",
                                             files.cgroup_plugin, version),
                                 "Set CgroupPlugin=autodetect in cgroup.conf, and restart slurmd");
  }
  return std::nullopt;
}

}  // namespace

CgroupMounts GatherMounts(const std::string& cgroupfs) {
  const auto has = [&](std::string_view name) { return PathExists(JoinPath(cgroupfs, name)); };
  if (const auto controllers = ReadFile(JoinPath(cgroupfs, "cgroup.controllers"))) {
    // CPU time is counted on v2 whether or not the cpu controller is on.
    return {cgroupfs, Layout::kV2, true, std::ranges::count(Split(Trim(*controllers), " "), "memory") > 0};
  }
  const bool cpu = has("cpuacct") || has("cpu,cpuacct") || has("cpuacct,cpu");
  const bool memory = has("memory");
  return {cgroupfs, cpu || memory ? Layout::kV1 : Layout::kNone, cpu, memory};
}

CgroupFacts GatherCgroups(const CollectOptions& options) {
  CgroupFacts facts{.mounts = GatherMounts(options.roots.cgroupfs), .node = options.node};
  facts.slurm_folders = FindSlurmFolders(facts.mounts);
  ReadBuffer buffer;
  MetricSet metrics;
  facts.reading =
      JobCollector(options.roots, options.node, buffer, options.kubelet.socket).Collect(Now(), metrics);
  if (const auto* cpu = metrics.Find("fleetlens_job_cpu_seconds_total"))
    facts.with_cpu = std::ssize(cpu->samples);
  if (const auto* memory = metrics.Find("fleetlens_job_memory_bytes"))
    facts.with_memory = std::ssize(memory->samples);
  return facts;
}

Diagnosis JudgeCgroups(const CgroupFacts& facts) {
  if (auto broken = JudgeMounts(facts.mounts)) return *std::move(broken);
  const std::string layout =
      fmt::format("cgroup {} at {}", VersionOf(facts.mounts.layout), facts.mounts.path);
  if (facts.reading) {
    if (facts.with_cpu == facts.with_memory)
      return kCgroups.Ok(fmt::format("{}, with {} read now", layout, Counted(facts.with_cpu, "job")));
    return kCgroups.Warning(fmt::format("{} gives the CPU time of {} and the memory of {}", layout,
                                        Counted(facts.with_cpu, "job"), facts.with_memory),
                            "Run it again, in case a job was starting or ending. If it lasts, set "
                            "JobAcctGatherType=jobacct_gather/cgroup in slurm.conf");
  }
  const Error& error = facts.reading.error();
  if (error.code == ErrorCode::kDenied)
    return kCgroups.Unchecked("this user may not: " + error.message, "Run it as root");
  if (error.code != ErrorCode::kNotFound) return kCgroups.Failing(error, "Check the agent's --cgroupfs");
  if (facts.slurm_folders.empty())
    return kCgroups.Ok(layout + " has the controllers that are needed, and no job's cgroup yet");
  return kCgroups.Warning(fmt::format("{} has Slurm's {}, and nothing for a node named {}", layout,
                                      Join(facts.slurm_folders, ", "), facts.node),
                          "Give the agent this node's name in Slurm, with --node or 'node:' in its config");
}

Diagnosis JudgeSlurmPlugins(const SlurmFiles& files, const std::optional<CgroupMounts>& mounts) {
  if (files.cgroup_plugin == "disabled") {
    return kSlurmPlugins.Failing("cgroup.conf has CgroupPlugin=disabled, so no job has CPU time or memory",
                                 "Set CgroupPlugin=autodetect in cgroup.conf, and restart each slurmd");
  }
  if (auto broken = mounts ? JudgeCgroupConf(files, *mounts) : std::nullopt) return *std::move(broken);

  const bool gathers = files.gather_plugin.contains("cgroup");
  std::vector<std::string> missing;
  if (!gathers) missing.emplace_back("JobAcctGatherType=jobacct_gather/cgroup");
  if (!files.tracking_plugin.contains("cgroup")) missing.emplace_back("ProctrackType=proctrack/cgroup");
  if (!files.task_plugins.contains("cgroup")) missing.emplace_back("TaskPlugin=task/cgroup");
  if (missing.empty()) return kSlurmPlugins.Ok("Slurm tracks, confines and accounts for jobs with cgroups");

  std::string fix = fmt::format("Set {} in {}, and restart slurmctld and each slurmd while no job runs",
                                Join(missing, " and "), files.path);
  if (missing.size() == 3) {
    return kSlurmPlugins.Failing("Slurm uses no cgroup plugin, so no job has CPU time or memory of its own",
                                 std::move(fix));
  }
  // On v2 a job has one cgroup, whichever plugin makes it. On v1 only this one joins cpuacct.
  if (!gathers && mounts && mounts->layout == Layout::kV1) {
    return kSlurmPlugins.Failing("On cgroup v1, no job has CPU time of its own without jobacct_gather/cgroup",
                                 std::move(fix));
  }
  return kSlurmPlugins.Warning(
      fmt::format("slurm.conf lacks {}, so a part of what jobs use can be missed", Join(missing, " and ")),
      std::move(fix));
}

}  // namespace fleetlens::doctor
