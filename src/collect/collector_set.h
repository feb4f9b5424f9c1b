#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "collect/collect_options.h"
#include "kube/pod_resources.h"

namespace fleetlens {

class JobCollector;
class ReadBuffer;

// Every collector of a node. The process must ignore SIGPIPE. Not thread-safe.
class CollectorSet {
 public:
  // kInvalid for an unknown collector, or a file of settings that cannot be used.
  static Result<std::unique_ptr<CollectorSet>> Create(const CollectOptions& options);

  ~CollectorSet();

  // A fresh reading of everything, with each collector's success and duration. A collector that fails costs
  // only its own series. A GPU that hangs delays one collection by a few seconds.
  void Collect(Time now, MetricSet& out);

  // Call about once a second. A job's memory peaks between collections, and its cgroup goes when it ends.
  void WatchJobs(Time now);
  bool watches_jobs() const { return watch_jobs_; }  // If not, that call is not worth waking up for.

  // Hands over, once, the last reading of each job that Collect or WatchJobs has found to have ended, oldest
  // first. Collect may have given that same reading already. Push these before the latest collection, which
  // can hold a requeued job's next run. If nobody takes them, only the latest few thousand are kept.
  void TakeEndedJobs(const std::function<void(Time read_at, MetricSet&)>& receive);

 private:
  struct Entry;

  explicit CollectorSet(const CollectOptions& options);

  std::unique_ptr<ReadBuffer> buffer_;
  std::unique_ptr<JobCollector> jobs_;
  kube::DeviceGrants grants_;
  bool watch_jobs_ = false;
  std::vector<Entry> entries_;
};

}  // namespace fleetlens
