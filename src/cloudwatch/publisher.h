#pragma once

#include <memory>
#include <span>

#include "base/result.h"
#include "base/time.h"
#include "cloudwatch/options.h"
#include "prom/metric_set.h"
#include "prom/output_status.h"

namespace fleetlens::cloudwatch {

// Sends the chosen metrics to CloudWatch, from a thread of its own. Thread-safe.
class Publisher {
 public:
  // Contacts nothing. The options must be enabled.
  static Result<std::unique_ptr<Publisher>> Start(Options options);

  // Gives CloudWatch a few seconds to take what is left, the unfinished period included.
  ~Publisher();

  // Takes one collection, and never waits for AWS. `labels` are those of every series, like `node`.
  void Offer(const MetricSet& metrics, std::span<const Label> labels, Time time);

  void AddOwnMetrics(MetricSet& out) const;
  OutputStatus status() const;

 private:
  class Running;

  explicit Publisher(std::unique_ptr<Running> running);

  std::unique_ptr<Running> running_;
};

}  // namespace fleetlens::cloudwatch
