#include "server/bookkeeper.h"

#include <map>
#include <set>

#include "analysis/segments.h"
#include "base/bytes.h"
#include "server/run_usage.h"
#include "store/ledger/node_table.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

// A backlog is worked off over several rounds, so that checkpoints get their turn.
constexpr size_t kMostRunsInRound = 4096;
constexpr size_t kRunsInTransaction = 64;

constexpr std::string_view kNotedUntil = "series_noted_until";

constexpr Duration kExpiryPeriod = 1min;

template <typename T>
Observation<T> Observe(const Series& info, T what) {
  return {info.node, std::move(what), info.buckets.front().first_time, info.buckets.back().last_time};
}

Status SaveObservations(Database& database, const std::vector<Series>& all) {
  std::set<std::string_view> described;
  for (const Series& series : all) {
    if (series.signal == Signal::kDeviceInfo) described.insert(series.subject);
  }
  for (const Series& series : all) {
    if (series.signal == Signal::kDeviceUtilization && !described.contains(series.subject)) {
      // A stock exporter tells only its UUID.
      RETURN_IF_ERROR(SaveObservation(database, Observe(series, Device{.id = series.subject})));
    } else if (series.signal == Signal::kDeviceInfo) {
      RETURN_IF_ERROR(SaveObservation(database, Observe(series, DeviceOf(series))));
    } else if (series.signal == Signal::kNodeInfo) {
      RETURN_IF_ERROR(SaveObservation(database, Observe(series, InstanceOf(series))));
    }
  }
  return {};
}

// A host is a node only if it has memory or devices: a server's own metrics, say, do not make it one.
Status SaveLastSamples(Database& database, const std::vector<Series>& infos) {
  std::set<std::string_view> with_agent;
  std::map<std::string_view, Time> last_samples;
  for (const Series& series : infos) {
    if (series.signal == Signal::kNodeInfo) with_agent.insert(series.node);
    last_samples[series.node] = std::max(last_samples[series.node], series.buckets.back().last_time);
  }
  ASSIGN_OR_RETURN(std::optional<Time> until, Bookkeeper::NotedUntil(database));
  for (const auto& [host, last] : last_samples) {
    until = std::max(until, {last});
    if (!with_agent.contains(host)) RETURN_IF_ERROR(SaveStockSample(database, host, last));
  }
  return until ? SetFact(database, kNotedUntil, UnixMillis(*until)) : Status();
}

}  // namespace

Result<std::optional<Time>> Bookkeeper::NotedUntil(Database& database) {
  ASSIGN_OR_RETURN(const auto until, GetFact(database, kNotedUntil));
  return until ? std::optional(FromUnixMillis(*until)) : std::nullopt;
}

Bookkeeper::Bookkeeper(Ledger& ledger, SeriesStore& store, Retention retention, std::vector<Duty> duties)
    : Bookkeeper(ledger, store, std::move(duties)) {
  store_ = &store;
  retention_ = retention;
}

Bookkeeper::Bookkeeper(Ledger& ledger, SeriesFeed& series, std::vector<Duty> duties)
    : ledger_(ledger), series_(series) {
  for (Duty& duty : duties) {
    OutcomeLog log(duty.name);
    duties_.emplace_back(std::move(duty), std::move(log));
  }
}

bool Bookkeeper::Tend(Time now, const std::stop_token& stop) {
  std::string trouble;
  const auto report = [&](OutcomeLog& log, const Status& outcome) {
    log.Report(outcome);
    if (!outcome && trouble.empty()) trouble = outcome.error().message;
  };
  bool backlog = false;
  const auto report_part = [&](OutcomeLog& log, const Result<bool>& done) {
    report(log, done ? Status() : std::unexpected(done.error()));
    backlog |= done == false;
  };
  report(changes_log_, NoteNewSamples());
  report_part(refresh_log_, RefreshRuns(now, stop));
  for (auto& [duty, log] : duties_) report_part(log, duty.work(now, stop));
  if (store_ != nullptr && store_->WantsCheckpoint(now)) report(checkpoint_log_, Checkpoint(now));

  if (store_ != nullptr && now >= expiry_due_) {
    expiry_due_ = now + kExpiryPeriod;
    expired_ = Expire(backlog, now);
  }
  report(expiry_log_, expired_);

  const std::lock_guard lock(status_mutex_);
  if (trouble.empty()) status_.last_success = now;
  status_.error = std::move(trouble);
  return !backlog;
}

