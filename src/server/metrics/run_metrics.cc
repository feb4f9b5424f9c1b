#include "server/metrics/run_metrics.h"

#include <algorithm>
#include <tuple>

#include "analysis/attribution.h"
#include "analysis/cost/cost.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr Metric kRunInfo = Gauge("fleetlens_run_info", "1 for each running job.");
constexpr Metric kRunStart = Gauge("fleetlens_run_start_timestamp_seconds", "When the job started.");
constexpr Metric kRunTimeLimit = Gauge("fleetlens_run_time_limit_seconds", "How long the job may run.");
constexpr Metric kRunNodes = Gauge("fleetlens_run_nodes", "Nodes that the job holds.");
constexpr Metric kRunCpus = Gauge("fleetlens_run_cpus", "CPUs that the job holds.");
constexpr Metric kRunMemory =
    Gauge("fleetlens_run_memory_bytes", "Memory that the job holds, over all nodes.");
constexpr Metric kRunAccelerators =
    Gauge("fleetlens_run_accelerators", "GPUs or NeuronCores that the job holds.");
constexpr Metric kRunCpuEfficiency =
    Gauge("fleetlens_run_cpu_efficiency_ratio", "CPU time used over CPU time held, since the job's start.");
constexpr Metric kRunUtilization = Gauge("fleetlens_run_accelerator_utilization_ratio",
                                         "The mean over the job's accelerators, since its start.");
constexpr Metric kRunMemoryPeak =
    Gauge("fleetlens_run_memory_peak_bytes", "The most memory that the job has used on any one node.");
constexpr Metric kRunCoverage =
    Gauge("fleetlens_run_coverage_ratio", "Observed over allocated node time, since the job's start.");
constexpr Metric kRunCost = Gauge("fleetlens_run_cost", "What the job's share of its nodes has cost so far.");
constexpr Metric kRunCostPerHour =
    Gauge("fleetlens_run_cost_per_hour", "What the job's share of its nodes costs an hour.");
constexpr Metric kRunNode = Gauge("fleetlens_run_node_info", "1 for each node that the job holds.");
constexpr Metric kRunGpu =
    Gauge("fleetlens_run_gpu_info", "1 for each GPU or MIG instance that the job holds.");
constexpr Metric kRunNeuronCore =
    Gauge("fleetlens_run_neuroncore_info", "1 for each NeuronCore that the job holds.");
constexpr Metric kRunPod = Gauge("fleetlens_run_pod_info", "1 for each pod that the job has on a node.");

// A node that a run holds, or one of its devices or pods there.
struct Holding {
  std::string_view node;
  std::string device;  // As Device::id. Empty for the node itself.
  const Pod* pod = nullptr;
};

std::optional<int> AcceleratorCount(const ListedRun& listed) {
  return listed.headline.accelerators ? listed.headline.accelerators : listed.run.job.gpus;
}

// The largest first, and of equal ones the oldest, so that the choice holds still. Of two with one job id
// only the later is kept, since their series would be the same.
std::vector<const ListedRun*> RankedRuns(std::span<const ListedRun> runs) {
  std::map<std::string_view, const ListedRun*> by_job_id;
  for (const ListedRun& listed : runs) by_job_id[listed.run.job.job_id] = &listed;
  std::vector<const ListedRun*> ranked;
  ranked.reserve(by_job_id.size());
  for (const auto& [job_id, listed] : by_job_id) ranked.push_back(listed);
  std::ranges::sort(ranked, {}, [](const ListedRun* listed) {
    const Job& job = listed->run.job;
    return std::tuple(-AcceleratorCount(*listed).value_or(0), -job.cpus.value_or(0), job.start,
                      listed->run.id);
  });
  return ranked;
}

void AddRunFigures(const ListedRun& listed, MetricSet& out) {
  const auto& [run, headline] = listed;
  const Job& job = run.job;
  out.Add(kRunInfo,
          {{"job_id", job.job_id},
           {"display_id", job.display_id},
           {"job_name", LabelText(job.name)},
           {"user", LabelText(job.user)},
           {"account", LabelText(job.account)},
           {"partition", LabelText(job.partition)},
           {"state", job.state}},
          1);
  const auto add = [&](const Metric& metric, const auto& value) {
    if (value) out.Add(metric, {{"job_id", job.job_id}}, static_cast<double>(*value));
  };
  add(kRunStart, job.start ? std::optional(Seconds(job.start->time_since_epoch())) : std::nullopt);
  add(kRunTimeLimit, job.time_limit ? std::optional(Seconds(*job.time_limit)) : std::nullopt);
  const auto held = std::ranges::count_if(job.shares, [](const NodeShare& share) { return !share.released; });
  add(kRunNodes, job.shares.empty() ? job.node_count : static_cast<int>(held));
  add(kRunCpus, job.cpus);
  if (job.memory_bytes > 0) add(kRunMemory, job.memory_bytes);  // 0 is Slurm's way to say "no limit".
  add(kRunAccelerators, AcceleratorCount(listed));
  add(kRunCpuEfficiency, headline.cpu_efficiency);
  add(kRunUtilization, headline.accelerator_utilization);
  add(kRunMemoryPeak, headline.memory_peak_bytes);
  add(kRunCoverage, headline.coverage);
}

