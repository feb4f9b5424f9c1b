#include "server/api/run_json.h"

#include "analysis/outcome.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "server/api/cloud_json.h"
#include "server/api/finding_json.h"
#include "server/api/json.h"

namespace fleetlens {
namespace {

Json ScopeJson(std::optional<Scope> scope) {
  static constexpr std::array kNames = {"job", "node", "shared_node"};
  return scope ? Json(kNames.at(std::to_underlying(*scope))) : Json();
}

Json AttributionJson(Attribution attribution) {
  static constexpr std::array kNames = {"scheduler", "whole_node", "process", "unknown"};
  return kNames.at(std::to_underlying(attribution));
}

Json MeansJson(const Means& means) {
  return ToArray(means, [](Figure mean) { return ToJson(mean); });
}

Figure Ratio(Figure part, Figure whole) { return part && whole > 0 ? Figure(*part / *whole) : std::nullopt; }

Figure Sum(Figure a, Figure b) { return a && b ? Figure(*a + *b) : std::nullopt; }

Json SchedulerFields(const Run& run, const SchedulerStatus& scheduler, Time now) {
  const Job& job = run.job;
  std::vector<std::string> nodes;
  nodes.reserve(job.shares.size());
  for (const NodeShare& share : job.shares) nodes.push_back(share.node);
  const auto between = [](std::optional<Time> from, Time to) {
    return from ? ToJson(TimeSpan{*from, to}.length()) : Json();
  };
  const Time present = AlignDown(now, 1s);
  return {{"id", std::to_string(run.id)},
          {"cluster", ToJson(job.cluster)},
          {"job_id", job.job_id},
          {"display_id", job.display_id},
          {"attempt", run.attempt},
          {"kind", ToJson(job.kind)},
          {"name", job.name},
          {"user", ToJson(job.user)},
          {"account", ToJson(job.account)},
          {"partition", ToJson(job.partition)},
          {"qos", ToJson(job.qos)},
          {"state", job.state},
          {"state_current", job.end.has_value() || scheduler.current},
          {"reason", ToJson(job.reason)},
          {"exit_code", ToJson(job.exit_code)},
          {"signal", ToJson(job.signal)},
          {"submit", ToJson(job.submit)},
          {"start", ToJson(job.start)},
          {"end", ToJson(job.end)},
          {"end_estimated", run.end_estimated},
          {"wait_seconds", between(job.submit, job.start.value_or(job.end.value_or(present)))},
          {"elapsed_seconds",
           job.start ? between(*job.start + job.suspended, job.end.value_or(present)) : Json()},
          {"suspended_seconds", ToJson(job.suspended)},
          {"time_limit_seconds", ToJson(job.time_limit)},
          {"node_count", nodes.empty() ? ToJson(job.node_count) : Json(nodes.size())},
          {"node_list", ToJson(CompressHostlist(nodes))}};
}

Json AcceleratorJson(const AcceleratorSummary& summary) {
  const Device device = summary.device.value_or(Device());
  return {{"node", summary.node},
          {"kind", summary.device ? DeviceKindJson(device) : Json()},
          {"uuid", ToJson(device.id)},
          {"index", ToJson(device.index)},
          {"minor", ToJson(device.minor)},
          {"slurm_index", ToJson(device.scheduler_index)},
          {"model", ToJson(device.model)},
          {"attribution", AttributionJson(summary.attribution)},
          {"share", ToJson(summary.share)},
          {"coverage", ToJson(summary.coverage)},
          {"utilization", ToJson(summary.utilization.mean)},
          {"utilization_peak", ToJson(summary.utilization.peak)},
          {"memory_mean_bytes", ToJson(summary.memory_bytes.mean)},
          {"memory_peak_bytes", ToJson(summary.memory_bytes.peak)},
          {"memory_total_bytes", ToJson(summary.memory_total_bytes)},
          {"power_mean_watts", ToJson(summary.power_watts.mean)},
          {"power_peak_watts", ToJson(summary.power_watts.peak)},
          {"energy_joules", ToJson(summary.energy_joules)},
          {"temperature_peak_celsius", ToJson(summary.temperature_celsius.peak)},
          {"timeline",
           {{"utilization", MeansJson(summary.utilization.means)},
            {"memory_bytes", MeansJson(summary.memory_bytes.means)},
            {"power_watts", MeansJson(summary.power_watts.means)}}}};
}

// Bytes in two directions, each named by a verb.
Json TrafficJson(const std::string& inward, const Flow& in, const std::string& outward, const Flow& out,
                 Scope scope) {
  return {{inward + "_bytes", ToJson(in.total)},
          {outward + "_bytes", ToJson(out.total)},
          {inward + "_bytes_per_second", ToJson(in.per_second)},
          {outward + "_bytes_per_second", ToJson(out.per_second)},
          {"coverage", ToJson(in.coverage)},
          {"scope", in.total ? ScopeJson(scope) : Json()}};
}

void AddTraffic(const Summary& summary, Json& json) {
  const Scope scope = summary.traffic_scope;
  json["disk"] = TrafficJson("read", summary.disk_read_bytes, "written", summary.disk_written_bytes, scope);
  json["disk"].update({{"read_iops", ToJson(summary.disk_reads.per_second)},
                       {"write_iops", ToJson(summary.disk_writes.per_second)},
                       {"iops", ToJson(Sum(summary.disk_reads.per_second, summary.disk_writes.per_second))}});
  json["network"] =
      TrafficJson("received", summary.network_received_bytes, "sent", summary.network_sent_bytes, scope);
  json["fabric"] =
      TrafficJson("received", summary.fabric_received_bytes, "sent", summary.fabric_sent_bytes, scope);
  json["lustre"] =
      TrafficJson("read", summary.lustre_read_bytes, "written", summary.lustre_written_bytes, scope);
}

// The latest, oldest first.
void AddPodFields(const Job& job, Json& json) {
  constexpr size_t kMostPods = 1000;
  std::vector<std::pair<const Pod*, std::string_view>> pods;
  for (const NodeShare& share : job.shares) {
    for (const Pod& pod : share.pods) pods.emplace_back(&pod, share.node);
  }
  std::ranges::sort(pods, {}, [](const auto& one) { return std::tie(one.first->start, one.first->name); });
  json["pod_count"] = job.kind.empty() ? Json() : Json(pods.size());
  json["pods"] = Json::array();
  for (const auto& [pod, node] : std::span(pods).last(std::min(pods.size(), kMostPods))) {
    json["pods"].push_back({{"name", Cut(pod->name, "/").second},
                            {"uid", pod->uid},
                            {"node", node},
                            {"state", pod->state},
                            {"reason", ToJson(pod->reason)},
                            {"exit_code", ToJson(pod->exit_code)},
                            {"oom_kills", pod->oom_kills},
                            {"start", ToJson(pod->start)},
                            {"end", ToJson(pod->end)},
                            {"cpus", pod->requests.cpus},
                            {"memory_bytes", ToJson(pod->requests.memory_bytes)},
                            {"accelerators", ToJson(pod->requests.accelerators)}});
  }
}

Json TimelineJson(const Summary& summary) {
  return {{"step_seconds", ToJson(summary.timeline_step)},
          {"cpu_cores", MeansJson(summary.cpu.cores)},
          {"memory_bytes", MeansJson(summary.memory.bytes)},
          {"disk_read_bytes_per_second", MeansJson(summary.disk_read_bytes.rates)},
          {"disk_written_bytes_per_second", MeansJson(summary.disk_written_bytes.rates)},
          {"network_received_bytes_per_second", MeansJson(summary.network_received_bytes.rates)},
          {"network_sent_bytes_per_second", MeansJson(summary.network_sent_bytes.rates)},
          {"fabric_received_bytes_per_second", MeansJson(summary.fabric_received_bytes.rates)},
          {"fabric_sent_bytes_per_second", MeansJson(summary.fabric_sent_bytes.rates)},
          {"lustre_read_bytes_per_second", MeansJson(summary.lustre_read_bytes.rates)},
          {"lustre_written_bytes_per_second", MeansJson(summary.lustre_written_bytes.rates)}};
}

}  // namespace

Json ListedRunJson(const ListedRun& listed, const SchedulerStatus& scheduler, Time now) {
  const auto& [run, headline] = listed;
  Json json = SchedulerFields(run, scheduler, now);
  json["coverage"] = ToJson(headline.coverage);
  json["cpu"] = {{"count", ToJson(run.job.cpus)}, {"efficiency", ToJson(headline.cpu_efficiency)}};
  json["memory"] = {{"peak_bytes", ToJson(headline.memory_peak_bytes)},
                    {"total_requested_bytes", ToJson(run.job.memory_bytes)}};
  json["accelerators"] = {{"count", ToJson(headline.accelerators ? headline.accelerators : run.job.gpus)},
                          {"utilization", ToJson(headline.accelerator_utilization)}};
  return json;
}

Json ReportedRunJson(const RunReport& report, const SchedulerStatus& scheduler, Time now) {
  const Run& run = report.run;
  const Summary& summary = report.summary;
  const Job& job = run.job;
  Json json = ListedRunJson({run, HeadlineOf(summary)}, scheduler, now);
  json["cpu"].update({{"seconds", ToJson(summary.cpu.seconds)},
                      {"coverage", ToJson(summary.cpu.coverage)},
                      {"scope", ScopeJson(summary.cpu.scope)}});
  json["memory"].update(
      {{"requested_bytes", ToJson(summary.memory.requested_bytes)},
       {"efficiency", ToJson(Ratio(summary.memory.peak_bytes, summary.memory.requested_bytes))},
       {"oom_kills", ToJson(summary.oom_kills)},
       {"coverage", ToJson(summary.memory.coverage)},
       {"scope", ScopeJson(summary.memory.scope)}});
  json["accelerators"].update({{"memory_peak_bytes", ToJson(summary.accelerator_totals.memory_peak_bytes)},
                               {"energy_joules", ToJson(summary.accelerator_totals.energy_joules)},
                               {"coverage", ToJson(summary.accelerator_totals.coverage)},
                               {"devices", ToArray(summary.accelerators, AcceleratorJson)}});
  json["outcome"] = ToJson(DescribeOutcome(job, summary.oom_kills));
  json["time_limit_used"] = summary.elapsed && job.time_limit
                                ? ToJson(Ratio(Seconds(*summary.elapsed), Seconds(*job.time_limit)))
                                : Json();
  AddTraffic(summary, json);
  json["nodes"] = ToArray(summary.nodes, [](const NodeSummary& node) {
    return Json{{"name", node.name},
                {"instance_id", ToJson(node.instance_id)},
                {"instance_type", ToJson(node.instance_type)},
                {"coverage", ToJson(node.coverage)},
                {"released", ToJson(node.released)}};
  });
  AddPodFields(job, json);
  AddCloudFields(report, json);
  json["findings"] = ToArray(report.findings, FindingJson);
  json["hardware_involved"] = ToJson(report.hardware_involved);
  json["timeline"] = job.start ? TimelineJson(summary) : Json();
  return json;
}

Json DeviceKindJson(const Device& device) {
  static constexpr std::array kNames = {"gpu", "mig_instance", "neuroncore"};
  return kNames.at(std::to_underlying(KindOf(device)));
}

Json SchedulerJson(const SchedulerStatus& scheduler) {
  return {{"found", scheduler.found},
          {"kind", scheduler.kubernetes ? "kubernetes" : "slurm"},
          {"current", scheduler.current},
          {"simulated", scheduler.simulated},
          {"last_success", ToJson(scheduler.last_success)},
          {"error", ToJson(scheduler.error)}};
}

}  // namespace fleetlens
