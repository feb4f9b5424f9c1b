#include "store/series/buckets.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>

#include "base/text.h"
#include "model/signal_table.h"
#include "store/series/batch.h"

namespace fleetlens {
namespace {

constexpr std::string_view kSeparator(&kKeySeparator, 1);

std::vector<Bucket> ToBuckets(const SignalRow& row, const std::vector<Point>& points,
                              const SeriesQuery& query) {
  std::vector<Bucket> buckets;
  buckets.reserve(std::min(points.size(), static_cast<size_t>(query.span.length() / query.step + 1)));
  // This is the server's hottest loop, so it divides only where it must.
  const auto share_a_bucket = [&](Time earlier, Time later) {
    return later - earlier < query.step &&
           (earlier - query.span.from) / query.step == (later - query.span.from) / query.step;
  };
  int64_t stored = 0;
  double value = 0;
  for (const Point& point : points) {
    if (!query.span.Contains(point.time)) continue;
    if (point.value != stored) value = row.Decode(stored = point.value);
    if (!buckets.empty() && share_a_bucket(buckets.back().first_time, point.time)) {
      buckets.back().Append(Bucket::Of(point.time, value));
    } else {
      buckets.push_back(Bucket::Of(point.time, value));
    }
  }
  return buckets;
}

// Leaves one column, without details, in place of the parts of each subject's signal.
void AddUpParts(Columns& columns) {
  struct Whole {
    const SignalRow* row = nullptr;
    std::map<Time, int64_t> sums;
  };
  std::map<std::pair<Signal, std::string>, Whole> wholes;
  for (auto column = columns.begin(); column != columns.end();) {
    auto& [id, points] = *column;
    const SignalRow* row = FindSignalRow(id.row);
    if (!row->parts) {
      ++column;
      continue;
    }
    Whole& whole = wholes[{row->signal, std::string(Cut(id.key, kSeparator).first)}];
    whole.row = row;
    SortKeepingFirst(points);
    // Parts are measured over periods that are not quite the same, so shares can add up to more than all.
    const int64_t most = row->Encode(row->valid.most).value_or(0);
    for (const Point& point : points) {
      if (point.value < 0 || point.value > most) continue;  // Only damage gives such a part.
      int64_t& sum = whole.sums[point.time];
      sum = std::min(sum + point.value, most);
    }
    column = columns.erase(column);
  }
  for (const auto& [id, whole] : wholes) {
    std::vector<Point>& points = columns[{whole.row->id, id.second}];
    for (const auto& [time, sum] : whole.sums) points.push_back({time, sum});
  }
}

}  // namespace

ColumnFilter FilterFor(const SeriesQuery& query) {
  std::bitset<256> wanted;
  for (const Signal signal : query.signals) wanted.set(std::to_underlying(signal));
  if (query.signals.empty()) wanted.set();
  return [&query, wanted](uint16_t id, std::string_view key) {
    const SignalRow* row = FindSignalRow(id);
    if (row == nullptr || !wanted[std::to_underlying(row->signal)]) return false;
    return query.jobs.empty() || FindSignal(row->signal)->subject != Subject::kJob ||
           std::ranges::count(query.jobs, Cut(key, kSeparator).first) > 0;
  };
}

std::vector<Series> ToSeries(const std::string& node, Columns columns, const SeriesQuery& query) {
  AddUpParts(columns);
  std::vector<Series> found;
  std::set<std::pair<Signal, std::string_view>> preferred;
  for (const bool fallback : {false, true}) {
    for (auto& [id, points] : columns) {
      const SignalRow& row = *FindSignalRow(id.row);
      const auto [subject, details] = Cut(id.key, kSeparator);
      if (fallback != (row.priority != Priority::kFirst)) continue;
      if (fallback && preferred.contains({row.signal, subject})) continue;
      SortKeepingFirst(points);
      Series series{.signal = row.signal, .node = node, .buckets = ToBuckets(row, points, query)};
      if (series.buckets.empty()) continue;

      series.subject = subject;
      for (const std::string_view detail : Split(details, kSeparator)) series.details.emplace_back(detail);
      series.details.resize(row.detail_labels.size());
      if (!fallback) preferred.emplace(row.signal, subject);
      found.push_back(std::move(series));
    }
  }
  return found;
}

}  // namespace fleetlens
