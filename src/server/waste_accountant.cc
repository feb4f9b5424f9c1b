#include "server/waste_accountant.h"

#include <algorithm>

#include "analysis/segments.h"
#include "analysis/waste/classify.h"
#include "history/node_past.h"
#include "history/recorder.h"
#include "store/ledger/hour_table.h"
#include "store/ledger/stale_hours.h"
#include "store/ledger/standing_table.h"

namespace fleetlens {
namespace {

// Work is counted in samples read, and so that a few million take a second.
constexpr int64_t kWorkOfRun = 100;
constexpr int64_t kWorkOfHour = 200;
constexpr int64_t kWorkOfTurn = 1'000;
constexpr int64_t kMostWorkInRound = 2'000'000;
constexpr int64_t kSweepWorkInSecond = 10'000;
constexpr Duration kLongestSweepPause = 5min;

constexpr Duration kLongestTurn = 24h * 7;
constexpr Duration kLongestRead = 24h;

// What one host's turn comes to.
struct Turn {
  StaleHours stale;  // What is left of it afterwards.
  std::vector<std::string> names;
  TimeSpan span;
  waste::NodePast past;
  std::vector<waste::NodeHour> hours;
  int64_t work = kWorkOfTurn;
};

// Takes the latest hours of the spans that start before `stale_before`, since people ask about those first.
TimeSpan TakeLatest(std::vector<TimeSpan>& spans, Time stale_before, Time until) {
  const auto next = std::ranges::lower_bound(spans, std::min(stale_before, until), {}, &TimeSpan::from);
  if (next == spans.begin()) return {};
  const TimeSpan latest = next[-1];
  const Time end = AlignDown(std::min(latest.to, until) - 1ms, 1h) + 1h;
  const TimeSpan taken{std::max(AlignDown(latest.from, 1h), end - kLongestTurn), std::min(end, until)};
  next[-1] = {latest.from, taken.from};
  spans.insert(next, {taken.to, latest.to});
  std::erase_if(spans, [](TimeSpan span) { return span.length() == 0s; });
  return taken;
}

Result<Turn> LoadTurn(Database& database, const LedgerClues& clues, const std::string& host,
                      Time stale_before, Time until) {
  Turn turn;
  ASSIGN_OR_RETURN(turn.stale, LoadStaleHours(database, host));
  ASSIGN_OR_RETURN(turn.names, LoadNamesOfHost(database, host));
  turn.span = TakeLatest(turn.stale.spans, stale_before, until);
  if (turn.span.length() == 0s) return turn;
  ASSIGN_OR_RETURN(turn.past, LoadNodePast(database, clues, turn.names, turn.span, until));
  return turn;
}

Status ClassifyHours(Turn& turn, const SeriesSource& source, const RunRules& rules) {
  turn.work += kWorkOfRun * std::ssize(turn.past.holds);
  for (Time day = turn.span.from; day < turn.span.to; day += kLongestRead) {
    const Time end = std::min(day + kLongestRead, turn.span.to);
    ASSIGN_OR_RETURN(const std::vector<Series> series, waste::ReadSeries(source, turn.names, {day, end}));
    const waste::Readings readings(series);
    for (Time hour = day; hour < end; hour += 1h) {
      turn.hours.push_back(
          waste::Classify(turn.past, readings, {hour, std::min<Time>(hour + 1h, end)}, rules));
      turn.work += kWorkOfHour + turn.hours.back().samples;
    }
  }
  return {};
}

Status SaveTurn(Database& database, const Turn& turn, Time now) {
  const std::string& node = turn.names.front();
  for (const waste::NodeHour& hour : turn.hours)
    RETURN_IF_ERROR(
        SaveNodeHour(database, node, hour, hour.start - kLongestSegment < now - kShortestRetention));
  RETURN_IF_ERROR(SaveStaleHours(database, turn.stale));
  if (turn.stale.host == node) return {};
  // An agent may have reported before the scheduler told whose alias its name is.
  ASSIGN_OR_RETURN(const TimeSpan misnamed, RemoveNodeHours(database, turn.stale.host));
  return MarkHoursStale(database, node, misnamed);
}

// While polls succeed, the time since the last one waits for the next, which will tell what happened in it.
Result<Time> Horizon(Database& database, Time now) {
  ASSIGN_OR_RETURN(const auto polled, LastQueueTime(database));
  return polled && now - *polled <= kLongestPollGap ? std::min(*polled, now) : now;
}

}  // namespace

WasteAccountant::WasteAccountant(Ledger& ledger, const SeriesSource& series, const RunRules& rules)
    : ledger_(ledger), series_(series), rules_(rules) {}

Status WasteAccountant::NoteChanges(Database& database, const SeriesChanges& changes) {
  for (const auto& [host, span] : changes) {
    if (!last_samples_.contains(host)) {
      std::optional<Time> seen;
      RETURN_IF_ERROR(database.Query("SELECT max(last_seen) FROM instance_observations WHERE node = ?",
                                     {host}, [&](SqlRow& row) { row.Scan(seen); }));
      last_samples_[host] = seen.value_or(span.from);
    }
    // An instance that reports again was there during its silence too.
    Time& last = last_samples_[host];
    RETURN_IF_ERROR(MarkHoursStale(database, host,
                                   {std::min(last, span.from - kLongestSegment), span.to + kLongestSegment}));
    last = std::max(last, span.to);
    if (span.length() > 1min) hurrying_.insert(host);
  }
  return {};
}

Result<bool> WasteAccountant::Account(Time now, const std::stop_token& stop) {
  // Its hours would be worked out anew in every round.
  const auto is_catching_up = [&, hurrying = std::exchange(hurrying_, {})](const std::string& host) {
    return hurrying.contains(host) && last_samples_.at(host) < now - kLongestSegment;
  };
  bool put_off = false;
  if (queue_.empty() && !sweeping_ && IsSweepDue(now)) RETURN_IF_ERROR(StartSweep(now));
  for (int64_t work = 0; work < kMostWorkInRound && !stop.stop_requested();) {
    ASSIGN_OR_RETURN(const Sweeps sweeps, ledger_.Read(LoadSweeps));
    const Time stale_before = sweeping_ ? sweeps.begun : sweeps.backlog_before();
    if (queue_.empty()) {
      ASSIGN_OR_RETURN(queue_,
                       ledger_.Read([&](Database& db) { return LoadHostsStaleBefore(db, stale_before); }));
      put_off = !sweeping_ && std::erase_if(queue_, is_catching_up) > 0;
    }
    if (queue_.empty() && !sweeping_) return !put_off;
    ASSIGN_OR_RETURN(const int64_t done,
                     WorkOnQueue({stale_before, sweeps.begun, now}, kMostWorkInRound - work));
    work += done;
  }
  return false;
}

bool WasteAccountant::IsSweepDue(Time now) const {
  const Duration pause =
      std::clamp<Duration>(sweep_work_ * 1000ms / kSweepWorkInSecond, 1ms, kLongestSweepPause);
  return now < last_sweep_ || now >= last_sweep_ + pause;
}

Status WasteAccountant::StartSweep(Time now) {
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(const Sweeps sweeps, LoadSweeps(database));
    ASSIGN_OR_RETURN(const Time horizon, Horizon(database, now));
    // Only a clock that was set back takes a sweep back.
    return BeginSweep(database, std::max(horizon, std::min(sweeps.begun, now)));
  }));
  sweeping_ = true;
  sweep_work_ = 0;
  last_sweep_ = now;
  return {};
}

