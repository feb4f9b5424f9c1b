// Turns samples into stretches of time with one value each. Rates, resets and gaps are dealt with here,
// once; all that follows only adds segments up.
#pragma once

#include <span>
#include <vector>

#include "base/time.h"
#include "model/series_source.h"

namespace fleetlens {

// No segment is longer, so a sample bears only on the time this close to it.
constexpr Duration kLongestSegment = 8min;

struct Segment {
  TimeSpan span;
  double value = 0;  // A gauge's value, or a counter's increase a second.
  double peak = 0;   // A gauge's highest sample, or the counter's reading at the end.
};

// How a node was sampled.
struct Sampling {
  Duration interval = 15s;
  std::vector<Time> restarts;  // The first sample after each change of instance or boot, ascending.
};

// From all the series of one node.
Sampling InferSampling(std::span<const Series> series);

// Each sample within `span` stands until the next, or for one interval if the next is overdue.
std::vector<Segment> GaugeSegments(std::span<const Bucket> buckets, TimeSpan span, const Sampling& sampling);

// The rate between each two readings of which at least one lies within `span`. A counter that falls has
// started again from zero. No difference is taken across a restart.
std::vector<Segment> RateSegments(std::span<const Bucket> buckets, TimeSpan span, const Sampling& sampling);

}  // namespace fleetlens
