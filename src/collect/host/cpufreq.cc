#include <array>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr AttributeRow Kilohertz(std::string_view file, Pace pace, Metric metric) {
  return {.file = file, .metric = metric, .pace = pace, .times = 1000};
}

constexpr std::array kRows = {
    Kilohertz("scaling_cur_freq", Pace::kLive,
              Gauge("node_cpu_scaling_frequency_hertz", "The CPU's clock, as the kernel knows it.")),
    Kilohertz("scaling_min_freq", Pace::kSlow,
              Gauge("node_cpu_scaling_frequency_min_hertz", "The lowest clock that the governor may pick.")),
    Kilohertz("scaling_max_freq", Pace::kSlow,
              Gauge("node_cpu_scaling_frequency_max_hertz", "The highest clock that the governor may pick.")),
    Kilohertz("cpuinfo_min_freq", Pace::kSlow,
              Gauge("node_cpu_frequency_min_hertz", "The hardware's lowest clock.")),
    Kilohertz("cpuinfo_max_freq", Pace::kSlow,
              Gauge("node_cpu_frequency_max_hertz", "The hardware's highest clock.")),
};
constexpr AttributeRow kHardwareClock =
    Kilohertz("cpuinfo_cur_freq", Pace::kLive,
              Gauge("node_cpu_frequency_hertz", "The CPU's clock, as the hardware gives it."));
constexpr Metric kGovernor =
    Gauge("node_cpu_scaling_governor", "1 for the governor in use, 0 for the others.");

Status Scan(const Roots& roots, AttributeCollector& series) {
  const std::string cpus = JoinPath(roots.sysfs, "devices/system/cpu");
  ASSIGN_OR_RETURN(const auto numbers, ListNumbered(cpus, "cpu"));
  for (const std::string& cpu : numbers) {
    const std::string folder = fmt::format("{}/cpu{}/cpufreq", cpus, cpu);
    if (!PathExists(folder)) continue;
    series.Add(folder, kRows, {{"cpu", cpu}});
    // Only root may read it, and where the driver cannot tell it says "<unknown>".
    if (IsDigits(series.Text(folder, kHardwareClock.file)))
      series.Add(folder, kHardwareClock, {{"cpu", cpu}});

    const std::string current = series.Text(folder, "scaling_governor");
    const std::string available = series.Text(folder, "scaling_available_governors");
    for (std::string_view rest = available; !current.empty() && !rest.empty();) {
      const std::string_view governor = TakeWord(rest);
      series.AddValue(kGovernor, {{"cpu", cpu}, {"governor", governor}}, governor == current ? 1 : 0);
    }
  }
  return {};
}

}  // namespace

std::unique_ptr<Collector> MakeCpufreqCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<AttributeCollector>(roots, buffer, Scan);
}

}  // namespace fleetlens
