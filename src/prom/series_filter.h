#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "prom/metric_set.h"

namespace fleetlens {

// A pattern for series: a regular expression for the whole name, label matchers as in PromQL, or both.
//
//   node_cpu_.*     DCGM_FI_PROF_.*{gpu!="0"}     {device=~"veth.*"}
class SeriesPattern {
 public:
  static Result<SeriesPattern> Parse(std::string_view text);

  bool MatchesName(std::string_view name) const;
  bool MatchesLabels(std::span<const Label> labels) const;

 private:
  struct Matchers;
  std::shared_ptr<const Matchers> matchers_;
};

// A series passes if it matches a pattern of `allow`, or that is empty, and none of `deny`.
struct SeriesFilter {
  std::vector<SeriesPattern> allow;
  std::vector<SeriesPattern> deny;

  // Removes the series that do not pass.
  void Apply(MetricSet& metrics) const;
};

}  // namespace fleetlens
