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

// With this header on its answers, a fleetlens server says that it keeps only signals.
constexpr std::string_view kWantsHeader = "x-fleetlens-wants";
constexpr std::string_view kWantsSignals = "signals";
// With this one too, that it passes on whatever it gets.
constexpr std::string_view kForwardsHeader = "x-fleetlens-forwards";

struct TimedValue {
  Time time;
  double value = 0;
};

class WriteRequestBuilder {
 public:
  // Adds the samples with the given time: all, or those of the metrics that are `wanted` which `passes` too.
  // `extra` labels go on every one, as by Override.
  void Add(const MetricSet& metrics, std::span<const Label> extra, Time time,
           bool (*wanted)(std::string_view) = nullptr,
           bool (*passes)(std::string_view, std::span<const Label>) = nullptr);

  // Adds one series. Its labels, with the metric's name among them, are sorted by name, and its samples by
  // time.
  void Add(std::span<const Label> labels, std::span<const TimedValue> samples);

  // The body. Leaves the builder empty.
  std::string Finish();

  // The same before compression.
  std::string_view message() const { return message_; }
  void Clear() { message_.clear(); }

 private:
  std::string message_;
  std::vector<Label> labels_;
};

// Valid only during the call that hands it over.
struct WrittenSeries {
  std::vector<Label> labels;
  std::vector<TimedValue> samples;
  std::vector<std::string_view> exemplars;  // Still encoded.
  std::vector<std::string_view> histograms;

  // Empty if the series has no such label.
  std::string_view Find(std::string_view name) const;
};

// Hands over each series. Stale markers and metadata are left out.
// After an error, what was handed over should be discarded.
Status DecodeWriteRequest(std::string_view body, const std::function<void(const WrittenSeries&)>& receive);

// The rest is for those who pass series on. A message is a body before compression, and two messages joined
// are one.

std::string CompressMessage(std::string_view message);
Result<std::string> DecompressBody(std::string_view body);
bool IsEmptyRequest(std::string_view body);

// These keep the stale markers.
Status DecodeMessage(std::string_view message, const std::function<void(WrittenSeries&)>& receive);
Status DecodeSeries(std::string_view series, WrittenSeries& decoded);

void AppendSeries(const WrittenSeries& series, std::string& message);

// These work on series as they are encoded, and only on the messages of a WriteRequestBuilder.
std::vector<std::string_view> SplitMessage(std::string_view message);
std::string_view EncodedLabels(std::string_view series);
std::string_view MetricNameOf(std::string_view series);
void AppendEncodedSeries(std::string_view series, std::string& message);
void AppendStaleMarker(std::string_view encoded_labels, Time time, std::string& message);

// A message of those series of `candidates` whose labels none in `message` has.
std::string SeriesNotIn(std::string_view message, std::string_view candidates);

}  // namespace fleetlens
