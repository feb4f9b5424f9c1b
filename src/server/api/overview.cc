#include <algorithm>

#include "analysis/latest.h"
#include "base/text.h"
#include "server/api/cluster_now.h"
#include "server/api/finding_json.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/run_json.h"
#include "server/slurm_metrics.h"

namespace fleetlens {
namespace {

using enum Signal;

struct Accelerator {
  Device device;
  LatestValues values;
  std::vector<std::string> pods;
};

struct Totals {
  int64_t reporting = 0;
  int64_t accelerators = 0;
  std::optional<int64_t> allocated;
  Integral utilization;
  std::optional<double> power_watts;
};

// Those that the ledger knows, those that it has yet to learn of, and the rest of the scheduler's count.
std::vector<Accelerator> AcceleratorsOf(const NodeRecord& record, std::span<const Observation<Device>> known,
                                        std::map<std::string, LatestValues> latest) {
  std::vector<Accelerator> all;
  for (const Observation<Device>& seen : known) {
    const auto entry = latest.extract(seen.what.id);
    all.push_back({seen.what, entry ? std::move(entry.mapped()) : LatestValues()});
  }
  for (auto& [id, values] : latest) all.push_back({{.id = id}, std::move(values)});
  if (record.scheduler) all.resize(std::max(all.size(), static_cast<size_t>(record.scheduler->gpus)));
  return all;
}

// Notes in each accelerator the pods that it had at the node's latest sample.
Status AddPodsOfDevices(const PresentNode& node, Time latest, const SeriesSource& source,
                        std::span<Accelerator> all) {
  if (all.empty() || node.tenants.empty() || node.tenants.front().share.pods.empty()) return {};
  const SeriesQuery query{
      .nodes = node.record.hosts, .signals = {Signal::kDevicePod}, .span = {latest - 1min, latest + 1ms}};
  return source.Read(query, [&](const Series& series) {
    for (Accelerator& one : all) {
      if (one.device.id == series.subject) one.pods.push_back(PodNameOf(series));
    }
  });
}

// Null unless the scheduler leaves no doubt. Several jobs may hold shards of one.
Json HolderJson(const PresentNode& node, const Accelerator& accelerator, size_t devices) {
  const Device& device = accelerator.device;
  const auto has_it = [&](const Pod& pod) {
    return !pod.end && std::ranges::count(accelerator.pods, pod.name) > 0;
  };
  std::vector<std::string_view> holders;
  for (const auto& [display_id, name, user, share] : node.tenants) {
    const bool holds_all = share.gpus > 0 ? share.gpus >= static_cast<int>(devices) : share.whole;
    const bool in_doubt = std::ranges::any_of(share.pods, [](const Pod& pod) { return pod.end.has_value(); });
    if ((holds_all && !in_doubt) || std::ranges::any_of(share.pods, has_it) ||
        std::ranges::count(share.grants, device.scheduler_index, &GpuGrant::index) > 0)
      holders.push_back(display_id);
  }
  return holders.size() == 1 ? Json(holders.front()) : Json();
}

Json SeverityJson(const PresentNode& node, const Device& device) {
  std::optional<Severity> gravest;
  for (const Finding& finding : node.findings) {
    // A MIG instance's faults are its board's.
    const bool named = !finding.device.empty() &&
                       (finding.device == device.id || finding.device == Cut(device.id, "/").first);
    if (named) gravest = std::max(gravest, {finding.severity});
  }
  return gravest ? Json(NameOf(*gravest)) : Json();
}

Json DevicesJson(const PresentNode& node, std::span<const Accelerator> all) {
  const auto column = [&](Signal signal) {
    return ToArray(all, [&](const Accelerator& one) { return ToJson(ValueOf(one.values, signal)); });
  };
  return {{"index", ToArray(all, [](const Accelerator& one) { return ToJson(one.device.index); })},
          {"job", ToArray(all, [&](const Accelerator& one) { return HolderJson(node, one, all.size()); })},
          {"severity", ToArray(all, [&](const Accelerator& one) { return SeverityJson(node, one.device); })},
          {"utilization", column(kDeviceUtilization)},
          {"temperature_celsius", column(kDeviceTemperature)},
          {"power_watts", column(kDevicePower)},
          {"power_limit_watts", column(kDevicePowerLimit)},
          {"memory_used_bytes", column(kDeviceMemoryUsed)},
          {"memory_total_bytes",
           ToArray(all, [](const Accelerator& one) { return ToJson(MemoryTotalOf(one.values)); })}};
}

void Count(const SchedulerNode* current, std::span<const Accelerator> all, Totals& totals) {
  totals.accelerators += std::ssize(all);
  if (current != nullptr) {
    // Slurm does not count NeuronCores, nor GPUs that are no GRES. They go with the whole node.
    const int64_t with_node = current->state == "ALLOCATED" ? std::ssize(all) : 0;
    totals.allocated =
        totals.allocated.value_or(0) + (current->gpus > 0 ? current->gpus_allocated : with_node);
  }
  for (const auto& [device, values, pods] : all) {
    if (const auto utilization = ValueOf(values, kDeviceUtilization))
      totals.utilization = {totals.utilization.amount + *utilization, totals.utilization.seconds + 1};
    // A MIG instance reports its whole board's power.
    const auto power = ValueOf(values, kDevicePower);
    if (power && KindOf(device) != DeviceKind::kMigInstance)
      totals.power_watts = totals.power_watts.value_or(0) + *power;
  }
}

Json NodeJson(const PresentNode& node, const LatestReadings& latest,
              std::span<const Accelerator> accelerators, const Call& call) {
  const NodeRecord& record = node.record;
  const SchedulerNode* current = CurrentState(record, call);
  const Instance instance = LatestInstance(record, call);
  const auto busy_cores = ValueOf(latest.node, kNodeCpuTime);
  const int cpus = record.scheduler ? record.scheduler->cpus : 0;
  return {{"name", record.name},
          {"state", ToJson(StateText(record, call))},
          {"condition", current != nullptr ? Json(ConditionOf(*current)) : Json()},
          {"reason", current != nullptr ? ToJson(current->reason) : Json()},
          {"partitions", record.scheduler ? Json(record.scheduler->partitions) : Json::array()},
          {"instance_id", ToJson(instance.instance_id)},
          {"instance_type", ToJson(instance.instance_type)},
          {"reporting", ReportingJson(latest.time.has_value(), call)},
          {"last_seen", ToJson(std::max(latest.time, record.last_report))},
          {"ongoing", NodeTroublesJson(record.name, node.findings)},
          {"jobs", TenantsJson(node)},
          {"cpu_utilization", busy_cores && cpus > 0 ? ToJson(*busy_cores / cpus) : Json()},
          {"memory_used_bytes", ToJson(ValueOf(latest.node, kNodeMemoryUsed))},
          {"memory_total_bytes", ToJson(ValueOf(latest.node, kNodeMemoryTotal))},
          {"devices", DevicesJson(node, accelerators)}};
}

}  // namespace

Result<HttpResponse> GetOverview(const Call& call) {
  ASSIGN_OR_RETURN(const std::vector<PresentNode> nodes, LoadPresentNodes(call));
  std::vector<std::vector<Observation<Device>>> devices;
  RETURN_IF_ERROR(call.services.ledger.Read([&](Database& database) -> Status {
    for (const PresentNode& node : nodes) {
      ASSIGN_OR_RETURN(devices.emplace_back(), LoadDevices(database, node.record));
    }
    return {};
  }));

  Totals totals;
  Json items = Json::array();
  for (size_t i = 0; i < nodes.size(); ++i) {
    const NodeRecord& record = nodes[i].record;
    ASSIGN_OR_RETURN(LatestReadings latest, ReadLatest(record.hosts, call.services.series, call.now));
    std::vector<Accelerator> accelerators = AcceleratorsOf(record, devices[i], std::move(latest.devices));
    if (latest.time)
      RETURN_IF_ERROR(AddPodsOfDevices(nodes[i], *latest.time, call.services.series, accelerators));
    totals.reporting += latest.time ? 1 : 0;
    Count(CurrentState(record, call), accelerators, totals);
    items.push_back(NodeJson(nodes[i], latest, accelerators, call));
  }
  return JsonReply({{"time", ToJson(call.now)},
                    {"cluster", ToJson(call.scheduler.cluster)},
                    {"totals",
                     {{"nodes", nodes.size()},
                      {"reporting", call.services.series.health().current ? Json(totals.reporting) : Json()},
                      {"accelerators", totals.accelerators},
                      {"accelerators_allocated", ToJson(totals.allocated)},
                      {"utilization", ToJson(totals.utilization.mean())},
                      {"power_watts", ToJson(totals.power_watts)}}},
                    {"scheduler", SchedulerJson(call.scheduler)},
                    {"nodes", std::move(items)}});  // Last, as an object that grows copies what it has.
}

}  // namespace fleetlens
