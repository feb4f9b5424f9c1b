#include "collect/neuron/report.h"

#include <simdjson.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text.h"

namespace fleetlens::neuron {
namespace {

constexpr double kLongestPeriodSeconds = 3600;
constexpr double kLargestNumber = 0x1p64;  // Sums of such numbers stay finite.

using NamePair = std::pair<std::string_view, std::string_view>;

constexpr auto kInstanceLabels = std::to_array<NamePair>({
    {"instance_availability_zone", "availability_zone"},
    {"instance_id", "instance_id"},
    {"instance_name", "instance_name"},
    {"instance_type", "instance_type"},
    {"instance_region", "region"},
    {"subnet_id", "subnet_id"},
    {"ultraserver_id", "ultraserver_id"},
});

// Reports name the device only since Neuron 2.19.
constexpr auto kModelsByInstance = std::to_array<NamePair>({
    {"inf1", "inferentia"},
    {"inf2", "inferentia2"},
    {"trn1", "trainium"},
    {"trn2", "trainium2"},
});

// A place in a document. One that is missing, null or of another type just has nothing in it.
class Json {
 public:
  Json() = default;
  explicit Json(simdjson::dom::element element) : element_(element) {}

  bool exists() const { return element_.has_value(); }
  bool is_null() const { return element_ && element_->is_null(); }
  bool is_array() const { return element_ && element_->is_array(); }

  Json operator[](std::string_view key) const {
    simdjson::dom::element member;
    return element_ && element_->at_key(key).get(member) == simdjson::SUCCESS ? Json(member) : Json();
  }

  Json Or(const Json& other) const { return exists() && !is_null() ? *this : other; }

  // A group that has failed still carries zeros.
  Json UnlessFailed() const { return (*this)["error"].Text().empty() ? *this : Json(); }

  std::string_view Text() const { return As<std::string_view>().value_or(""); }

  std::optional<double> Number(double most = kLargestNumber) const {
    const auto number = As<double>();
    return number && *number >= 0 && *number <= most ? number : std::nullopt;
  }

  std::optional<int> Integer(int below) const {
    const auto number = Number(below - 1);
    return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
  }

  void ForEachItem(const auto& visit) const {
    if (const auto array = As<simdjson::dom::array>()) {
      for (const simdjson::dom::element item : *array) visit(Json(item));
    }
  }

  void ForEachMember(const auto& visit) const {
    if (const auto object = As<simdjson::dom::object>()) {
      for (const simdjson::dom::key_value_pair member : *object) visit(member.key, Json(member.value));
    }
  }

 private:
  template <typename T>
  std::optional<T> As() const {
    T value{};
    if (!element_ || element_->get(value) != simdjson::SUCCESS) return std::nullopt;
    return value;
  }

