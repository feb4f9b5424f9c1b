// Where the server sends the samples that it receives, and its own metrics.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cloudwatch/publisher.h"
#include "prom/output_status.h"
#include "prom/pushers.h"
#include "prom/stale_tracker.h"

namespace fleetlens {

struct OutputOptions {
  std::vector<PushTarget> remote_write;
  cloudwatch::Options cloudwatch;
  DiskQueue::Limits queue;
  NameValuePairs labels;  // For the server's own series, beside or in place of cluster, instance and job.
  bool first_is_store = false;  // The first target stands in for the store, so its queue drops nothing.
};

// Thread-safe.
class Outputs {
 public:
  static Result<std::unique_ptr<Outputs>> Open(const OutputOptions& options, const std::string& data_folder);

  // Ends the server's own series, and gives the targets a few seconds. What they do not take is saved.
  ~Outputs();

  bool forwards() const { return !pushers_.empty(); }

  // Whether Publish has anywhere to send to.
  bool publishes() const { return forwards() || cloudwatch_ != nullptr; }

  // Queues the body of a remote write request for every target, on disk, and waits for none of them. A full
  // queue drops its oldest. But if this is the `only_copy`, the first target's fails instead, and then no
  // target gets it: success means that it survives the death of the process.
  Status Forward(std::string_view body, bool only_copy);

  // Sends the server's own metrics.
  void Publish(MetricSet& metrics, std::string_view cluster, Time now);

  // Makes what is queued survive a loss of power.
  Status Sync();

  void AddOwnMetrics(MetricSet& out) const;
  std::vector<OutputStatus> status() const;

 private:
  explicit Outputs(const OutputOptions& options);
  void PushOwn(std::string_view body);

  const NameValuePairs labels_;
  const bool first_is_store_;
  const std::string host_;
  Pushers pushers_;
  std::unique_ptr<cloudwatch::Publisher> cloudwatch_;

  std::mutex mutex_;  // Guards all below.
  StaleTracker own_series_;
  Time last_published_;
};

}  // namespace fleetlens
