// What the collectors' tests share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collect/collector.h"
#include "support/testing.h"

namespace fleetlens {

// Values by series, each written like "name{label=value,other=value}".
using Samples = std::map<std::string, double>;

// A series that is there twice fails the test.
inline Samples SamplesOf(const MetricSet& metrics) {
  Samples samples;
  std::vector<Label> labels;
  for (const MetricSet::Family& family : metrics.families()) {
    for (const MetricSet::Sample& sample : family.samples) {
      metrics.GetLabels(sample, labels);
      std::string series = family.name;
      for (const Label& label : labels) {
        series += fmt::format("{}{}={}", &label == labels.data() ? '{' : ',', label.name, label.value);
      }
      if (!labels.empty()) series += '}';
      EXPECT_TRUE(samples.emplace(series, sample.value).second) << series << " is there twice";
    }
  }
  return samples;
}

struct Collected {
  Status status;
  Samples samples;

  std::optional<double> operator[](const std::string& series) const {
    const auto found = samples.find(series);
    return found == samples.end() ? std::nullopt : std::optional(found->second);
  }

  Samples StartingWith(std::string_view prefix) const {
    Samples some = samples;
    std::erase_if(some, [&](const auto& sample) { return !sample.first.starts_with(prefix); });
    return some;
  }
};

inline Collected CollectFrom(Collector& collector, Time now = At(0)) {
  MetricSet metrics;
  Status status = collector.Collect(now, metrics);
  return {std::move(status), SamplesOf(metrics)};
}

inline Roots RootsIn(const TempFolder& folder) {
  return {.procfs = folder.Path("proc"), .sysfs = folder.Path("sys"), .cgroupfs = folder.Path("cgroup")};
}

}  // namespace fleetlens
