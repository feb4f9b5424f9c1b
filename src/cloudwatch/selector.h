#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "aws/put_metrics.h"
#include "cloudwatch/choice.h"
#include "prom/metric_set.h"

namespace fleetlens::cloudwatch {

// One CloudWatch metric in one collection.
struct Reading {
  std::string key;  // Of `metric`.
  aws::CustomMetric metric;
  size_t choice = 0;            // The index of the one that gave it.
  Combine combine{};            // Never kByType.
  int series = 0;               // How many were combined.
  std::optional<double> value;  // Absent if they have none yet, like a counter that is read the first time.
};

// Turns series into the metrics that were chosen. A counter becomes its rate per second. A dimension whose
// label a series lacks is left out; `instance_id` and `instance_type` come from fleetlens_node_info then.
// Where two choices would give the same metric, the first does. Not thread-safe.
class Selector {
 public:
  explicit Selector(std::vector<Choice> choices) : choices_(std::move(choices)) {}

  // In the order of the choices. `common` are the labels of every series.
  std::vector<Reading> Read(const MetricSet& metrics, std::span<const Label> common, Time time);

 private:
  class Pass;
  struct Count {
    double value = 0;
    Time time;
  };
  using Counts = std::unordered_map<std::string, Count>;  // By series.

  std::vector<Choice> choices_;
  Counts counts_;  // Of the last collection alone, so that series which have gone cost nothing.
};

}  // namespace fleetlens::cloudwatch
