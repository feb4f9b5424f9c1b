#include <array>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr Metric kInfo = Gauge("node_power_supply_info", "Always 1; the labels describe the power supply.");

constexpr AttributeRow Row(std::string_view file, std::string_view name, Pace pace, double per = 1) {
  return {file, Gauge(name, "The power supply's attribute of this name, without SI prefixes."), pace, per};
}

constexpr double kMicro = 1e6;

constexpr std::array kRows = {
    Row("online", "node_power_supply_online", Pace::kLive),
    Row("present", "node_power_supply_present", Pace::kLive),
    Row("capacity", "node_power_supply_capacity", Pace::kLive),
    Row("cycle_count", "node_power_supply_cyclecount", Pace::kSlow),
    Row("charge_now", "node_power_supply_charge_ampere", Pace::kLive, kMicro),
    Row("charge_full", "node_power_supply_charge_full", Pace::kSlow, kMicro),
    Row("charge_full_design", "node_power_supply_charge_full_design", Pace::kSlow, kMicro),
    Row("current_now", "node_power_supply_current_ampere", Pace::kLive, kMicro),
    Row("current_max", "node_power_supply_current_max", Pace::kSlow, kMicro),
    Row("energy_now", "node_power_supply_energy_watthour", Pace::kLive, kMicro),
    Row("energy_full", "node_power_supply_energy_full", Pace::kSlow, kMicro),
    Row("energy_full_design", "node_power_supply_energy_full_design", Pace::kSlow, kMicro),
    Row("power_now", "node_power_supply_power_watt", Pace::kLive, kMicro),
    Row("temp", "node_power_supply_temp_celsius", Pace::kLive, 10),
    Row("time_to_empty_now", "node_power_supply_time_to_empty_seconds", Pace::kLive),
    Row("time_to_full_now", "node_power_supply_time_to_full_seconds", Pace::kLive),
    Row("voltage_now", "node_power_supply_voltage_volt", Pace::kLive, kMicro),
    Row("voltage_min", "node_power_supply_voltage_min", Pace::kSlow, kMicro),
    Row("voltage_max", "node_power_supply_voltage_max", Pace::kSlow, kMicro),
    Row("voltage_min_design", "node_power_supply_voltage_min_design", Pace::kSlow, kMicro),
    Row("voltage_max_design", "node_power_supply_voltage_max_design", Pace::kSlow, kMicro),
};

Status Scan(const Roots& roots, AttributeCollector& series) {
  const std::string root = JoinPath(roots.sysfs, "class/power_supply");
  ASSIGN_OR_RETURN(const auto supplies, ListFolder(root, Entries::kFolders));
  for (const std::string& supply : supplies) {
    const std::string folder = JoinPath(root, supply);
    series.Add(folder, kRows, {{"power_supply", supply}});
    series.AddValue(kInfo,
                    {{"capacity_level", series.Text(folder, "capacity_level")},
                     {"charge_type", series.Text(folder, "charge_type")},
                     {"health", series.Text(folder, "health")},
                     {"manufacturer", series.Text(folder, "manufacturer")},
                     {"model_name", series.Text(folder, "model_name")},
                     {"power_supply", supply},
                     {"scope", series.Text(folder, "scope")},
                     {"serial_number", series.Text(folder, "serial_number")},
                     {"status", series.Watch(folder, "status")},
                     {"technology", series.Text(folder, "technology")},
                     {"type", series.Text(folder, "type")},
                     {"usb_type", series.Text(folder, "usb_type")}},
                    1);
  }
  return {};
}

}  // namespace

std::unique_ptr<Collector> MakePowerSupplyCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<AttributeCollector>(roots, buffer, Scan);
}

}  // namespace fleetlens
