#include <ctime>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr Metric kTime = Gauge("node_time_seconds", "The node's clock, in Unix time.");
constexpr Metric kZone = Gauge("node_time_zone_offset_seconds", "How far local time is ahead of UTC.");
constexpr Metric kAvailable =
    Gauge("node_time_clocksource_available_info", "Always 1; a clock source that the kernel could use.");
constexpr Metric kCurrent = Gauge("node_time_clocksource_current_info", "Always 1; the clock source in use.");

Status ScanClockSources(const Roots& roots, AttributeCollector& series) {
  const std::string root = JoinPath(roots.sysfs, "devices/system/clocksource");
  ASSIGN_OR_RETURN(const auto devices, ListNumbered(root, "clocksource"));
  for (const std::string& device : devices) {
    const std::string folder = fmt::format("{}/clocksource{}", root, device);
    const std::string available = series.Text(folder, "available_clocksource");
    for (std::string_view rest = available; !rest.empty();) {
      series.AddValue(kAvailable, {{"clocksource", TakeWord(rest)}, {"device", device}}, 1);
    }
    const std::string current = series.Text(folder, "current_clocksource");
    if (!current.empty()) series.AddValue(kCurrent, {{"clocksource", current}, {"device", device}}, 1);
  }
  return {};
}

class TimeCollector final : public Collector {
 public:
  TimeCollector(const Roots& roots, ReadBuffer& buffer) : sources_(roots, buffer, ScanClockSources) {}

  Status Collect(Time now, MetricSet& out) override {
    out.Add(kTime, Seconds(now.time_since_epoch()));
    const time_t seconds = std::chrono::system_clock::to_time_t(now);
    if (tm local{}; localtime_r(&seconds, &local) != nullptr) {
      out.Add(kZone, {{"time_zone", local.tm_zone}}, static_cast<double>(local.tm_gmtoff));
    }
    return Combine({Status(), sources_.Collect(now, out)});
  }

 private:
  AttributeCollector sources_;
};

}  // namespace

std::unique_ptr<Collector> MakeTimeCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<TimeCollector>(roots, buffer);
}

}  // namespace fleetlens
