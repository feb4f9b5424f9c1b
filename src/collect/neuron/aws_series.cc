#include "collect/neuron/aws_series.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"

namespace fleetlens::neuron {

struct AwsMetric {
  Metric metric;
  std::string_view first_label;
  std::string_view second_label;
  Label fixed_label;
};

namespace {

constexpr std::string_view kTag = "runtime_tag";

constexpr AwsMetric CoreMemoryMetric(std::string_view name, std::string_view help) {
  return {
      Gauge(name, help), kTag, "neuroncore", {"memory_location", "None"}};  // Python's None, as AWS has it.
}

constexpr AwsMetric kUtilization{
    Gauge("neuroncore_utilization_ratio", "The share of time in which the core worked."), kTag, "neuroncore"};
constexpr AwsMetric kRuntimeVcpus{Gauge("neuron_runtime_vcpu_usage_ratio", "The runtime's use of vCPUs."),
                                  kTag, "usage_type"};
constexpr AwsMetric kRuntimeMemory{Gauge("neuron_runtime_memory_used_bytes", "The runtime's memory."), kTag,
                                   "memory_location"};
constexpr std::array<AwsMetric, kMemoryUses.size()> kCoreMemory = {
    CoreMemoryMetric("neuroncore_memory_usage_constants", "Bytes of constants and weights."),
    CoreMemoryMetric("neuroncore_memory_usage_model_code", "Bytes of the models' code."),
    CoreMemoryMetric("neuroncore_memory_usage_model_shared_scratchpad", "Bytes of the models' scratchpad."),
    CoreMemoryMetric("neuroncore_memory_usage_runtime_memory", "Bytes that the runtime itself uses."),
    CoreMemoryMetric("neuroncore_memory_usage_tensors", "Bytes of tensors."),
};
constexpr AwsMetric kErrors{Counter("execution_errors_total", "Errors in executions."), kTag, "error_type"};
constexpr AwsMetric kStatuses{Counter("execution_status_total", "Executions, by outcome."), kTag,
                              "status_type"};
constexpr AwsMetric kLatency{
    Gauge("execution_latency_seconds", "The latency of executions in the last period with any."), kTag,
    "percentile"};
constexpr AwsMetric kEcc{Counter("hardware_ecc_events_total", "ECC events."), "neuron_device_index",
                         "event_type"};
constexpr AwsMetric kVcpuCount{Gauge("system_vcpu_count", "The instance's vCPUs.")};
constexpr AwsMetric kVcpus{Gauge("system_vcpu_usage_ratio", "The mean use of all vCPUs."), "usage_type"};
constexpr std::array kSystemMemory = {
    AwsMetric{Gauge("system_memory_total_bytes", "The instance's memory.")},
    AwsMetric{Gauge("system_memory_used_bytes", "Memory in use.")},
    AwsMetric{Gauge("system_swap_total_bytes", "The instance's swap space.")},
    AwsMetric{Gauge("system_swap_used_bytes", "Swap space in use.")},
};
constexpr AwsMetric kInstance{Gauge("instance_info", "Always 1.")};
constexpr AwsMetric kHardware{Gauge("neuron_hardware_info", "Always 1."), "neuron_device_count",
                              "neuroncore_per_device_count"};

// Nothing unless all are there.
std::optional<double> Sum(const Numbers& numbers, std::initializer_list<std::string_view> names) {
  double sum = 0;
  for (const std::string_view name : names) {
    const auto found = numbers.find(name);
    if (found == numbers.end()) return std::nullopt;
    sum += found->second;
  }
  return sum;
}

}  // namespace

void AwsSeries::Take(const Report& report, Time now) {
  // A failed look-up of the instance must not give every series other labels.
  for (const auto& [label, value] : report.instance) instance_[label] = value;
  std::erase_if(counters_, [&](const auto& entry) {
    return std::get<0>(entry.first) != &kEcc && now - entry.second.seen > kCounterLife;
  });

  const std::map<Key, double> earlier = std::exchange(gauges_, {});
  TakeSystem(report, now);
  if (!report.runtimes) return;
  for (const Runtime& runtime : *report.runtimes) TakeRuntime(runtime, now);

  // Executions can take longer than a period. As in AWS's script, a latency stands until there is another.
  for (const auto& [key, value] : earlier) {
    if (std::get<0>(key) == &kLatency &&
        std::ranges::count(*report.runtimes, std::get<1>(key), &Runtime::tag) > 0) {
      gauges_.emplace(key, value);
    }
  }
}

void AwsSeries::TakeRuntime(const Runtime& runtime, Time now) {
  const Groups groups = selection_.GroupsOf(runtime.tag);
  if (groups.contains(Group::kCoreCounters)) {
    for (const auto& [core, ratio] : runtime.utilization) {
      if (!ratio) continue;
      // The periods of two runtimes are not quite the same, so their shares can add up to more than all.
      double& sum = gauges_[{&kUtilization, runtime.tag, std::to_string(core)}];
      sum = std::min(sum + *ratio, 1.0);
    }
  }
  if (groups.contains(Group::kMemoryUsed)) TakeMemory(runtime);
  if (groups.contains(Group::kRuntimeVcpus)) {
    for (const auto& [type, percent] : runtime.vcpu_percent)
      gauges_[{&kRuntimeVcpus, runtime.tag, type}] += percent / 100;
  }
  if (groups.contains(Group::kExecutions)) {
    Accumulate(kErrors, runtime.tag, runtime.errors, now);
    Accumulate(kStatuses, runtime.tag, runtime.statuses, now);
    // Percentiles cannot be merged. The worst one bounds the true one, and the least p0 is exact.
    for (const auto& [percentile, seconds] : runtime.latency_seconds) {
      double& kept = gauges_.try_emplace({&kLatency, runtime.tag, percentile}, seconds).first->second;
      kept = percentile == "p0" ? std::min(kept, seconds) : std::max(kept, seconds);
    }
  }
}

void AwsSeries::TakeMemory(const Runtime& runtime) {
  for (const auto& [place, bytes] : runtime.memory_bytes)
    gauges_[{&kRuntimeMemory, runtime.tag, place}] += bytes;
  for (const auto& [core, memory] : runtime.core_memory) {
    for (size_t i = 0; i < kCoreMemory.size(); ++i) {
      if (memory.by_use[i])
        gauges_[{&kCoreMemory[i], runtime.tag, std::to_string(core)}] += *memory.by_use[i];
    }
  }
}

void AwsSeries::TakeSystem(const Report& report, Time now) {
  if (!instance_.empty()) gauges_[{&kInstance, "", ""}] = 1;
  if (const auto& hardware = report.hardware) {
    gauges_[{&kHardware, std::to_string(hardware->devices), std::to_string(hardware->cores_per_device)}] = 1;
  }
  if (selection_.system.contains(Group::kVcpus)) {
    if (report.vcpu_count > 0) gauges_[{&kVcpuCount, "", ""}] = static_cast<double>(report.vcpu_count);
    const auto set = [&](const char* type, std::initializer_list<std::string_view> parts) {
      if (const auto percent = Sum(report.vcpu_percent, parts))
        gauges_[{&kVcpus, type, ""}] = std::min(*percent, 100.0) / 100;
    };
    set("user", {"user", "nice"});
    set("system", {"system", "io_wait", "irq", "soft_irq"});
  }
  if (selection_.system.contains(Group::kMemoryInfo)) {
    for (const AwsMetric& memory : kSystemMemory) {
      const std::string_view field = memory.metric.name.substr(std::string_view("system_").size());
      if (const auto bytes = Sum(report.memory_bytes, {field})) gauges_[{&memory, "", ""}] = *bytes;
    }
  }
  if (selection_.system.contains(Group::kEcc)) {
    for (const auto& [device, events] : report.ecc_events)
      Accumulate(kEcc, std::to_string(device), events, now);
  }
}

void AwsSeries::Accumulate(const AwsMetric& metric, const std::string& owner, const Numbers& counts,
                           Time now) {
  for (const auto& [type, count] : counts) {
    const Key key{&metric, owner, type};
    if (counters_.size() >= kMostCounters && !counters_.contains(key)) continue;
    Count& total = counters_[key];
    total = {total.value + count, now};
  }
}

void AwsSeries::AddCounters(MetricSet& out) const {
  std::vector<Label> labels;
  for (const auto& [key, count] : counters_) Add(key, count.value, {}, labels, out);
}

void AwsSeries::AddGauges(const Holdings<int>& cores, MetricSet& out) const {
  std::vector<Label> labels;
  for (const auto& [key, value] : gauges_) {
    const auto& [metric, first, second] = key;
    const auto core = metric->second_label == "neuroncore" ? ParseNumber<int>(second) : std::nullopt;
    Add(key, value, cores.Of(core.value_or(-1)), labels, out);
  }
}

void AwsSeries::Add(const Key& key, double value, const Holders& holders, std::vector<Label>& labels,
                    MetricSet& out) const {
  const auto& [metric, first, second] = key;
  labels.assign({{metric->first_label, first}, {metric->second_label, second}, metric->fixed_label});
  for (const auto& [name, text] : instance_) labels.push_back({name, text});
  AddForHolders(metric->metric, labels, value, Figure::kAmount, holders, out);
}

}  // namespace fleetlens::neuron
