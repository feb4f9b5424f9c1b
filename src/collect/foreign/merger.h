#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "base/result.h"
#include "prom/metric_set.h"

namespace fleetlens {

// Passes other programs' metrics on into one collection, doubling nothing: a metric that we measure
// ourselves is left out whole, since its labels would differ, and of equal series the first stays.
class Merger {
 public:
  explicit Merger(MetricSet& out) : out_(out) {}

  // Takes all of a text in Prometheus's format, or nothing if it is garbled or clashes with what is there.
  Status Merge(std::string_view text);

 private:
  bool IsOurs(std::string_view name) const;
  bool Clashes(const MetricSet::Family& family) const;
  bool NoteIfNew(const MetricSet& metrics, const MetricSet::Family& family, const MetricSet::Sample& sample);

  MetricSet& out_;
  std::unordered_set<std::string> families_;  // Whose series in out_ are all in series_.
  std::unordered_set<std::string> series_;
  std::vector<Label> labels_;
};

}  // namespace fleetlens
