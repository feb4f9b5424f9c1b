#include "store/prometheus/prometheus_source.h"

#include <algorithm>

#include "store/series/buckets.h"

namespace fleetlens {
namespace {

// The rounds of the bookkeeper read an hour, and the segments around it.
constexpr Duration kMostHeld = 90min;
constexpr Duration kLeastHeld = 15min;
constexpr Duration kForgettingStep = 5min;

constexpr Duration kLongestCatchUp = 10min;  // In one go.
constexpr Duration kFastClock = 1min;        // A node's may be this far ahead without delaying its samples.
constexpr Duration kUsualLateness = 1min;
constexpr Duration kLongestPoll = 45s;  // After that, memory no longer has the present.

constexpr int kPollsToCensus = 20;
constexpr int kCensusesToLongOne = 12;
constexpr Duration kReachOfCensus = 2h;

// No late sample slips between the two: a cell is first counted while the follower still reaches its start.
static_assert(kUsualLateness + Census::kCell + PrometheusSource::kLongestPeriod * kPollsToCensus <
              Follower::kReach);

}  // namespace

PrometheusSource::PrometheusSource(Querier& querier, Options options)
    : querier_(querier),
      options_(std::move(options)),
      archive_(querier, options_.now),
      follower_(querier, std::bind_front(&PrometheusArchive::NoteSeries, &archive_),
                std::bind_front(&PrometheusSource::Remember, this)) {
  if (options_.noted_until) unread_.from = *options_.noted_until - kEarliestSample - Follower::kReach;
}

Status PrometheusSource::Poll(const std::stop_token& stop) {
  Status outcome = CatchUp(stop);
  if (!outcome) census_due_ = std::min(census_due_, options_.now() + options_.period * kPollsToCensus / 4);
  const std::lock_guard lock(mutex_);
  error_ = outcome ? "" : outcome.error().message;
  return outcome;
}

Status PrometheusSource::CatchUp(const std::stop_token& stop) {
  const Time now = options_.now();
  StartOverIfLost(now);
  // Before following, so that what comes between the two makes the next count grow.
  if (now >= census_due_) RETURN_IF_ERROR(TakeCensus(now));
  // Only this thread changes held_.
  for (Time until = held_.to; !stop.stop_requested();) {
    const TimeSpan span{until, std::min(until + kLongestCatchUp, now)};
    RETURN_IF_ERROR(follower_.Follow({span.from, span.to + kFastClock}));
    ForgetOldSamples(span.to);
    const std::lock_guard lock(mutex_);
    until = held_.to = span.to;
    if (until < now) continue;
    caught_up_ = now;
    break;
  }
  return {};
}

// At the start, after a long outage, and when the clock has been set back.
void PrometheusSource::StartOverIfLost(Time now) {
  const std::lock_guard lock(mutex_);
  const bool started = held_.length() > 0s;
  if (started && now - held_.to <= 2 * kMostHeld && now >= held_.to) return;
  if (started) unread_.from = std::min(held_.to, now) - Follower::kReach;
  held_ = {now - kMostHeld, now - kMostHeld};
  unread_.to = held_.from;
  recent_ = {};
  census_due_ = long_census_due_ = now;
}

Status PrometheusSource::TakeCensus(Time now) {
  const Duration period = options_.period * kPollsToCensus;
  const bool long_one = now >= long_census_due_;
  const Time from = std::clamp(census_.counted_until(), now - kLatestSample, now - kReachOfCensus);
  ASSIGN_OR_RETURN(
      const SeriesChanges late,
      census_.Take(querier_, {long_one ? now - kLatestSample : from, now - kUsualLateness}, unread_));
  // The queues that an outage has filled drain in the minutes after it.
  const bool settling = !health().current || !late.empty();
  census_due_ = now + (settling ? period / 4 : period);
  if (long_one) long_census_due_ = now + period * kCensusesToLongOne;

  const std::lock_guard lock(mutex_);
  for (const auto& [node, span] : late) {
    lacks_until_[node] = std::max(lacks_until_[node], span.to);
    NoteChange(node, span);
  }
  return {};
}

void PrometheusSource::Remember(ParsedWrite write) {
  clusters_.Note(write.clusters);
  for (NodeBatch& batch : write.batches) {
    // Several series can make one column, as when a label changes.
    std::ranges::stable_sort(batch.samples, {}, &NodeBatch::Sample::time);
    const std::lock_guard lock(mutex_);
    const TimeSpan added = recent_.AppendNewer(batch).span;
    if (added.to > unread_.from) NoteChange(batch.node, {std::max(added.from, unread_.from), added.to});
  }
}

void PrometheusSource::ForgetOldSamples(Time now) {
  const std::lock_guard lock(mutex_);
  while (now - held_.from >= kMostHeld + kForgettingStep ||
         (recent_.bytes() > options_.memory_bytes && now - held_.from >= kLeastHeld + kForgettingStep)) {
    held_.from += kForgettingStep;
    recent_.ForgetBefore(held_.from);
    std::erase_if(lacks_until_, [&](const auto& entry) { return entry.second <= held_.from; });
  }
}

bool PrometheusSource::IsCurrent() const {
  return error_.empty() && caught_up_ == held_.to &&
         options_.now() - held_.to <= options_.period + kLongestPoll;
}

SeriesHealth PrometheusSource::health() const {
  const std::lock_guard lock(mutex_);
  return {.remote = true, .current = IsCurrent(), .last_success = caught_up_, .error = error_};
}

// Nothing if memory may lack some of it.
std::optional<Columns> PrometheusSource::Recall(const std::string& node, const SeriesQuery& query) const {
  const std::lock_guard lock(mutex_);
  const auto lacking = lacks_until_.find(node);
  if (query.span.from < held_.from || (lacking != lacks_until_.end() && query.span.from < lacking->second))
    return std::nullopt;
  if (query.span.to > held_.to - kUsualLateness && !IsCurrent()) return std::nullopt;
  Columns columns;
  recent_.Read(node, FilterFor(query), query.span.from, columns);
  return columns;
}

// After a failed poll only the next poll tries again, or a Prometheus that hangs would hold up the pages and
// the judges for a whole timeout, time after time.
Status PrometheusSource::Ask(const SeriesQuery& query, const std::function<void(Series)>& receive) const {
  if (query.nodes.empty()) return {};
  if (const std::string error = health().error; !error.empty())
    return Fail(ErrorCode::kUnavailable, "{}", error);
  return archive_.Read(query, receive);
}

Status PrometheusSource::Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const {
  SeriesQuery rest = query;  // For the nodes in a row that memory cannot answer for.
  rest.nodes.clear();
  for (const std::string& node : query.nodes) {
    std::optional<Columns> columns = Recall(node, query);
    if (!columns) {
      rest.nodes.push_back(node);
      continue;
    }
    RETURN_IF_ERROR(Ask(rest, receive));
    rest.nodes.clear();
    for (Series& series : ToSeries(node, *std::move(columns), query)) receive(std::move(series));
  }
  return Ask(rest, receive);
}

}  // namespace fleetlens
