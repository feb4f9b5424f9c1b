// https://docs.kernel.org/hwmon/sysfs-interface.html
#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr Metric kChipName = Gauge("node_hwmon_chip_names", "Always 1; the label gives the chip's own name.");
constexpr Metric kSensorLabel =
    Gauge("node_hwmon_sensor_label", "Always 1; the label says what the sensor measures.");
constexpr Metric kFrequency = Gauge("node_hwmon_freq_freq_mhz", "A clock of the chip.");
constexpr std::string_view kHelp = "The attribute of this name of a hardware sensor.";

struct Unit {
  std::string_view suffix;
  double per = 1;
};

struct SensorType {
  std::string_view name;
  Unit unit;
};

constexpr auto kTypes = std::to_array<SensorType>({
    {"cpu", {"_volts", 1e3}},
    {"curr", {"_amps", 1e3}},
    {"energy", {"_joule_total", 1e6}},
    {"fan", {"_rpm"}},
    {"freq"},
    {"humidity", {"", 1e6}},
    {"in", {"_volts", 1e3}},
    {"intrusion"},
    {"power", {"_watt", 1e6}},
    {"pwm"},
    {"temp", {"_celsius", 1e3}},
});

constexpr auto kChipRows = std::to_array<AttributeRow>({
    {"beep_enable", Gauge("node_hwmon_beep_enabled", "1 if the chip may beep.")},
    {"update_interval", Gauge("node_hwmon_update_interval_seconds", "How often the chip measures."),
     Pace::kSlow, 1e3},
    {"vrm", Gauge("node_hwmon_voltage_regulator_version", "The version of the voltage regulator.")},
});

// The files of one sensor, such as temp1, by what follows its name, such as "input".
struct Sensor {
  const SensorType* type = nullptr;
  std::map<std::string, std::string, std::less<>> paths;
};

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

// In lower case, with '_' for all that a metric's name cannot hold, but not at the ends.
std::string Clean(std::string_view text) {
  std::string clean = ToLower(text);
  std::ranges::replace_if(clean, [](char c) { return c != ':' && !IsNamePart({&c, 1}); }, '_');
  clean.erase(clean.find_last_not_of('_') + 1);
  return clean.erase(0, clean.find_first_not_of('_'));
}

Unit UnitOf(const SensorType& type, std::string_view item) {
  if (item == "fault" || item == "alarm") return {};
  if (item == "beep") return {"_enabled"};
  if (type.name == "temp" && item == "type") return {};
  if (type.name == "fan" && !IsAnyOf(item, {"input", "min", "max", "target"})) return {};
  if (type.name == "power" && item == "accuracy") return {"", 1e6};
  if (type.name == "power" && item.starts_with("average_interval")) return {"_seconds", 1e3};
  return type.unit;
}

Pace PaceOf(std::string_view item) {
  const bool measured = IsAnyOf(item, {"", "input", "average", "fault"}) || item.ends_with("alarm") ||
                        item.ends_with("highest") || item.ends_with("lowest");
  return measured ? Pace::kLive : Pace::kSlow;
}

void FindSensors(const std::string& folder, std::map<std::string, Sensor>& sensors) {
  for (const std::string& file : ListFolder(folder).value_or(std::vector<std::string>())) {
    std::string_view rest = file;
    const auto* type =
        std::ranges::find(kTypes, TakeWhile(rest, "abcdefghijklmnopqrstuvwxyz"), &SensorType::name);
    const auto number = ParseNumber<unsigned>(TakeWhile(rest, "0123456789"));
    if (type == kTypes.end() || !number || !(rest.empty() || ConsumePrefix(rest, "_"))) continue;
    if (rest.ends_with("reset_history")) continue;  // It can only be written.
    Sensor& sensor = sensors[fmt::format("{}{}", type->name, *number)];
    sensor.type = type;
    sensor.paths[std::string(rest)] = JoinPath(folder, file);
  }
}