// A job ends when one of its nodes goes, so the present instances stand for all its time.
void AddRunCost(const Job& job, const ClusterSnapshot& snapshot, const PriceList& prices, MetricSet& out) {
  const TimeSpan held = HeldSpan(job, snapshot.time).value_or(TimeSpan());
  std::vector<Tenancy> tenancies;
  for (const NodeShare& share : job.shares) {
    const auto found = snapshot.nodes.find(share.node);
    if (found == snapshot.nodes.end()) return;
    const ClusterSnapshot::Node& node = found->second;
    tenancies.push_back({.share = share,
                         .node = node.record.scheduler,
                         .span = HeldSpan(share, held),
                         .instance_type = node.priced_type,
                         .market = node.market});
  }
  const RunCost cost = CostOf(job, tenancies, prices);
  if (!cost.amount) return;
  // The share of a node changes with the pods on it.
  for (Tenancy& tenancy : tenancies) tenancy.span = {held.to - 1ms, held.to};
  const RunCost present = CostOf(job, tenancies, prices);
  double hourly = 0;
  for (size_t i = 0; i < tenancies.size(); ++i) {
    if (!tenancies[i].share.released) hourly += *present.parts[i].share * *present.parts[i].hourly_price;
  }
  out.Add(kRunCost, {{"job_id", job.job_id}, {"currency", prices.currency}}, *cost.amount);
  out.Add(kRunCostPerHour, {{"job_id", job.job_id}, {"currency", prices.currency}}, hourly);
}

// Of the devices, those that the scheduler leaves no doubt about.
std::vector<Holding> HoldingsOf(const Job& job, const ClusterSnapshot& snapshot) {
  std::vector<Holding> holdings;
  for (const NodeShare& share : job.shares) {
    if (share.released) continue;
    holdings.push_back({share.node});
    for (const Pod& pod : share.pods) {
      if (!pod.end) holdings.push_back({share.node, "", &pod});
    }
    const auto found = snapshot.nodes.find(share.node);
    if (found == snapshot.nodes.end()) continue;
    NodeUsage node;
    for (const Device& device : found->second.devices) node.devices[device.id].device = device;
    for (const HeldDevice& held : HeldDevices(share, node)) {
      if (held.usage != nullptr) holdings.push_back({share.node, held.usage->device.id});
    }
  }
  return holdings;
}

// Under the labels of the exporters' own series, so that they join.
void AddHolding(std::string_view job_id, const Holding& holding, MetricSet& out) {
  std::string_view device = holding.device;
  if (holding.pod != nullptr) {
    const auto [space, name] = Cut(holding.pod->name, "/");
    out.Add(kRunPod,
            {{"job_id", job_id},
             {"node", holding.node},
             {"namespace", space},
             {"pod", name},
             {"uid", holding.pod->uid}},
            1);
  } else if (device.empty()) {
    out.Add(kRunNode, {{"job_id", job_id}, {"node", holding.node}}, 1);
  } else if (ConsumePrefix(device, kNeuronCorePrefix)) {
    out.Add(kRunNeuronCore, {{"job_id", job_id}, {"node", holding.node}, {"neuroncore", device}}, 1);
  } else {
    const auto [uuid, instance] = Cut(device, "/");
    out.Add(kRunGpu, {{"job_id", job_id}, {"node", holding.node}, {"UUID", uuid}, {"GPU_I_ID", instance}}, 1);
  }
}

}  // namespace

void AddRunMetrics(const ClusterSnapshot& snapshot, const PriceList& prices, const MetricLimits& limits,
                   MetricSet& out) {
  if (!snapshot.scheduler_current) return;
  std::vector<const ListedRun*> ranked = RankedRuns(snapshot.runs);
  ranked.resize(std::min(ranked.size(), limits.runs));
  size_t room = limits.holdings;
  size_t omitted_holdings = 0;
  for (const ListedRun* listed : ranked) {
    const Job& job = listed->run.job;
    AddRunFigures(*listed, out);
    AddRunCost(job, snapshot, prices, out);
    const std::vector<Holding> holdings = HoldingsOf(job, snapshot);
    if (holdings.size() > room) {
      omitted_holdings += holdings.size();
      continue;
    }
    room -= holdings.size();
    for (const Holding& holding : holdings) AddHolding(job.job_id, holding, out);
  }
  AddOmitted("runs", snapshot.runs.size() - ranked.size(), out);
  AddOmitted("holdings", omitted_holdings, out);
}

}  // namespace fleetlens
