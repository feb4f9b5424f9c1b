// Reads metrics from CloudWatch, with GetMetricData.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "aws/client.h"

namespace fleetlens::aws {

// One statistic of a metric that has one dimension.
struct MetricQuery {
  std::string_view name_space;
  std::string_view metric;
  std::string_view dimension;
  std::string_view dimension_value;
  std::string_view statistic;
};

struct MetricWindow {
  Time from;
  Time to;
  Duration period;

  auto operator<=>(const MetricWindow&) const = default;
};

using MetricPoints = std::map<Time, double>;  // By the start of their period. None is negative.

// One for each query, in as many calls and pages as that takes. A metric that does not exist has no points;
// one that CloudWatch withholds is an error.
Result<std::vector<MetricPoints>> ReadMetricData(Client& client, std::span<const MetricQuery> queries,
                                                 const MetricWindow& window, const std::stop_token& stop);

}  // namespace fleetlens::aws
