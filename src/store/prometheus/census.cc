#include "store/prometheus/census.h"

#include <algorithm>
#include <map>

#include "store/prometheus/pieces.h"
#include "store/prometheus/selectors.h"
#include "store/series/ingest.h"

namespace fleetlens {
namespace {

using Counts = std::map<std::string, std::map<Time, double>, std::less<>>;  // By node, and the cell's start.

Result<Counts> CountHeartbeats(Querier& querier, TimeSpan span) {
  Counts counts;
  for (const Selector& heartbeat : Heartbeats()) {
    RETURN_IF_ERROR(ReadInPieces(span, {Census::kCell, 3h, 12h}, [&](TimeSpan piece) -> Result<int64_t> {
      int64_t points = 0;
      RETURN_IF_ERROR(querier.CountInSteps(heartbeat, piece, Census::kCell, [&](const WrittenSeries& series) {
        const std::string node(NodeOf(series));
        if (node.empty()) return;
        for (const auto& [end, samples] : series.samples) counts[node][end - Census::kCell] += samples;
        points += std::ssize(series.samples);
      }));
      return points;
    }));
  }
  return counts;
}

}  // namespace

Result<SeriesChanges> Census::Take(Querier& querier, TimeSpan span, TimeSpan unread) {
  span = {AlignDown(span.from, kCell), AlignDown(span.to, kCell)};
  ASSIGN_OR_RETURN(const Counts counts, CountHeartbeats(querier, span));

  SeriesChanges changes;
  for (const auto& [node, fresh] : counts) {
    std::vector<Cell>& cells = cells_[node];
    for (const auto& [from, samples] : fresh) {
      auto cell = std::ranges::lower_bound(cells, from, {}, &Cell::from);
      if (cell == cells.end() || cell->from != from) cell = cells.insert(cell, {from});
      const bool news = from < counted_until_ || (from < unread.to && unread.from < from + kCell);
      if (samples > cell->samples && news) Widen(changes, node, {from, from + kCell + 1ms});
      cell->samples = std::max(cell->samples, samples);
    }
  }
  counted_until_ = std::max(counted_until_, span.to);

  const Time oldest = counted_until_ - kLatestSample - 2 * kCell;
  for (auto& [node, cells] : cells_)
    cells.erase(cells.begin(), std::ranges::lower_bound(cells, oldest, {}, &Cell::from));
  std::erase_if(cells_, [](const auto& entry) { return entry.second.empty(); });
  return changes;
}

}  // namespace fleetlens