void AddSensor(std::string_view chip, std::string_view name, const Sensor& sensor,
               AttributeCollector& series) {
  std::string label;
  if (const auto found = sensor.paths.find("label"); found != sensor.paths.end()) {
    label = series.Text(ParentPath(found->second), BaseName(found->second));
    if (!label.empty())
      series.AddValue(kSensorLabel, {{"chip", chip}, {"sensor", name}, {"label", label}}, 1);
  }
  for (const auto& [item, path] : sensor.paths) {
    if (item == "label") continue;
    if (sensor.type->name == "freq" && item == "input") {
      series.Add(ParentPath(path), {BaseName(path), kFrequency, Pace::kLive, 1e6},
                 {{"chip", chip}, {"sensor", label.empty() ? name : label}});
      continue;
    }
    const bool is_main = item.empty() || (item == "input" && !sensor.paths.contains(""));
    const Unit unit = UnitOf(*sensor.type, item);
    const std::string metric =
        fmt::format("node_hwmon_{}{}{}", sensor.type->name, is_main ? "" : "_" + Clean(item), unit.suffix);
    const MetricType type = metric.ends_with("_total") ? MetricType::kCounter : MetricType::kGauge;
    series.Add(ParentPath(path), {BaseName(path), {metric, type, kHelp}, PaceOf(item), unit.per},
               {{"chip", chip}, {"sensor", name}});
  }
}

struct Chip {
  std::string folder;
  std::string name;
  std::string id;
};

// The numbers of hwmon's folders depend on the order in which drivers load, so they are the last resort.
std::string IdOf(const Chip& chip) {
  const std::unique_ptr<char, void (*)(void*)> device(
      realpath(JoinPath(chip.folder, "device").c_str(), nullptr), std::free);
  if (device)
    return fmt::format("{}_{}", Clean(BaseName(ParentPath(device.get()))), Clean(BaseName(device.get())));
  return chip.name.empty() ? Clean(BaseName(chip.folder)) : chip.name;
}

// Appends `suffix` of each chip to the ids that several have.
void TellApart(std::vector<Chip>& chips, std::string_view (*suffix)(const Chip&)) {
  std::map<std::string, int> uses;
  for (const Chip& chip : chips) ++uses[chip.id];
  for (Chip& chip : chips) {
    if (uses[chip.id] > 1 && !suffix(chip).empty()) chip.id = fmt::format("{}_{}", chip.id, suffix(chip));
  }
}

Status Scan(const Roots& roots, AttributeCollector& series) {
  const std::string root = JoinPath(roots.sysfs, "class/hwmon");
  ASSIGN_OR_RETURN(const auto entries, ListFolder(root, Entries::kFolders));
  std::vector<Chip> chips;
  for (const std::string& entry : entries) {
    Chip& chip = chips.emplace_back(Chip{.folder = JoinPath(root, entry)});
    chip.name = Clean(series.Text(chip.folder, "name"));
    chip.id = IdOf(chip);
  }
  TellApart(chips, [](const Chip& chip) -> std::string_view { return chip.name; });
  TellApart(chips, [](const Chip& chip) { return BaseName(chip.folder); });

  for (const Chip& chip : chips) {
    if (!chip.name.empty()) series.AddValue(kChipName, {{"chip", chip.id}, {"chip_name", chip.name}}, 1);
    for (const AttributeRow& row : kChipRows) {
      series.Add(chip.folder, row, {{"chip", chip.id}, {"sensor", fmt::format("{}0", row.file)}});
    }
    std::map<std::string, Sensor> sensors;
    FindSensors(chip.folder, sensors);
    FindSensors(JoinPath(chip.folder, "device"), sensors);  // Where older drivers put them.
    for (const auto& [name, sensor] : sensors) AddSensor(chip.id, name, sensor, series);
  }
  return {};
}

}  // namespace

std::unique_ptr<Collector> MakeHwmonCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<AttributeCollector>(roots, buffer, Scan);
}

}  // namespace fleetlens
