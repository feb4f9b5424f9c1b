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
  std::string key;  // See names.h.
  std::string path;
};

// Finds the cgroups of one node's jobs. It looks in the usual places each time, so that a node's first job
// is seen at once. Below a renamed slice or a container's prefix it takes a search, which is bounded, and
// is repeated only now and then, until it succeeds. Not thread-safe.
class JobFinder {
 public:
  JobFinder(std::string cgroupfs, std::string_view node);

  // kNotFound if Slurm has made no cgroup for this node. Any other error leaves open which jobs there are.
  Result<std::vector<JobFolder>> Find(Time now);

 private:
  struct Tree {
    Hierarchy hierarchy{};
    CgroupVersion version{};
    std::vector<std::string> mounts;      // Where it may be. The first that exists counts.
    std::vector<std::string> root_names;  // See SlurmRootNames.
    std::vector<std::string> roots;       // Paths of Slurm's folders, as last found.
    Cooldown search;

    // False if the tree is not mounted.
    bool UpdateRoots(Time now);
  };

  std::string cgroupfs_;
  std::vector<Tree> trees_;
};

}  // namespace fleetlens
