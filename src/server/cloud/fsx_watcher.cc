#include "server/cloud/fsx_watcher.h"

#include <algorithm>

namespace fleetlens {
namespace {

using aws::FsxFigures;
using aws::kFsxPeriod;

constexpr Duration kFsxKept = std::chrono::days(7);
constexpr Duration kFsxSettling = 2min;    // Until then the targets are still reporting a minute.
constexpr Duration kFsxReadAgain = 15min;  // For late reports. The length of a window is not billed.
constexpr Duration kFsxLongestLag = 10min;

constexpr Metric kFsxOperations =
    Gauge("fleetlens_fsx_operations_per_second", "Operations on the FSx file system, by kind.");

}  // namespace

const std::array<FsxFigure, 8> kFsxFigures = {{
    {"read_bytes_per_second", &FsxFigures::read_bytes_per_second,
     Gauge("fleetlens_fsx_read_bytes_per_second", "What all clients read from the FSx file system.")},
    {"written_bytes_per_second", &FsxFigures::written_bytes_per_second,
     Gauge("fleetlens_fsx_written_bytes_per_second", "What all clients write to the FSx file system.")},
    {"read_operations_per_second", &FsxFigures::read_operations_per_second, kFsxOperations, "read"},
    {"write_operations_per_second", &FsxFigures::write_operations_per_second, kFsxOperations, "write"},
    {"metadata_operations_per_second", &FsxFigures::metadata_operations_per_second, kFsxOperations,
     "metadata"},
    {"free_bytes", &FsxFigures::free_bytes,
     Gauge("fleetlens_fsx_free_bytes", "Free space on the FSx file system.")},
    {"fullest_target_free_bytes", &FsxFigures::fullest_target_free_bytes,
     Gauge("fleetlens_fsx_fullest_target_free_bytes", "Free space on its fullest storage target.")},
    {"client_connections", &FsxFigures::client_connections,
     Gauge("fleetlens_fsx_client_connections", "Connections between clients and the FSx file system.")},
}};

FsxWatcher::FsxWatcher(std::span<const std::string> ids, Duration poll_interval)
    : stale_after_(kFsxLongestLag + poll_interval) {
  for (const std::string& id : ids) file_systems_.try_emplace(id);
}

Status FsxWatcher::Update(const std::string& id, FileSystem& known, const FsxReader& read, Time now) {
  const Time until = AlignDown(now - kFsxSettling, kFsxPeriod);
  const Time oldest = until - kFsxKept;
  const TimeSpan span{std::max(std::min(known.read_until, until) - kFsxReadAgain, oldest), until};
  ASSIGN_OR_RETURN(aws::FsxMinutes fresh, read(id, span));
  known.read_until = until;

  const std::lock_guard lock(mutex_);
  aws::FsxMinutes& minutes = known.minutes;
  minutes.erase(minutes.begin(), minutes.lower_bound(oldest));
  minutes.erase(minutes.lower_bound(span.from), minutes.end());
  minutes.merge(fresh);
  if (minutes.empty()) {
    return Fail(ErrorCode::kNotFound,
                "CloudWatch has no figures for {}; check that it is an FSx for Lustre file system of this "
                "account and region",
                id);
  }
  if (const Time last = minutes.rbegin()->first + kFsxPeriod; now - last > kFsxLongestLag) {
    return Fail(ErrorCode::kUnavailable,
                "CloudWatch has no figures for {} since {}; check that it still exists", id,
                FormatRfc3339(last));
  }
  return {};
}

Status FsxWatcher::Poll(const FsxReader& read, Time now) {
  Status outcome;
  for (auto& [id, known] : file_systems_) {
    const Status updated = Update(id, known, read, now);
    const std::lock_guard lock(mutex_);
    known.error = updated ? "" : updated.error().message;
    if (outcome) outcome = updated;
  }
  return outcome;
}

std::vector<FsxNow> FsxWatcher::Current(Time now) const {
  const std::lock_guard lock(mutex_);
  std::vector<FsxNow> all;
  for (const auto& [id, known] : file_systems_) {
    FsxNow& current = all.emplace_back(FsxNow{.id = id, .error = known.error});
    const aws::FsxMinutes& minutes = known.minutes;
    if (!minutes.empty()) current.time = minutes.rbegin()->first + kFsxPeriod;
    for (auto minute = minutes.lower_bound(now - stale_after_ - kFsxPeriod); minute != minutes.end();
         ++minute) {
      for (const FsxFigure& figure : kFsxFigures) {
        if (const auto value = minute->second.*figure.member) current.figures.*figure.member = value;
      }
    }
  }
  return all;
}

Means FsxWatcher::History(const std::string& id, const FsxFigure& figure, const ChartGrid& grid) const {
  const std::lock_guard lock(mutex_);
  const aws::FsxMinutes& minutes = file_systems_.at(id).minutes;
  Means means;
  auto minute = minutes.lower_bound(grid.from);
  for (int64_t step = 1; step <= grid.size; ++step) {
    double sum = 0;
    int count = 0;
    for (; minute != minutes.end() && minute->first < grid.from + grid.step * step; ++minute) {
      const std::optional<double> value = minute->second.*figure.member;
      sum += value.value_or(0);
      count += value ? 1 : 0;
    }
    means.push_back(count > 0 ? std::optional(sum / count) : std::nullopt);
  }
  return means;
}

void FsxWatcher::AddMetrics(Time now, MetricSet& out) const {
  for (const FsxNow& current : Current(now)) {
    for (const FsxFigure& figure : kFsxFigures) {
      if (const auto value = current.figures.*figure.member)
        out.Add(figure.metric, {{"file_system_id", current.id}, {"kind", figure.kind}}, *value);
    }
  }
}

}  // namespace fleetlens
