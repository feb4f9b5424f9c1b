// The body of a Prometheus remote write 1.0 request: protobuf in one Snappy block.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "base/time.h"
#include "prom/metric_set.h"

namespace fleetlens {

constexpr std::string_view kMetricNameLabel = "__name__";
constexpr int64_t kLargestWriteRequest = 64 * kMiB;  // Once decompressed.

class WriteRequestBuilder {
 public:
  // Adds every sample with the given time. `extra` labels replace those of the same name.
  void Add(const MetricSet& metrics, std::span<const Label> extra, Time time);

  bool empty() const { return message_.empty(); }

  // The body. Leaves the builder empty.
  std::string Finish();

 private:
  std::string message_;
  std::vector<Label> labels_;
};

struct TimedValue {
  Time time;
  double value = 0;
};

// Valid only during the call that hands it over.
struct WrittenSeries {
  std::vector<Label> labels;
  std::vector<TimedValue> samples;

  // Empty if the series has no such label.
  std::string_view Find(std::string_view name) const;
};

// Hands over each series. Stale markers, exemplars, histograms and metadata are left out.
// After an error, what was handed over should be discarded.
Status DecodeWriteRequest(std::string_view body, const std::function<void(const WrittenSeries&)>& receive);

}  // namespace fleetlens
