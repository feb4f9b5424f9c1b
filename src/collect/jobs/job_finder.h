#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "collect/cooldown.h"
#include "collect/jobs/names.h"

namespace fleetlens {

// A tree of cgroups. On v1 a job has a folder in each, or in either alone, as Slurm is set up.
enum class Hierarchy : uint8_t { kCpuV1, kMemoryV1, kUnified };

struct JobFolder {
  Hierarchy hierarchy{};
  std::string key;  // See names.h. For a pod, its UID.
  std::string path;
};

// Finds the cgroups of one node's jobs. It looks in the usual places each time, so that a node's first job
// is seen at once. Below a renamed slice or a container's prefix it takes a search, which is bounded, and
// is repeated only now and then, until it succeeds.
//
// Pods count as jobs. Most nodes have none, so the kubelet's folder is looked for only now and then, and
// searched for only while `kubelet_socket` exists. Not thread-safe.
class JobFinder {
 public:
  JobFinder(std::string cgroupfs, std::string_view node, std::string kubelet_socket = "");

  // kNotFound if neither Slurm nor a kubelet has made a cgroup for this node. Any other error leaves open
  // which jobs there are.
  Result<std::vector<JobFolder>> Find(Time now);

 private:
  struct Tree {
    Hierarchy hierarchy{};
    CgroupVersion version{};
    std::vector<std::string> mounts;      // Where it may be. The first that exists counts.
    std::vector<std::string> root_names;  // See SlurmRootNames.
    std::vector<std::string> roots;       // Paths of Slurm's folders, as last found.
    Cooldown search;
    std::vector<std::string> pod_roots;  // Paths of the kubelet's folders, as last found.
    Cooldown pod_search;

    void UpdateRoots(const std::string& mount, Time now);
    void UpdatePodRoots(const std::string& mount, const std::string& kubelet_socket, Time now);
  };

  std::string cgroupfs_;
  std::string kubelet_socket_;
  std::vector<Tree> trees_;
};

}  // namespace fleetlens
