#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_set>

#include "base/result.h"
#include "prom/metric_set.h"

namespace fleetlens {

// Passes other programs' metrics on into one collection, doubling nothing: a metric that the collection
// had before is left out whole, since its labels would differ, and of equal series the first stays.
class Merger {
 public:
  explicit Merger(MetricSet& out) : out_(out) {}

  // Takes all of a text in Prometheus's format, or if it is garbled, nothing.
  Status Merge(std::string_view text);

 private:
  MetricSet& out_;
  std::map<std::string, MetricType, std::less<>> merged_;
  std::unordered_set<std::string> series_;
};

}  // namespace fleetlens
