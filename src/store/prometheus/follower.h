#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/signal_table.h"
#include "prom/querier.h"
#include "store/series/ingest.h"

namespace fleetlens {

// Reads the newest signals of all nodes from a Prometheus, in a few requests. For one thread.
class Follower {
 public:
  // Samples that come later than this after their time are not seen.
  static constexpr Duration kReach = 12min;

  // `observe` is shown each series, and `receive` their signals, of which it may have had some before.
  Follower(Querier& querier, SeriesReceiver observe, std::function<void(ParsedWrite)> receive)
      : querier_(querier), observe_(std::move(observe)), receive_(std::move(receive)) {}

  // Reads `span`, and what has come since the last call for the time before it.
  Status Follow(TimeSpan span);

 private:
  using LastBeats = std::unordered_map<std::string, Time>;  // By the labels of a heartbeat's series.

  Result<Time> EarliestNewBeat(TimeSpan span, LastBeats& beats) const;
  std::vector<std::vector<const SignalRow*>> GroupRows() const;
  Status ReadRows(std::span<const SignalRow* const> rows, TimeSpan span);

  Querier& querier_;
  const SeriesReceiver observe_;
  const std::function<void(ParsedWrite)> receive_;
  LastBeats last_beats_;
  std::map<const SignalRow*, int64_t> series_of_row_;  // When it was last read.
};

}  // namespace fleetlens