  std::optional<simdjson::dom::element> element_;
};

Numbers NumbersOf(const Json& object) {
  Numbers numbers;
  object.ForEachMember([&](std::string_view name, const Json& value) {
    if (const auto number = value.Number(); number && !name.empty()) numbers.emplace(name, *number);
  });
  return numbers;
}

void ForEachCore(const Json& cores, const auto& visit) {
  cores.ForEachMember([&](std::string_view name, const Json& value) {
    if (const auto core = ParseNumber<int>(name); core && *core >= 0 && *core < kMostCores)
      visit(*core, value);
  });
}

CoreMemory ParseCoreMemory(const Json& uses) {
  CoreMemory memory;
  for (size_t i = 0; i < kMemoryUses.size(); ++i) memory.by_use[i] = uses[kMemoryUses[i]].Number();
  bool whole = true;
  uses.ForEachMember([&](std::string_view, const Json& value) {
    const auto bytes = value.Number();
    whole &= bytes.has_value();
    memory.total = memory.total.value_or(0) + bytes.value_or(0);
  });
  if (!whole) memory.total.reset();
  return memory;
}

void ParseMemory(const Json& group, Runtime& runtime) {
  const Json used = group["neuron_runtime_used_bytes"];
  runtime.memory_bytes = NumbersOf(used);
  ForEachCore(used["usage_breakdown"]["neuroncore_memory_usage"],
              [&](int core, const Json& uses) { runtime.core_memory[core] = ParseCoreMemory(uses); });
  group["loaded_models"].ForEachItem([&](const Json& model) {
    model["subgraphs"].ForEachMember([&](std::string_view, const Json& subgraph) {
      const auto device = subgraph["neuron_device_index"].Integer(kMostCores);
      const auto core = subgraph["neuroncore_index"].Integer(kMostCores);
      if (device && core) runtime.models.push_back({*device, *core});
    });
  });
}

Runtime ParseRuntime(const Json& json) {
  Runtime runtime{.tag = std::string(json["neuron_runtime_tag"].Or(json["address"]).Text())};
  if (const auto pid = json["pid"].Integer(std::numeric_limits<int>::max()); pid > 0) runtime.pid = *pid;
  if (runtime.tag.empty() && runtime.pid) runtime.tag = std::to_string(*runtime.pid);

  const Json groups = json.UnlessFailed()["report"];
  ForEachCore(groups["neuroncore_counters"].UnlessFailed()["neuroncores_in_use"],
              [&](int core, const Json& counters) {
                const auto percent = counters["neuroncore_utilization"].Number(100);
                runtime.utilization[core] = percent ? std::optional(*percent / 100) : std::nullopt;
              });
  ParseMemory(groups["memory_used"].UnlessFailed(), runtime);
  runtime.vcpu_percent = NumbersOf(groups["neuron_runtime_vcpu_usage"].UnlessFailed()["vcpu_usage"]);
  const Json executions = groups["execution_stats"].Or(groups["inference_stats"]).UnlessFailed();
  runtime.errors = NumbersOf(executions["error_summary"]);
  runtime.statuses = NumbersOf(executions["execution_summary"].Or(executions["inference_summary"]));
  runtime.latency_seconds = NumbersOf(executions["latency_stats"]["total_latency"]);
  return runtime;
}

void ParseEcc(const Json& groups, Report& report) {
  const Json group = groups["neuron_hw_counters"].Or(groups["hw_counters"]).UnlessFailed();
  group["neuron_devices"].ForEachItem([&](const Json& device) {
    const auto index = device["neuron_device_index"].Integer(kMostCores);
    if (!index) return;
    Numbers events = NumbersOf(device);
    events.erase("neuron_device_index");
    report.ecc_events.emplace(*index, std::move(events));
  });
}

void NotePeriods(const Json& groups, Report& report) {
  groups.ForEachMember([&](std::string_view, const Json& group) {
    const double seconds = group.UnlessFailed()["period"].Number(kLongestPeriodSeconds).value_or(0);
    report.period = std::max(report.period, FromSeconds(seconds));
  });
}

void ParseSystem(const Json& groups, Report& report) {
  const Json vcpus = groups["vcpu_usage"].UnlessFailed();
  report.vcpu_percent = NumbersOf(vcpus["average_usage"]);
  vcpus["usage_data"].ForEachMember([&](std::string_view, const Json&) { ++report.vcpu_count; });
  report.memory_bytes = NumbersOf(groups["memory_info"].UnlessFailed());
  ParseEcc(groups, report);
  NotePeriods(groups, report);
}

std::optional<Hardware> ParseHardware(const Json& info, std::string_view instance_type) {
  Hardware hardware{.devices = info["neuron_device_count"].Integer(kMostCores).value_or(0),
                    .cores_per_device = info["neuroncore_per_device_count"].Integer(kMostCores).value_or(0),
                    .model = std::string(info["neuron_device_type"].Text())};
  const int cores = hardware.devices * hardware.cores_per_device;
  if (cores == 0 || cores > kMostCores) return std::nullopt;
  for (const auto& [family, model] : kModelsByInstance) {
    if (hardware.model.empty() && instance_type.starts_with(family)) hardware.model = model;
  }
  return hardware;
}

}  // namespace

Result<Report> ParseReport(std::string_view json) {
  simdjson::dom::parser parser;
  simdjson::dom::element element;
  if (const auto error = parser.parse(json.data(), json.size()).get(element); error != simdjson::SUCCESS) {
    return Invalid("it is not JSON: {}", simdjson::error_message(error));
  }
  const Json root(element);
  const Json runtimes = root["neuron_runtime_data"];
  if (!runtimes.exists() && !root["system_data"].exists()) return Invalid("it has no neuron_runtime_data");

  Report report;
  ParseSystem(root["system_data"], report);
  if (runtimes.is_array() || runtimes.is_null()) report.runtimes.emplace();
  runtimes.ForEachItem([&](const Json& runtime) {
    report.runtimes->push_back(ParseRuntime(runtime));
    ParseEcc(runtime.UnlessFailed()["report"], report);  // Where old releases have it.
    NotePeriods(runtime["report"], report);
  });
  // An error here may concern the instance's name alone, and leaves empty text, not false values.
  const Json instance = root["instance_info"].Or(root["instance_data"]);
  for (const auto& [field, label] : kInstanceLabels) {
    if (const std::string_view text = instance[field].Text(); !text.empty())
      report.instance.emplace(label, text);
  }
  report.hardware =
      ParseHardware(root["neuron_hardware_info"].UnlessFailed(), instance["instance_type"].Text());
  return report;
}

}  // namespace fleetlens::neuron
