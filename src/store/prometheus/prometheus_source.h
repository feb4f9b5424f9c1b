#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/bytes.h"
#include "base/log.h"
#include "store/prometheus/archive.h"
#include "store/prometheus/census.h"
#include "store/prometheus/follower.h"
#include "store/series/head.h"
#include "store/series/series_feed.h"

namespace fleetlens {

// The series that a Prometheus holds. Judges and pages read the same last hour again and again, node by node,
// so that much is followed into memory for all nodes at once. Anything older is asked for when it is read.
//
// Thread-safe, but Poll is for one thread.
class PrometheusSource final : public SeriesFeed {
 public:
  static constexpr Duration kLongestPeriod = 15s;

  struct Options {
    Duration period = kLongestPeriod;  // At which Poll is called.
    std::optional<Time> noted_until;   // An earlier server has reported the changes before this.
    int64_t memory_bytes = 256 * kMiB;
    std::function<Time()> now = Now;
  };

  // Contacts nothing.
  PrometheusSource(Querier& querier, Options options);

  // Catches up with Prometheus, and notes the changes.
  Status Poll(const std::stop_token& stop = {});

  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override;
  SeriesHealth health() const override;

 private:
  Status CatchUp(const std::stop_token& stop);
  void StartOverIfLost(Time now);
  Status TakeCensus(Time now);
  void Remember(ParsedWrite write);
  void ForgetOldSamples(Time now);
  std::optional<Columns> Recall(const std::string& node, const SeriesQuery& query) const;
  Status Ask(const SeriesQuery& query, const std::function<void(Series)>& receive) const;
  bool IsCurrent() const;  // With the mutex held.

  Querier& querier_;
  const Options options_;
  PrometheusArchive archive_;

  // For the thread that polls.
  Follower follower_;
  Census census_;
  TimeSpan unread_;  // Its changes are news, and the follower will not see them.
  Time census_due_;
  Time long_census_due_;
  ClusterWatch clusters_{"choose one with --prometheus-label cluster=NAME"};

  mutable std::mutex mutex_;  // Guards all below. It is not held while asking.
  Head recent_;
  TimeSpan held_;                            // What `recent_` has all of, as far as it had come,
  std::map<std::string, Time> lacks_until_;  // but for these nodes' late samples.
  std::optional<Time> caught_up_;
  std::string error_;
};

}  // namespace fleetlens
