// The series of a simulated machine that dashboards show and the server has no need of: those of each EFA
// device, the GPUs' profiling values, and Neuron's executions.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "demo/simulator/sampler.h"
#include "prom/remote_write.h"

namespace fleetlens::demo {

// They follow from the sampler's readings, so they agree with those and take no chance from the simulator.
class ExporterSeries {
 public:
  using Labels = std::map<std::string_view, std::string>;

  // `machine` must outlive it. `labels` go on every series.
  ExporterSeries(const Machine& machine, Labels labels) : machine_(machine), labels_(std::move(labels)) {}

  // `readings` are all of one moment. Times must rise.
  void Derive(std::span<const Reading> readings, Time time);
  void MoveSamplesTo(WriteRequestBuilder& request);

 private:
  void AddPorts(double bytes, double errors);
  void AddProfiling(int device, double utilization, double watts);
  void AddExecutions(double busy_cores, Duration elapsed);
  void Add(std::string_view metric, Labels labels, double value);

  const Machine& machine_;
  const Labels labels_;
  std::optional<Time> time_;
  double executions_ = 0;
  std::map<Labels, std::vector<TimedValue>> samples_;  // By the labels that are not in labels_.
};

}  // namespace fleetlens::demo
