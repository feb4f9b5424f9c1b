#include "store/prometheus/archive.h"

#include <algorithm>

#include "store/prometheus/pieces.h"
#include "store/prometheus/selectors.h"
#include "store/series/buckets.h"
#include "store/series/ingest.h"

namespace fleetlens {
namespace {

constexpr size_t kHostsInRequest = 4;  // Usually the names of one node.
constexpr int64_t kMostPointsInMemory = 10'000'000;

// With shorter steps, a sketch would save little, and its rates would be uneven.
constexpr Duration kShortestSketchStep = 1min;

constexpr Duration kWeek = 24h * 7;
constexpr Duration kTrustInEmptiness = 10min;

// Returns how many points it added.
int64_t AddToColumns(const NodeBatch& batch, const ColumnFilter& wanted, Columns& columns) {
  int64_t added = 0;
  std::vector<Point>* points = nullptr;
  const NodeBatch::Sample* previous = nullptr;
  for (const NodeBatch::Sample& sample : batch.samples) {
    if (previous == nullptr || previous->row != sample.row || previous->key != sample.key) {
      const std::string_view key = batch.keys[sample.key];
      points = wanted(sample.row, key) ? &columns[{sample.row, std::string(key)}] : nullptr;
    }
    previous = &sample;
    if (points == nullptr) continue;
    points->push_back({sample.time, sample.value});
    ++added;
  }
  return added;
}

// Where a counter's series stops, its last sample may be from early in its step, and would give too low a
// rate.
void DropLastBeforeGaps(std::vector<TimedValue>& samples, Duration step, Time end) {
  std::vector<TimedValue> kept;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Time time = samples[i].time;
    const bool follows = i > 0 && time - samples[i - 1].time <= step;
    const bool goes_on = i + 1 < samples.size() ? samples[i + 1].time - time <= step : time >= end;
    if (goes_on || !follows) kept.push_back(samples[i]);
  }
  samples = std::move(kept);
}

Status AskForSketch(Querier& querier, const Selector& selector, TimeSpan piece, Duration step,
                    BatchBuilder& builder) {
  // What is left of a last step is a step of its own.
  const TimeSpan whole{piece.from, piece.to - piece.length() % step};
  for (const TimeSpan part : {whole, TimeSpan{whole.to, piece.to}}) {
    if (part.length() == 0s) continue;
    RETURN_IF_ERROR(
        querier.LastInSteps(selector, part, std::min(step, part.length()), [&](WrittenSeries series) {
          const SignalRow* row = FindSignalRow(series.Find(kMetricNameLabel));
          if (row != nullptr && FindSignal(row->signal)->kind == SignalKind::kCounter)
            DropLastBeforeGaps(series.samples, step, part.to);
          for (TimedValue& sample : series.samples) sample.time -= 1ms;  // Into the step that it stands for.
          builder.Add(series);
        }));
  }
  return {};
}

Result<ParsedWrite> AskForPiece(Querier& querier, const Selector& selector, TimeSpan piece,
                                Duration sketch_step) {
  BatchBuilder builder(piece);
  RETURN_IF_ERROR(sketch_step > 0s ? AskForSketch(querier, selector, piece, sketch_step, builder)
                                   : querier.Samples(selector, piece, [&](const WrittenSeries& series) {
                                       builder.Add(series);
                                     }));
  return std::move(builder).Finish();
}

}  // namespace

Status PrometheusArchive::Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const {
  const TimeSpan span{std::max(query.span.from, Time() + kWeek),
                      std::min(query.span.to, now_() + kEarliestSample)};
  if (span.length() == 0s) return {};
  for (std::span<const std::string> rest = query.nodes; !rest.empty();) {
    const auto hosts = rest.first(std::min(rest.size(), kHostsInRequest));
    rest = rest.subspan(hosts.size());
    ASSIGN_OR_RETURN(ColumnsByHost columns, Fetch(hosts, query, span));
    for (const std::string& host : hosts) {
      for (Series& series : ToSeries(host, std::exchange(columns[host], {}), query))
        receive(std::move(series));
    }
  }
  return {};
}

Result<PrometheusArchive::ColumnsByHost> PrometheusArchive::Fetch(std::span<const std::string> hosts,
                                                                  const SeriesQuery& query,
                                                                  TimeSpan span) const {
  const Duration step = query.sketch && query.step >= kShortestSketchStep ? query.step : 0s;
  const PieceLengths lengths = step > 0s ? PieceLengths{step, std::min<Duration>(step * 500, kWeek),
                                                        std::min<Duration>(step * 2000, kWeek)}
                                         : PieceLengths{1min, 2h, 24h};
  const ColumnFilter wanted = FilterFor(query);
  ColumnsByHost columns;
  int64_t points = 0;
  const auto read = [&](const Selector& selector, TimeSpan piece) -> Result<int64_t> {
    ASSIGN_OR_RETURN(const ParsedWrite found, AskForPiece(querier_, selector, piece, step));
    for (const NodeBatch& batch : found.batches) points += AddToColumns(batch, wanted, columns[batch.node]);
    if (points > kMostPointsInMemory) {
      return Fail(ErrorCode::kFailed,
                  "that is over {} samples of {} from Prometheus; ask for less time or fewer signals",
                  kMostPointsInMemory, hosts.front());
    }
    return found.counts.kept + found.counts.ignored;
  };
  for (const bool stock : {false, true}) {
    const std::vector<const SignalRow*> rows = RowsOf(query.signals, stock);
    if (rows.empty()) continue;
    for (const std::string_view label : kNodeLabels) {
      ASSIGN_OR_RETURN(const bool may_exist, MayExist({label, stock}, span));
      if (may_exist)
        RETURN_IF_ERROR(
            ReadInPieces(span, lengths, std::bind_front(read, NamedBy(SelectRows(rows), label, hosts))));
    }
  }
  return columns;
}

// The question costs Prometheus a look at its index where the answer is no, and is not asked again after a
// yes.
Result<bool> PrometheusArchive::MayExist(Kind kind, TimeSpan span) const {
  const Time now = now_();
  for (Time week = AlignDown(span.to - 1ms, kWeek); week + kWeek > span.from; week -= kWeek) {
    std::unique_lock lock(mutex_);
    if (in_use_.contains(kind)) return true;
    if (now < empty_until_[{kind, week}]) continue;
    lock.unlock();
    const Result<bool> found =
        querier_.HasSamples(NamedBy(SelectRows(RowsOf({}, kind.stock)), kind.node_label, {}),
                            {week, std::min(week + kWeek, now + kEarliestSample)});
    if (!found && found.error().code != ErrorCode::kInvalid) return found;
    lock.lock();
    if (found.value_or(true)) {
      in_use_.insert(kind);
      return true;
    }
    empty_until_[{kind, week}] =
        now + (week + kWeek + kLatestSample < now ? kLatestSample : kTrustInEmptiness);
  }
  return false;
}

void PrometheusArchive::NoteSeries(const WrittenSeries& series) {
  const std::string_view label = NodeLabelOf(series);
  const SignalRow* row = FindSignalRow(series.Find(kMetricNameLabel));
  if (label.empty() || row == nullptr) return;
  const std::lock_guard lock(mutex_);
  in_use_.insert({label, row->priority == Priority::kStock});
}

}  // namespace fleetlens