// Returns the work that it did. A node that cannot be worked out stays stale, and does not hold up the
// others.
Result<int64_t> WasteAccountant::WorkOnQueue(const Limits& limits, int64_t most_work) {
  // Loaded once, for its aliases. It is asked only within later reads of this thread, on the same connection.
  ASSIGN_OR_RETURN(const LedgerClues clues, ledger_.Read(LedgerClues::Load));
  std::vector<Turn> turns;
  Status trouble;
  int64_t work = 0;
  for (; !queue_.empty() && work < most_work; queue_.pop_back()) {
    auto turn = ledger_.Read([&](Database& database) {
      return LoadTurn(database, clues, queue_.back(), limits.stale_before, limits.until);
    });
    const Status classified = turn ? ClassifyHours(*turn, series_, rules_) : std::unexpected(turn.error());
    if (!classified) {
      trouble = classified;
      continue;
    }
    work += turn->work;
    // A backlog that a sweep meets says nothing of what the next will cost.
    if (sweeping_) sweep_work_ += kWorkOfTurn + (turn->hours.empty() ? 0 : turn->hours.back().samples);
    turns.push_back(*std::move(turn));
  }
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
    for (const Turn& turn : turns) RETURN_IF_ERROR(SaveTurn(database, turn, limits.now));
    return sweeping_ && queue_.empty() ? FinishSweep(database) : Status();
  }));
  sweeping_ &= !queue_.empty();
  RETURN_IF_ERROR(trouble);
  return work;
}

}  // namespace fleetlens
