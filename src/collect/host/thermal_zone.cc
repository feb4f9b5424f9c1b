#include <array>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr AttributeRow kTemperature = {
    "temp", Gauge("node_thermal_zone_temp", "The zone's temperature in degrees Celsius."), Pace::kLive, 1e3};

constexpr auto kCoolingRows = std::to_array<AttributeRow>({
    {"cur_state", Gauge("node_cooling_device_cur_state", "How hard the device cools or throttles."),
     Pace::kLive},
    {"max_state", Gauge("node_cooling_device_max_state", "The device's highest state.")},
});

Status Scan(const Roots& roots, AttributeCollector& series) {
  const std::string root = JoinPath(roots.sysfs, "class/thermal");
  ASSIGN_OR_RETURN(const auto entries, ListFolder(root));
  for (std::string_view entry : entries) {
    const std::string folder = JoinPath(root, entry);
    if (ConsumePrefix(entry, "thermal_zone")) {
      series.Add(folder, kTemperature, {{"type", series.Text(folder, "type")}, {"zone", entry}});
    } else if (ConsumePrefix(entry, "cooling_device")) {
      series.Add(folder, kCoolingRows, {{"name", entry}, {"type", series.Text(folder, "type")}});
    }
  }
  return {};
}

}  // namespace

std::unique_ptr<Collector> MakeThermalZoneCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<AttributeCollector>(roots, buffer, Scan);
}

}  // namespace fleetlens
