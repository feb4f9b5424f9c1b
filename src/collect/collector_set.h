#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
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

class JobCollector;
class ReadBuffer;

// Every collector of a node. The process must ignore SIGPIPE. Not thread-safe.
class CollectorSet {
 public:
  explicit CollectorSet(const CollectOptions& options);
  ~CollectorSet();

  // A fresh reading of everything, with each collector's success and duration. A collector that fails costs
  // only its own series. A GPU that hangs delays one collection by a few seconds.
  void Collect(Time now, MetricSet& out);

  // Call about once a second. A job's memory peaks between collections, and its cgroup goes when it ends.
  void WatchJobs(Time now);

  // Hands over, once, the last reading of each job that Collect or WatchJobs has found to have ended, oldest
  // first. Collect may have given that same reading already. Push these before the latest collection, which
  // can hold a requeued job's next run. If nobody takes them, only the latest few thousand are kept.
  void TakeEndedJobs(const std::function<void(Time read_at, const MetricSet&)>& receive);

 private:
  struct Entry;

  void Add(std::string_view name, std::unique_ptr<Collector> collector);

  std::unique_ptr<ReadBuffer> buffer_;
  std::vector<Entry> entries_;
  JobCollector* jobs_ = nullptr;  // One of the entries.
};

}  // namespace fleetlens
