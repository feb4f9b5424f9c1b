#include "collect/jobs/job_finder.h"

#include <algorithm>
#include <functional>

#include "base/file.h"
#include "collect/jobs/pod_names.h"

namespace fleetlens {
namespace {

using enum CgroupVersion;

constexpr Duration kSearchPeriod = 30s;
constexpr int kDeepestSearch = 8;  // A slurmd in a Kubernetes pod has its scope at depth 6.
constexpr int kMostSearchedFolders = 4096;

// The folders with a `wanted` name at the least depth that has any.
std::vector<std::string> SearchRoots(const std::string& mount, CgroupVersion version,
                                     const std::function<bool(std::string_view)>& wanted) {
  std::vector<std::string> roots;
  std::vector<std::string> level = {mount};
  int budget = kMostSearchedFolders;
  for (int depth = 0; depth < kDeepestSearch && roots.empty(); ++depth) {
    for (const std::string& parent : std::exchange(level, {})) {
      for (const auto& name : ListFolder(parent, Entries::kFolders).value_or(std::vector<std::string>())) {
        if (wanted(name)) {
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

Status ListPods(Hierarchy hierarchy, const std::string& path, std::vector<JobFolder>& pods) {
  const auto names = ListFolder(path, Entries::kFolders);
  if (!names && names.error().code == ErrorCode::kNotFound) return {};
  RETURN_IF_ERROR(names);
  for (const std::string& name : *names) {
    if (auto uid = PodOfFolder(name)) {
      pods.push_back({hierarchy, *std::move(uid), JoinPath(path, name)});
    } else if (IsQosFolder(name)) {
      RETURN_IF_ERROR(ListPods(hierarchy, JoinPath(path, name), pods));
    }
  }
  return {};
}

}  // namespace

JobFinder::JobFinder(std::string cgroupfs, std::string_view node, std::string kubelet_socket)
    : cgroupfs_(std::move(cgroupfs)), kubelet_socket_(std::move(kubelet_socket)) {
  const auto at = [&](std::string_view name) { return JoinPath(cgroupfs_, name); };
  trees_ = {
      {Hierarchy::kCpuV1, kV1, {at("cpuacct"), at("cpu,cpuacct"), at("cpuacct,cpu")}},
      {Hierarchy::kMemoryV1, kV1, {at("memory")}},
      {Hierarchy::kUnified, kV2, {cgroupfs_}},
  };
  for (Tree& tree : trees_) tree.root_names = SlurmRootNames(tree.version, node);
}

void JobFinder::Tree::UpdateRoots(const std::string& mount, Time now) {
  std::erase_if(roots, [](const std::string& root) { return !PathExists(root); });
  for (const std::string& name : root_names) {
    std::string usual = JoinPath(version == kV1 ? mount : JoinPath(mount, "system.slice"), name);
    if (std::ranges::count(roots, usual) == 0 && PathExists(usual)) roots.push_back(std::move(usual));
  }
  const auto is_ours = [&](std::string_view name) { return std::ranges::count(root_names, name) > 0; };
  if (roots.empty() && search.Renew(now, kSearchPeriod)) roots = SearchRoots(mount, version, is_ours);
}

void JobFinder::Tree::UpdatePodRoots(const std::string& mount, const std::string& kubelet_socket, Time now) {
  if (!pod_search.Renew(now, kSearchPeriod)) return;
  std::erase_if(pod_roots, [](const std::string& root) { return !PathExists(root); });
  for (const std::string_view name : kUsualPodRoots) {
    std::string usual = JoinPath(mount, name);
    if (std::ranges::count(pod_roots, usual) == 0 && PathExists(usual)) pod_roots.push_back(std::move(usual));
  }
  if (pod_roots.empty() && PathExists(kubelet_socket)) pod_roots = SearchRoots(mount, version, IsPodRoot);
}

Result<std::vector<JobFolder>> JobFinder::Find(Time now) {
  std::vector<JobFolder> jobs;
  bool mounted = false;
  bool has_root = false;
  for (Tree& tree : trees_) {
    if (tree.version == kV2 && mounted) break;  // Neither Slurm nor a kubelet mixes the versions.
    const auto mount = std::ranges::find_if(tree.mounts, PathExists);
    if (mount == tree.mounts.end()) continue;
    mounted = true;
    tree.UpdateRoots(*mount, now);
    tree.UpdatePodRoots(*mount, kubelet_socket_, now);
    has_root |= !tree.roots.empty() || !tree.pod_roots.empty();
    for (const std::string& root : tree.pod_roots) RETURN_IF_ERROR(ListPods(tree.hierarchy, root, jobs));
    for (const std::string& root : tree.roots) RETURN_IF_ERROR(ListJobs(tree.hierarchy, root, jobs));
  }
  if (!has_root)
    return Fail(ErrorCode::kNotFound, "Slurm has no cgroup for this node below {} yet, nor has a kubelet",
                cgroupfs_);
  return jobs;
}

}  // namespace fleetlens
