// What a run used, in a form that can be joined over time and that outlives the series.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/node.h"
#include "model/signal.h"

namespace fleetlens {

// A quantity over the time for which it was observed.
struct Integral {
  double amount = 0;  // Value times seconds; for a counter, that is its increase.
  double seconds = 0;

  std::optional<double> mean() const { return seconds > 0 ? std::optional(amount / seconds) : std::nullopt; }
};

// Cell i covers the `step` that starts (first + i) steps after the run's start. A step is a power of two
// seconds, so that any two timelines can be brought to the same one.
struct Timeline {
  Duration step = 1s;
  int64_t first = 0;
  std::vector<Integral> cells;
};

// One signal of one subject. A counter is tracked as its rate.
struct Track {
  Integral total;
  double peak = 0;  // A gauge's highest sample; a counter's highest reading.
  Timeline timeline;
};

// Only signals that were observed have an entry.
using Tracks = std::map<Signal, Track>;

struct DeviceUsage {
  Device device;
  bool had_process = false;  // One of the run's processes was seen on it.
  Tracks tracks;
};

struct NodeUsage {
  std::string instance_id;
  std::string instance_type;
  double observed_seconds = 0;
  Tracks tracks;                               // Of the node, and of the run's cgroup on it.
  std::map<std::string, DeviceUsage> devices;  // By id: those that the run held, or may have.
};

struct Usage {
  int64_t samples = 0;  // How many went into it.
  std::map<std::string, NodeUsage> nodes;
};

struct UsageBlock {
  TimeSpan span;
  bool settled = false;  // No more samples can come for it.
  Usage usage;
};

// The few figures of a run that listings show and sort by.
struct Headline {
  std::optional<double> coverage;
  std::optional<double> cpu_efficiency;
  std::optional<double> memory_peak_bytes;
  std::optional<int> accelerators;
  std::optional<double> accelerator_utilization;
};

}  // namespace fleetlens
