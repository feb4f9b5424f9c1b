#include "aws/fsx_metrics.h"

#include <algorithm>
#include <array>
#include <vector>

#include "aws/metric_data.h"
#include "base/text.h"

namespace fleetlens::aws {
namespace {

constexpr std::string_view kFreeCapacity = "FreeDataStorageCapacity";
constexpr size_t kMinutesCompared = 5;

struct FsxStatistic {
  std::string_view metric;
  std::string_view name;
  std::optional<double> FsxFigures::* figure;
  double divisor = 1;
};

// Each storage target reports once a minute, so only a minute's Sum is the whole file system's.
constexpr auto kFsxStatistics = std::to_array<FsxStatistic>({
    {"DataReadBytes", "Sum", &FsxFigures::read_bytes_per_second, Seconds(kFsxPeriod)},
    {"DataWriteBytes", "Sum", &FsxFigures::written_bytes_per_second, Seconds(kFsxPeriod)},
    {"DataReadOperations", "Sum", &FsxFigures::read_operations_per_second, Seconds(kFsxPeriod)},
    {"DataWriteOperations", "Sum", &FsxFigures::write_operations_per_second, Seconds(kFsxPeriod)},
    {"MetadataOperations", "Sum", &FsxFigures::metadata_operations_per_second, Seconds(kFsxPeriod)},
    {kFreeCapacity, "Sum", &FsxFigures::free_bytes},
    {kFreeCapacity, "Minimum", &FsxFigures::fullest_target_free_bytes},
    {"ClientConnections", "Sum", &FsxFigures::client_connections},
});

// A file system never loses a target, so a minute with fewer reports than is usual before it lacks some.
void RemoveIncomplete(const MetricPoints& reports, FsxMinutes& minutes) {
  std::vector<double> earlier;
  for (const auto& [time, count] : reports) {
    std::vector<double> sorted = earlier;
    std::ranges::sort(sorted);
    if (!sorted.empty() && count < sorted[sorted.size() / 2]) minutes.erase(time);
    if (earlier.size() == kMinutesCompared) earlier.erase(earlier.begin());
    earlier.push_back(count);
  }
}

}  // namespace

Result<std::string> ParseFsxId(std::string_view text) {
  std::string id = ToLower(Cut(Trim(text), ".fsx.").first);
  std::string_view digits = id;
  if (!ConsumePrefix(digits, "fs-") || TakeWhile(digits, "0123456789abcdef").size() < 8 || !digits.empty()) {
    return Invalid(
        "'{}' is not a file system's id, like fs-0123456789abcdef0; 'aws fsx describe-file-systems' lists "
        "them",
        text);
  }
  return id;
}

Result<FsxMinutes> ReadFsxMinutes(Client& client, std::string_view id, TimeSpan span,
                                  const std::stop_token& stop) {
  std::vector<MetricQuery> queries;
  const auto ask = [&](std::string_view metric, std::string_view statistic) {
    queries.push_back({"AWS/FSx", metric, "FileSystemId", id, statistic});
  };
  for (const FsxStatistic& statistic : kFsxStatistics) ask(statistic.metric, statistic.name);
  ask(kFreeCapacity, "SampleCount");
  // The first minutes, too, need some before them to be compared with.
  const MetricWindow window{span.from - kFsxPeriod * int{kMinutesCompared}, span.to, kFsxPeriod};
  ASSIGN_OR_RETURN(const std::vector<MetricPoints> points, ReadMetricData(client, queries, window, stop));

  FsxMinutes minutes;
  for (size_t i = 0; i < kFsxStatistics.size(); ++i) {
    const FsxStatistic& statistic = kFsxStatistics[i];
    for (const auto& [time, value] : points[i]) {
      if (span.Contains(time)) minutes[time].*statistic.figure = value / statistic.divisor;
    }
  }
  RemoveIncomplete(points.back(), minutes);
  return minutes;
}

}  // namespace fleetlens::aws
