#pragma once

#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "collect/neuron/report.h"
#include "collect/neuron/selection.h"
#include "collect/pods/holders.h"
#include "prom/metric_set.h"

namespace fleetlens::neuron {

struct AwsMetric;

// The series of AWS's neuron-monitor-prometheus.py, as far as they are selected. Runtimes that share a tag
// are combined. Not thread-safe.
class AwsSeries {
 public:
  // A tag is a pid by default, so its counters cannot stay for ever. They stay until their last counts have
  // been scraped, and beyond the limit no new ones are begun.
  static constexpr Duration kCounterLife = 5min;
  static constexpr size_t kMostCounters = 65536;

  explicit AwsSeries(Selection selection) : selection_(std::move(selection)) {}

  // Replaces the gauges and adds to the counters. Call it once for each report.
  void Take(const Report& report, Time now);

  void AddCounters(MetricSet& out) const;
  void AddGauges(const Holdings<int>& cores, MetricSet& out) const;

 private:
  // The metric, and the values of its two own labels.
  using Key = std::tuple<const AwsMetric*, std::string, std::string>;

  struct Count {
    double value = 0;
    Time seen;
  };

  void TakeRuntime(const Runtime& runtime, Time now);
  void TakeMemory(const Runtime& runtime);
  void TakeSystem(const Report& report, Time now);
  void Accumulate(const AwsMetric& metric, const std::string& owner, const Numbers& counts, Time now);
  void Add(const Key& key, double value, const Holders& holders, std::vector<Label>& labels,
           MetricSet& out) const;

  Selection selection_;
  std::map<std::string, std::string> instance_;
  std::map<Key, double> gauges_;
  std::map<Key, Count> counters_;
};

}  // namespace fleetlens::neuron
