#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "prom/querier.h"
#include "store/series/series_feed.h"

namespace fleetlens {

// Finds samples that reach Prometheus long after their time, as from a queue after an outage. It counts each
// node's heartbeats in cells of time, again and again, and tells where a count has grown. For one thread.
class Census {
 public:
  static constexpr Duration kCell = 5min;

  // Counts the whole cells of `span`. What it finds in one that it counts for the first time is news only
  // within `unread`, since someone else sees to the rest. A failure changes nothing.
  Result<SeriesChanges> Take(Querier& querier, TimeSpan span, TimeSpan unread);

  // The end of the last cell that was counted.
  Time counted_until() const { return counted_until_; }

 private:
  struct Cell {
    Time from;
    double samples = 0;
  };

  std::unordered_map<std::string, std::vector<Cell>> cells_;  // By node, oldest first. None is empty.
  Time counted_until_;
};

}  // namespace fleetlens
