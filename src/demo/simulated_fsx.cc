#include "demo/simulated_fsx.h"

#include <cmath>
#include <numbers>

#include "base/bytes.h"
#include "demo/simulator/random.h"

namespace fleetlens::demo {
namespace {

constexpr double kFsxBytes = 48.0 * 1024 * kGiB;
constexpr int kFsxTargets = 40;

// Jobs read all day, more by daylight, and write a checkpoint every half hour. It fills as the agents' /fsx
// does. A minute is the same whenever it is asked for.
aws::FsxFigures MadeUpMinute(Time time) {
  const int64_t minute = time.time_since_epoch() / aws::kFsxPeriod;
  Random noise = Random::Of(minute);
  const double day = Seconds(time - AlignDown(time, 24h)) / Seconds(24h);
  const double busy =
      (1 - 0.35 * std::cos(2 * std::numbers::pi * day)) * Random::Of(minute / 90, 1).Between(0.7, 1.3);
  const double read = 5.0 * kGiB * busy * noise.Between(0.85, 1.15);
  const double written = (minute % 30 < 3 ? 3.0 : 0.1) * kGiB * busy * noise.Between(0.8, 1.2);
  const double free = kFsxBytes * (0.4 - 0.1 * day);
  return {.read_bytes_per_second = read,
          .written_bytes_per_second = written,
          .read_operations_per_second = read / kMiB,
          .write_operations_per_second = written / (2 * kMiB),
          .metadata_operations_per_second = 900 * busy * noise.Between(0.6, 1.4),
          .free_bytes = free,
          .fullest_target_free_bytes = 0.7 * free / kFsxTargets,
          .client_connections = std::round(24 + 8 * busy)};
}

}  // namespace

void SimulateFsx(CloudOptions& options) {
  options.fsx_ids = {"fs-0de30de30de30de30"};
  options.fsx_reader = [](const std::string&, TimeSpan span) {
    aws::FsxMinutes minutes;
    for (Time time = span.from; time < span.to; time += aws::kFsxPeriod) minutes[time] = MadeUpMinute(time);
    return minutes;
  };
}

}  // namespace fleetlens::demo
