#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/subprocess.h"
#include "collect/collector.h"

namespace fleetlens {

struct CollectOptions {
  Roots roots;
  std::string node;        // This node's name in Slurm.
  std::string slurm_conf;  // Empty to look in the usual places.
  Command nvml_helper;     // Starts a process that calls RunNvmlHelper. Without arguments, no GPU is read.
};

// Every collector of a node. Not thread-safe.
class CollectorSet {
 public:
  explicit CollectorSet(const CollectOptions& options);
  ~CollectorSet();

  // A fresh reading of everything, with each collector's success and duration.
  void Collect(Time now, MetricSet& out);

  // Call about once a second. A job's memory peaks between collections, and its cgroup goes when it ends.
  void WatchJobs(Time now);

  // Hands over, once, the last reading of each job that has ended, unless Collect has given that reading.
  void TakeEndedJobs(const std::function<void(Time read_at, const MetricSet&)>& receive);
};

}  // namespace fleetlens
