#include "collect/jobs/job_finder.h"

#include <algorithm>
#include <span>

#include "base/file.h"

namespace fleetlens {
namespace {

using enum CgroupVersion;

constexpr Duration kSearchPeriod = 30s;
constexpr int kDeepestSearch = 8;  // A slurmd in a Kubernetes pod has its scope at depth 6.
constexpr int kMostSearchedFolders = 4096;

// The folders with one of `names` at the least depth that has any.
std::vector<std::string> SearchRoots(const std::string& mount, CgroupVersion version,
                                     std::span<const std::string> names) {
  std::vector<std::string> roots;
  std::vector<std::string> level = {mount};
  int budget = kMostSearchedFolders;
  for (int depth = 0; depth < kDeepestSearch && roots.empty(); ++depth) {
    for (const std::string& parent : std::exchange(level, {})) {
      for (const auto& name : ListFolder(parent, Entries::kFolders).value_or(std::vector<std::string>())) {
        if (std::ranges::count(names, name) > 0) {
          roots.push_back(JoinPath(parent, name));
        } else if (!IsSlurmRoot(version, name) && --budget > 0) {
          level.push_back(JoinPath(parent, name));
        }
      }
    }
  }
  return roots;
}

Status ListJobs(Hierarchy hierarchy, const std::string& path, std::vector<JobFolder>& jobs) {
  const auto names = ListFolder(path, Entries::kFolders);
  if (!names && names.error().code == ErrorCode::kNotFound) return {};  // Slurm has just removed it.
  RETURN_IF_ERROR(names);
  for (const std::string& name : *names) {
    if (const auto key = JobKeyOfFolder(name)) {
      jobs.push_back({hierarchy, std::string(*key), JoinPath(path, name)});
    } else if (IsUserFolder(name)) {
      RETURN_IF_ERROR(ListJobs(hierarchy, JoinPath(path, name), jobs));
    }
  }
  return {};
}

}  // namespace

JobFinder::JobFinder(std::string cgroupfs, std::string_view node) : cgroupfs_(std::move(cgroupfs)) {
  const auto at = [&](std::string_view name) { return JoinPath(cgroupfs_, name); };
  trees_ = {
      {Hierarchy::kCpuV1, kV1, {at("cpuacct"), at("cpu,cpuacct"), at("cpuacct,cpu")}},
      {Hierarchy::kMemoryV1, kV1, {at("memory")}},
      {Hierarchy::kUnified, kV2, {cgroupfs_}},
  };
  for (Tree& tree : trees_) tree.root_names = SlurmRootNames(tree.version, node);
}

bool JobFinder::Tree::UpdateRoots(Time now) {
  std::erase_if(roots, [](const std::string& root) { return !PathExists(root); });
  const auto mount = std::ranges::find_if(mounts, PathExists);
  if (mount == mounts.end()) return false;

  for (const std::string& name : root_names) {
    std::string usual = JoinPath(version == kV1 ? *mount : JoinPath(*mount, "system.slice"), name);
    if (std::ranges::count(roots, usual) == 0 && PathExists(usual)) roots.push_back(std::move(usual));
  }
  if (roots.empty() && search.Renew(now, kSearchPeriod)) roots = SearchRoots(*mount, version, root_names);
  return true;
}

Result<std::vector<JobFolder>> JobFinder::Find(Time now) {
  std::vector<JobFolder> jobs;
  bool mounted = false;
  bool has_root = false;
  for (Tree& tree : trees_) {
    if (tree.version == kV2 && mounted) break;  // Slurm never mixes the versions.
    mounted |= tree.UpdateRoots(now);
    has_root |= !tree.roots.empty();
    for (const std::string& root : tree.roots) RETURN_IF_ERROR(ListJobs(tree.hierarchy, root, jobs));
  }
  if (!has_root)
    return Fail(ErrorCode::kNotFound, "Slurm has no cgroup for this node below {} yet", cgroupfs_);
  return jobs;
}

}  // namespace fleetlens
