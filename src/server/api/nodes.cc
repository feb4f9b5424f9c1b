#include <algorithm>

#include "analysis/latest.h"
#include "base/text.h"
#include "history/node_findings.h"
#include "server/api/cluster_now.h"
#include "server/api/finding_json.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/own_jobs.h"
#include "server/api/run_json.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/node_table.h"

namespace fleetlens {
namespace {

constexpr int kMostInstances = 100;
constexpr int kRecentRuns = 10;
constexpr Duration kPeakPeriod = 5min;

std::optional<double> MeanUtilization(const LatestReadings& latest) {
  Integral total;
  for (const auto& [id, values] : latest.devices) {
    if (const auto value = ValueOf(values, Signal::kDeviceUtilization))
      total = {total.amount + *value, total.seconds + 1};
  }
  return total.mean();
}

Result<Json> NodeJson(const NodeRecord& record, const LatestReadings& latest,
                      std::span<const Finding> findings, const Call& call) {
  ASSIGN_OR_RETURN(
      const auto peak,
      ReadPeakUtilization(record.hosts, {call.now - kPeakPeriod, call.now + 1min}, call.services.series));
  const SchedulerNode* current = CurrentState(record, call);
  const auto now = [&](auto SchedulerNode::* field) {
    return current != nullptr ? ToJson(current->*field) : Json();
  };
  const auto last = [&](auto SchedulerNode::* field) {
    return record.scheduler ? ToJson(*record.scheduler.*field) : Json();
  };
  const Instance instance = LatestInstance(record, call);
  const auto seen = std::max(latest.time, record.last_report);
  const int accelerators =
      std::max(record.scheduler ? record.scheduler->gpus : 0, static_cast<int>(latest.devices.size()));

  // Slurm does not count NeuronCores, nor GPUs that are no GRES.
  const bool scheduled = accelerators == 0 || (record.scheduler && record.scheduler->gpus > 0);

  return Json{{"name", record.name},
              {"state", ToJson(StateText(record, call))},
              {"schedulable", current != nullptr ? Json(IsSchedulable(*current)) : Json()},
              {"reason", now(&SchedulerNode::reason)},
              {"partitions", record.scheduler ? Json(record.scheduler->partitions) : Json::array()},
              {"instance_id", ToJson(instance.instance_id)},
              {"instance_type", ToJson(instance.instance_type)},
              {"reporting", ReportingJson(latest.time.has_value(), call)},
              {"last_seen", ToJson(seen)},
              {"ongoing", NodeTroublesJson(record.name, findings)},
              {"cpu",
               {{"count", last(&SchedulerNode::cpus)},
                {"allocated", now(&SchedulerNode::cpus_allocated)},
                {"busy_cores", ToJson(ValueOf(latest.node, Signal::kNodeCpuTime))}}},
              {"memory",
               {{"schedulable_bytes", last(&SchedulerNode::memory_bytes)},
                {"allocated_bytes", now(&SchedulerNode::memory_allocated_bytes)},
                {"total_bytes", ToJson(ValueOf(latest.node, Signal::kNodeMemoryTotal))},
                {"used_bytes", ToJson(ValueOf(latest.node, Signal::kNodeMemoryUsed))}}},
              {"accelerators",
               {{"count", record.scheduler || latest.time ? Json(accelerators) : Json()},
                {"allocated", scheduled ? now(&SchedulerNode::gpus_allocated) : Json()},
                {"utilization", ToJson(MeanUtilization(latest))},
                {"peak_utilization", ToJson(peak)}}}};
}

Json DeviceJson(const Observation<Device>& seen, const LatestReadings& latest) {
  const auto found = latest.devices.find(seen.what.id);
  const LatestValues values = found == latest.devices.end() ? LatestValues() : found->second;
  return {{"kind", DeviceKindJson(seen.what)},
          {"uuid", seen.what.id},
          {"index", ToJson(seen.what.index)},
          {"minor", ToJson(seen.what.minor)},
          {"slurm_index", ToJson(seen.what.scheduler_index)},
          {"model", ToJson(seen.what.model)},
          {"last_seen", ToJson(seen.last_seen)},
          {"utilization", ToJson(ValueOf(values, Signal::kDeviceUtilization))},
          {"memory_used_bytes", ToJson(ValueOf(values, Signal::kDeviceMemoryUsed))},
          {"memory_total_bytes", ToJson(MemoryTotalOf(values))},
          {"power_watts", ToJson(ValueOf(values, Signal::kDevicePower))},
          {"temperature_celsius", ToJson(ValueOf(values, Signal::kDeviceTemperature))}};
}

Json InstanceJson(const Observation<Instance>& seen) {
  return {{"instance_id", ToJson(seen.what.instance_id)}, {"instance_type", ToJson(seen.what.instance_type)},
          {"boot_id", ToJson(seen.what.boot_id)},         {"addresses", Split(seen.what.addresses, ",")},
          {"first_seen", ToJson(seen.first_seen)},        {"last_seen", ToJson(seen.last_seen)}};
}

Json OffenderJson(const Offender& offender) {
  return {{"instance_id", ToJson(offender.instance_id)},
          {"device", ToJson(offender.device)},
          {"incidents", offender.faults.incidents},
          {"last", ToJson(offender.faults.last)},
          {"topics", offender.faults.topics},
          {"nodes", offender.faults.nodes}};
}

// A base state or a flag, also as sinfo shortens or inflects it.
Result<std::string> ParseNodeState(std::string_view text) {
  static constexpr auto kStates = std::to_array<std::string_view>(
      {"ALLOCATED",   "BLOCKED",        "CLOUD",        "COMPLETING",    "DOWN",
       "DRAIN",       "DYNAMIC_FUTURE", "DYNAMIC_NORM", "ERROR",         "EXTERNAL",
       "FAIL",        "FUTURE",         "IDLE",         "INVALID_REG",   "MAINTENANCE",
       "MIXED",       "NOT_RESPONDING", "PLANNED",      "POWERED_DOWN",  "POWERING_DOWN",
       "POWERING_UP", "POWER_DOWN",     "POWER_UP",     "REBOOT_ISSUED", "REBOOT_REQUESTED",
       "RESERVED",    kUnknownState});
  static const std::map<std::string_view, std::string_view> kSinfoWords = {
      {"ALLOC", "ALLOCATED"},   {"COMP", "COMPLETING"}, {"DRAINED", "DRAIN"},
      {"DRAINING", "DRAIN"},    {"DRNG", "DRAIN"},      {"FAILING", "FAIL"},
      {"MAINT", "MAINTENANCE"}, {"MIX", "MIXED"},       {"RESV", "RESERVED"}};
  std::string state = ToUpper(text);
  if (kSinfoWords.contains(state)) state = kSinfoWords.at(state);
  if (std::ranges::find(kStates, state) != kStates.end()) return state;
  return Invalid("state: there is no state '{}'; {}", text, Suggest(state, kStates));
}

bool Passes(const NodeRecord& record, const std::vector<std::string>& states, const Call& call) {
  const std::vector<std::string> partitions = call.parameters.List("partition");
  if (!record.listed) return partitions.empty() && states.empty();
  const SchedulerNode& node = *record.scheduler;
  const auto has_state = [&](const std::string& state) {
    if (!call.scheduler.current) return state == kUnknownState;
    return state == node.state || HasFlag(node, state);
  };
  return (partitions.empty() ||
          std::ranges::find_first_of(partitions, node.partitions) != partitions.end()) &&
         (states.empty() || std::ranges::any_of(states, has_state));
}

}  // namespace

Result<HttpResponse> ListNodes(const Call& call) {
  std::vector<std::string> states;
  for (const std::string& text : call.parameters.List("state")) {
    ASSIGN_OR_RETURN(states.emplace_back(), ParseNodeState(text));
  }
  ASSIGN_OR_RETURN(const auto records, call.services.ledger.Read(LoadNodes));
  ASSIGN_OR_RETURN(const auto ongoing, call.services.ledger.Read(LoadOngoingFindings));
  Json items = Json::array();
  for (const NodeRecord& record : records) {
    if (!Passes(record, states, call)) continue;
    ASSIGN_OR_RETURN(const LatestReadings latest, ReadLatest(record.hosts, call.services.series, call.now));
    ASSIGN_OR_RETURN(items.emplace_back(), NodeJson(record, latest, ongoing, call));
  }
  return JsonReply(
      {{"items", std::move(items)}, {"next_cursor", nullptr}, {"scheduler", SchedulerJson(call.scheduler)}});
}

Result<HttpResponse> GetNode(const Call& call) {
  NodeRecord record;
  std::vector<Observation<Device>> devices;
  RunPage runs;
  NodeFindings found;
  std::vector<Finding> ongoing;
  ASSIGN_OR_RETURN(const auto users, UsersFilter(call));
  RETURN_IF_ERROR(call.services.ledger.Read([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(record, FindNodeOrFindings(database, call.key, kMostInstances));
    ASSIGN_OR_RETURN(devices, LoadDevices(database, record));
    ASSIGN_OR_RETURN(ongoing, LoadOngoingFindings(database));
    ASSIGN_OR_RETURN(found, LoadNodeFindings(database, record, devices, call.key, call.now));
    ASSIGN_OR_RETURN(
        runs, SearchRuns(database, {.users = users, .nodes = {record.name}, .limit = kRecentRuns}, call.now));
    return {};
  }));
  ASSIGN_OR_RETURN(const LatestReadings latest, ReadLatest(record.hosts, call.services.series, call.now));

  ASSIGN_OR_RETURN(Json json, NodeJson(record, latest, found.findings, call));
  RETURN_IF_ERROR(KeepOwn(call, ongoing));
  std::erase_if(ongoing,
                [&](const Finding& finding) { return finding.run_id == 0 || finding.node != record.name; });
  found.findings.insert(found.findings.begin(), ongoing.begin(), ongoing.end());
  json["findings"] = ToArray(found.findings, FindingJson);
  json["faults"] = ToArray(found.offenders, OffenderJson);
  json["accelerators"]["devices"] =
      ToArray(devices, [&](const auto& seen) { return DeviceJson(seen, latest); });
  json["instances"] = ToArray(record.instances, InstanceJson);
  json["runs"] = ToArray(
      runs.items, [&](const ListedRun& item) { return ListedRunJson(item, call.scheduler, call.now); });
  json["scheduler"] = SchedulerJson(call.scheduler);
  return JsonReply(json);
}

}  // namespace fleetlens