SourceStatus Bookkeeper::status() const {
  const std::lock_guard lock(status_mutex_);
  return status_;
}

Status Bookkeeper::NoteNewSamples() {
  return series_.ReportChanges([this](const SeriesChanges& changes) { return NoteChanges(changes); });
}

Status Bookkeeper::Checkpoint(Time now) {
  if (store_ == nullptr) return {};
  return store_->Checkpoint(now, [this](const SeriesChanges& changes) { return NoteChanges(changes); });
}

Status Bookkeeper::NoteChanges(const SeriesChanges& changes) {
  std::vector<Series> infos;
  for (const auto& [node, span] : changes) {
    const SeriesQuery query{.nodes = {node},
                            .signals = {Signal::kNodeInfo, Signal::kNodeMemoryTotal, Signal::kDeviceInfo,
                                        Signal::kDeviceUtilization},
                            .span = span,
                            .step = span.length()};
    RETURN_IF_ERROR(series_.Read(query, [&](Series series) { infos.push_back(std::move(series)); }));
  }
  return ledger_.Write([&](Database& database) -> Status {
    for (const auto& [node, span] : changes) {
      RETURN_IF_ERROR(
          MarkHostStale(database, node, {span.from - kLongestSegment, span.to + kLongestSegment}));
    }
    for (const auto& [duty, log] : duties_) {
      if (duty.note_changes) RETURN_IF_ERROR(duty.note_changes(database, changes));
    }
    RETURN_IF_ERROR(SaveLastSamples(database, infos));
    return SaveObservations(database, infos);
  });
}

// Whether none is left that is due. A run that cannot be refreshed does not hold up the others.
Result<bool> Bookkeeper::RefreshRuns(Time now, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto due, ledger_.Read([&](Database& db) { return LoadRunsToRefresh(db, now); }));
  std::optional<Error> trouble;
  size_t next = 0;
  bool broken_off = false;
  const std::function<bool()> in_time = StartRound(series_);
  const auto may_go_on = [&] {
    return next < std::min(due.size(), kMostRunsInRound) && !stop.stop_requested() && in_time();
  };
  while (may_go_on()) {
    std::vector<std::pair<int64_t, UsageUpdate>> updates;
    for (; may_go_on() && updates.size() < kRunsInTransaction; ++next) {
      auto update = PrepareUsageUpdate(due[next], ledger_, series_, now, in_time);
      if (update) {
        broken_off |= update->stale_from.has_value();
        updates.emplace_back(due[next], *std::move(update));
      } else {
        trouble = update.error();
      }
    }
    RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
      for (const auto& [run_id, update] : updates) RETURN_IF_ERROR(SaveUsage(database, run_id, update));
      return {};
    }));
  }
  if (trouble) return std::unexpected(*trouble);
  return next == due.size() && !broken_off;
}

Status Bookkeeper::Expire(bool backlog, Time now) {
  // Old series wait for a backlog of runs that may need them. The limit on size waits for nothing.
  Retention retention = retention_;
  if (backlog) retention.age = now.time_since_epoch();
  ASSIGN_OR_RETURN(const int64_t bytes, store_->Expire(retention, now));
  if (bytes <= retention.bytes) return {};
  return Fail(ErrorCode::kFailed, "the newest series alone take {}, and must stay; raise --retention-size",
              FormatBytes(static_cast<double>(bytes)));
}

}  // namespace fleetlens
