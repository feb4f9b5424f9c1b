#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "model/series_source.h"
#include "prom/querier.h"
#include "store/series/chunk.h"

namespace fleetlens {

// Reads any span of some nodes' signals from a Prometheus, and keeps none of them.
//
// A node's series may name it in any of five labels, and a selector has no "or". So there are ten kinds of
// selector, with and without stock rows, and it learns which of them a site has any use for.
class PrometheusArchive final : public SeriesSource {
 public:
  PrometheusArchive(Querier& querier, std::function<Time()> now) : querier_(querier), now_(std::move(now)) {}

  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override;

  // Spares it asking whether such series exist, or corrects an answer. Thread-safe.
  void NoteSeries(const WrittenSeries& series);

 private:
  struct Kind {
    std::string_view node_label;
    bool stock = false;

    auto operator<=>(const Kind&) const = default;
  };

  using ColumnsByHost = std::map<std::string, Columns>;

  Result<ColumnsByHost> Fetch(std::span<const std::string> hosts, const SeriesQuery& query,
                              TimeSpan span) const;
  Result<bool> MayExist(Kind kind, TimeSpan span) const;

  Querier& querier_;
  const std::function<Time()> now_;

  mutable std::mutex mutex_;  // Guards all below. It is not held while asking.
  mutable std::set<Kind> in_use_;
  mutable std::map<std::pair<Kind, Time>, Time>
      empty_until_;  // By the start of a week, how long to believe it.
};

}  // namespace fleetlens
