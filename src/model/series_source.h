// The one way in which measurements are read, wherever they are kept.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/signal.h"

namespace fleetlens {

// Samples that come later or earlier than this are counted and dropped.
constexpr Duration kLatestSample = 24h;
constexpr Duration kEarliestSample = 10min;

// The samples of one series in one step. Never empty.
struct Bucket {
  Time first_time;
  Time last_time;
  int64_t count = 0;
  double min = 0;
  double max = 0;
  double sum = 0;
  double first = 0;
  double last = 0;

  static Bucket Of(Time time, double value) { return {time, time, 1, value, value, value, value, value}; }

  // Takes in samples that come after those here.
  void Append(const Bucket& later);

  double mean() const { return sum / static_cast<double>(count); }
};

struct Series {
  Signal signal{};
  std::string node;
  std::string subject;               // A job id or a device's id; empty for the node itself.
  std::vector<std::string> details;  // The values of the row's detail labels; empty where one is missing.
  std::vector<Bucket> buckets;       // Oldest first, and at least one.
};

struct SeriesQuery {
  std::vector<std::string> nodes;
  std::vector<Signal> signals;    // Empty for all.
  std::vector<std::string> jobs;  // Limits the signals about jobs to these. Empty for all.
  TimeSpan span;
  Duration step = 1s;  // Buckets start at span.from plus multiples of this.

  // The reader only draws or surveys, so a source for which samples are costly may give just the last of each
  // step, as if it had been taken at the step's end.
  bool sketch = false;
};

struct SeriesHealth {
  bool remote = false;  // Another program has the series, and may be out of reach.
  bool current = true;  // The newest samples are known, so a node without any has sent none.
  std::optional<Time> last_success;
  std::string error;
};

class SeriesSource {
 public:
  virtual ~SeriesSource() = default;

  // Hands over each series that has samples in the span, node by node. What cannot be read is an
  // error, never emptiness. Thread-safe.
  virtual Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const = 0;

  virtual SeriesHealth health() const { return {}; }

  Result<std::vector<Series>> ReadAll(const SeriesQuery& query) const;
};

}  // namespace fleetlens
