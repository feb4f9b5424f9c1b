#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "collect/collector.h"
#include "collect/jobs/job_cgroup.h"
#include "collect/jobs/job_finder.h"
#include "collect/kernel_file.h"

namespace fleetlens {

// What each Slurm job and each pod on this node uses, from its cgroups. Not thread-safe.
//
// A job's `job_id` label is its id, or its SLUID if only that was known when the label was first given out.
// It never changes afterwards. A pod's is its UID.
class JobCollector final : public Collector {
 public:
  static constexpr size_t kMostEnded = 4096;

  // `buffer` must outlive it. For `kubelet_socket`, see JobFinder.
  JobCollector(const Roots& roots, std::string node, ReadBuffer& buffer, std::string kubelet_socket = "");

  Status Collect(Time now, MetricSet& out) override;

  // See CollectorSet::WatchJobs and TakeEndedJobs. Of more than kMostEnded readings, the oldest are dropped.
  void Watch(Time now);
  void TakeEnded(const std::function<void(Time read_at, MetricSet&)>& receive);

  // The `job_id` label of a process. Nothing if it is gone, or in no job of this node and no pod.
  std::optional<std::string> JobOfProcess(uint32_t pid, Time now);

 private:
  // The hierarchies of v1 are followed apart, since Slurm makes and removes a job's folders one by one.
  using Key = std::pair<Hierarchy, std::string>;

  struct Tracked {
    JobCgroup cgroup;
    std::string job_id;
    bool job_id_fixed = false;
    JobReading last;  // The last that was not empty.

    const std::string& GiveOutJobId() {
      job_id_fixed = true;
      return job_id;
    }
  };

  struct Ended {
    std::string job_id;
    JobReading reading;
  };

  Status Discover(Time now);
  void ResolveSluids();
  void RetireEnded();
  Status ReadAll(Time now, bool recount_kills, MetricSet* out);
  bool NodeMayHaveKilled();

  std::string procfs_;
  std::string node_;
  ReadBuffer& buffer_;
  JobFinder finder_;
  std::map<Key, Tracked> tracked_;
  std::deque<Ended> ended_;
  uint64_t dropped_ = 0;
  KernelFile vmstat_;
  std::optional<uint64_t> node_kills_;
};

}  // namespace fleetlens
