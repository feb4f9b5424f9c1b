#include "store/prometheus/follower.h"

#include <algorithm>

#include "store/prometheus/pieces.h"
#include "store/prometheus/selectors.h"

namespace fleetlens {
namespace {

// A sender with several shards delivers the series of one scrape at different times.
constexpr Duration kSpreadOfDelivery = 45s;

constexpr int64_t kSeriesInRequest = 10'000;
constexpr PieceLengths kPiecesOfBeats{15s, 30min, 30min};

// A usual poll is one piece. A catch-up starts as small, since one row can be every CPU of the cluster.
constexpr PieceLengths kPiecesOfRows{15s, 150s, 30min};

std::string IdentityOf(const WrittenSeries& series) {
  std::string identity;
  for (const auto& [name, value] : series.labels) identity += fmt::format("{}={}\n", name, value);
  return identity;
}

}  // namespace

// Heartbeats are read first, so that whatever they show can be found by the reads after them.
Status Follower::Follow(TimeSpan span) {
  LastBeats beats;
  ASSIGN_OR_RETURN(const Time earliest, EarliestNewBeat({span.from - kReach, span.to}, beats));
  span.from = std::min(span.from, earliest) - kSpreadOfDelivery;
  for (const std::vector<const SignalRow*>& rows : GroupRows()) RETURN_IF_ERROR(ReadRows(rows, span));
  last_beats_ = std::move(beats);
  return {};
}

// Each series arrives in order, so its new samples are those after the last that was seen.
Result<Time> Follower::EarliestNewBeat(TimeSpan span, LastBeats& beats) const {
  Time earliest = Time::max();
  const auto take = [&](const WrittenSeries& series) {
    if (series.samples.empty()) return;
    std::string identity = IdentityOf(series);
    const auto known = last_beats_.find(identity);
    const Time seen = known == last_beats_.end() ? Time::min() : known->second;
    const auto fresh = std::ranges::upper_bound(series.samples, seen, {}, &TimedValue::time);
    if (fresh != series.samples.end()) earliest = std::min(earliest, fresh->time);
    beats[std::move(identity)] = series.samples.back().time;
  };
  for (const Selector& heartbeat : Heartbeats()) {
    RETURN_IF_ERROR(ReadInPieces(span, kPiecesOfBeats, [&](TimeSpan piece) -> Result<int64_t> {
      RETURN_IF_ERROR(querier_.Samples(heartbeat, piece, take));
      return 0;
    }));
  }
  return earliest;
}

// A row that has never been read may be large, and has a request to itself.
std::vector<std::vector<const SignalRow*>> Follower::GroupRows() const {
  std::vector<std::vector<const SignalRow*>> groups;
  for (const bool stock : {false, true}) {
    int64_t room = -1;
    for (const SignalRow* row : RowsOf({}, stock)) {
      const auto known = series_of_row_.find(row);
      const int64_t series = known == series_of_row_.end() ? kSeriesInRequest : known->second;
      if (series > room) {
        groups.emplace_back();
        room = kSeriesInRequest;
      }
      groups.back().push_back(row);
      room -= series;
    }
  }
  return groups;
}

Status Follower::ReadRows(std::span<const SignalRow* const> rows, TimeSpan span) {
  Status read = ReadInPieces(span, kPiecesOfRows, [&](TimeSpan piece) -> Result<int64_t> {
    BatchBuilder builder(piece);
    std::map<const SignalRow*, int64_t> series_of_row;
    RETURN_IF_ERROR(querier_.Samples(SelectRows(rows), piece, [&](const WrittenSeries& series) {
      ++series_of_row[FindSignalRow(series.Find(kMetricNameLabel))];
      observe_(series);
      builder.Add(series);
    }));
    for (const SignalRow* row : rows) series_of_row_[row] = series_of_row[row];
    ParsedWrite found = std::move(builder).Finish();
    const int64_t samples = found.counts.kept + found.counts.ignored;
    receive_(std::move(found));
    return samples;
  });
  // They may have been too many together.
  if (!read) {
    for (const SignalRow* row : rows) series_of_row_.erase(row);
  }
  return read;
}

}  // namespace fleetlens
