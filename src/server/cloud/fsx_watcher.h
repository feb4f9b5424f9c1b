#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/charts/grid.h"
#include "aws/fsx_metrics.h"
#include "prom/metric_set.h"

namespace fleetlens {

// As aws::ReadFsxMinutes.
using FsxReader = std::function<Result<aws::FsxMinutes>(const std::string& id, TimeSpan span)>;

struct FsxFigure {
  std::string_view name;  // In the API.
  std::optional<double> aws::FsxFigures::* member;
  Metric metric;
  std::string_view kind;  // That label of the metric, if it has it.
};

extern const std::array<FsxFigure, 8> kFsxFigures;

struct FsxNow {
  std::string id;
  std::optional<Time> time;  // The end of the last minute that is known, however long ago.
  aws::FsxFigures figures;   // The latest of each, unless that is stale.
  std::string error;         // Of the last poll.
};

// Keeps the last week of some FSx for Lustre file systems, in memory: CloudWatch has it for the next start.
// Poll is for one thread; the rest is thread-safe.
class FsxWatcher {
 public:
  FsxWatcher(std::span<const std::string> ids, Duration poll_interval);

  // The error is the first of any file system's. One that has no recent figures counts as failed.
  Status Poll(const FsxReader& read, Time now);

  // By id.
  std::vector<FsxNow> Current(Time now) const;

  // The mean of the known minutes in each step.
  Means History(const std::string& id, const FsxFigure& figure, const ChartGrid& grid) const;

  void AddMetrics(Time now, MetricSet& out) const;

 private:
  struct FileSystem {
    aws::FsxMinutes minutes;
    Time read_until;
    std::string error;
  };

  Status Update(const std::string& id, FileSystem& known, const FsxReader& read, Time now);

  const Duration stale_after_;
  mutable std::mutex mutex_;  // Guards `minutes` and `error`. It is not held while AWS is asked.
  std::map<std::string, FileSystem> file_systems_;
};

}  // namespace fleetlens
