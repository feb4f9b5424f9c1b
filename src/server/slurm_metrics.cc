#include "server/slurm_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/bytes.h"
#include "base/text.h"
#include "server/metrics/metric_limits.h"
#include "slurm/ids.h"
#include "slurm/node_state.h"

namespace fleetlens {
namespace {

using Labels = std::initializer_list<Label>;

// Most of these series come in families that differ in the last word of their names.
void Add(MetricSet& metrics, std::string_view family, std::string_view last_word, std::string_view help,
         Labels labels, int64_t value) {
  metrics.Add(Gauge(fmt::format("slurm_{}_{}", family, last_word), help), labels, static_cast<double>(value));
}

// CPUs or GPUs, by what can be done with them.
struct Pool {
  int64_t allocated = 0;
  int64_t idle = 0;
  int64_t other = 0;

  int64_t total() const { return allocated + idle + other; }

  void Include(int count, int in_use, bool schedulable) {
    allocated += in_use;
    (schedulable ? idle : other) += std::max(count - in_use, 0);
  }
};

struct Capacity {
  Pool cpus;
  Pool gpus;

  void Include(const SchedulerNode& node) {
    const bool schedulable = IsSchedulable(node);
    cpus.Include(node.cpus, node.cpus_allocated, schedulable);
    gpus.Include(node.gpus, node.gpus_allocated, schedulable);
  }
};

void AddPool(MetricSet& metrics, std::string_view family, Labels labels, const Pool& pool) {
  // The exporter spells it out for partitions only.
  const std::string_view allocated = family.starts_with("partition") ? "allocated" : "alloc";
  Add(metrics, family, allocated, "Those that jobs hold.", labels, pool.allocated);
  Add(metrics, family, "idle", "Those that are free, on nodes that take jobs.", labels, pool.idle);
  Add(metrics, family, "other", "Those that are free, on nodes that take no jobs.", labels, pool.other);
  Add(metrics, family, "total", "All that Slurm hands out.", labels, pool.total());
}

constexpr auto kNodeGroups = std::to_array<std::string_view>(
    {"alloc", "comp", "down", "drain", "err", "fail", "idle", "maint", "mix", "resv", "other"});

constexpr auto kConditions = std::to_array<std::string_view>(
    {"allocated", "mixed", "idle", "drained", "down", "powered_down", "other"});

std::string_view NodeGroup(std::string_view status) {
  if (status == "reserved") return "resv";
  if (status == "planned") return "idle";
  if (status == "inval") return "drain";  // Slurm drains a node that registers with too little.
  const auto* group = std::ranges::find_if(kNodeGroups, [&](auto word) { return status.starts_with(word); });
  return group == kNodeGroups.end() ? "other" : *group;
}

void AddNode(MetricSet& metrics, const SchedulerNode& node, std::string_view status) {
  const Labels labels = {{"node", node.name}, {"status", status}};
  Capacity capacity;
  capacity.Include(node);
  AddPool(metrics, "node_cpu", labels, capacity.cpus);
  if (node.gpus > 0) AddPool(metrics, "node_gpu", labels, capacity.gpus);
  Add(metrics, "node_mem", "alloc", "MiB that jobs hold.", labels, node.memory_allocated_bytes / kMiB);
  Add(metrics, "node_mem", "total", "MiB that Slurm hands out.", labels, node.memory_bytes / kMiB);
}

constexpr auto kQueueGroups = std::to_array<std::string_view>(
    {"pending", "configuring", "running", "suspended", "completing", "completed", "cancelled", "failed",
     "timeout", "preempted", "node_fail", "out_of_memory"});

std::string QueueGroup(const Job& job) {
  switch (job.phase) {
    case JobPhase::kWaiting:
      return job.state == "CONFIGURING" || job.state == "POWER_UP_NODE" ? "configuring" : "pending";
    case JobPhase::kActive:
      return job.state == "SUSPENDED" || job.state == "STOPPED" ? "suspended" : "running";
    case JobPhase::kCompleting: return "completing";
    case JobPhase::kFinished: break;
  }
  return ToLower(job.state);
}

// What some jobs hold, or wait for.
struct QueueTotals {
  int64_t jobs = 0;
  int64_t cpus = 0;
  int64_t gpus = 0;

  void Include(const Job& job, int64_t tasks) {
    jobs += tasks;
    cpus += tasks * job.cpus.value_or(0);
    gpus += tasks * job.gpus.value_or(0);
  }
};

// By account or user, and then by the group of states.
using Owners = std::map<std::pair<std::string_view, std::string>, QueueTotals>;

// Those past the limit, by what their jobs hold and ask for.
std::set<std::string_view> SmallestOwners(const Owners& owners) {
  std::map<std::string_view, std::pair<int64_t, int64_t>> sizes;
  for (const auto& [key, demand] : owners) {
    if (key.first.empty()) continue;
    sizes[key.first].first += demand.gpus;
    sizes[key.first].second += demand.cpus;
  }
  std::vector<std::pair<std::pair<int64_t, int64_t>, std::string_view>> ranked;
  ranked.reserve(sizes.size());
  for (const auto& [name, size] : sizes) ranked.emplace_back(size, name);
  std::ranges::sort(ranked, std::greater());
  std::set<std::string_view> smallest;
  for (size_t i = MetricLimits().slurm_owners; i < ranked.size(); ++i) smallest.insert(ranked[i].second);
  return smallest;
}

// Users come and go, so a series that would be 0 is left out.
void AddOwners(MetricSet& metrics, std::string_view kind, const Owners& owners) {
  const std::set<std::string_view> omitted = SmallestOwners(owners);
  AddOmitted(fmt::format("slurm_{}s", kind), omitted.size(), metrics);
  for (const auto& [key, demand] : owners) {
    const std::string_view name = key.first;
    const std::string_view group = key.second;
    if (name.empty()) continue;  // Without accounting, jobs have no account.
    if (omitted.contains(name)) continue;
    const Labels labels = {{kind, name}};
    const auto add = [&](std::string_view what, std::string_view help, int64_t value) {
      if (value > 0) Add(metrics, fmt::format("{}_{}", kind, what), group, help, labels, value);
    };
    add("jobs", "Jobs in this state.", demand.jobs);
    add("gpus", "GPUs that the jobs in this state hold or ask for.", demand.gpus);
    if (group == "running") add("cpus", "CPUs that running jobs hold.", demand.cpus);
  }
}

struct Backlog {
  QueueTotals pending;
  bool has_gpus = false;
};

struct Statistic {
  std::string_view name;
  std::optional<int64_t> slurm::Diagnostics::* field;
  std::string_view help;
};

using slurm::Diagnostics;

constexpr auto kStatistics = std::to_array<Statistic>({
    {"threads", &Diagnostics::threads, "Active threads of slurmctld."},
    {"queue_size", &Diagnostics::agent_queue, "Outgoing RPCs that wait to be sent."},
    {"dbd_queue_size", &Diagnostics::dbd_agent_queue, "Messages that wait for slurmdbd."},
    {"last_cycle", &Diagnostics::last_cycle_micros, "Microseconds of the last scheduling cycle."},
    {"mean_cycle", &Diagnostics::mean_cycle_micros, "Microseconds of the mean scheduling cycle."},
    {"cycle_per_minute", &Diagnostics::cycles_per_minute, "Scheduling cycles a minute."},
    {"backfill_last_cycle", &Diagnostics::backfill_last_cycle_micros,
     "Microseconds of the last backfill cycle."},
    {"backfill_mean_cycle", &Diagnostics::backfill_mean_cycle_micros,
     "Microseconds of the mean backfill cycle."},
    {"backfill_depth_mean", &Diagnostics::backfill_mean_depth, "Jobs that the mean backfill cycle looks at."},
    {"backfilled_jobs_since_start_total", &Diagnostics::backfilled_since_start,
     "Jobs backfilled since slurmctld started."},
    {"backfilled_jobs_since_cycle_total", &Diagnostics::backfilled_since_reset,
     "Jobs backfilled since the statistics were reset."},
    {"backfilled_heterogeneous_total", &Diagnostics::backfilled_heterogeneous,
     "Components of heterogeneous jobs backfilled."},
});

}  // namespace

void AddSlurmNodeMetrics(std::span<const SchedulerNode> nodes, MetricSet& metrics) {
  Capacity cluster;
  std::map<std::string_view, Capacity> partitions;
  std::map<std::string_view, int64_t> groups;
  for (const SchedulerNode& node : nodes) {
    const std::string status = slurm::NodeStatus(node);
    ++groups[NodeGroup(status)];
    cluster.Include(node);
    for (const std::string& partition : node.partitions) partitions[partition].Include(node);
    AddNode(metrics, node, status);
  }
  for (const std::string_view group : kNodeGroups) {
    Add(metrics, "nodes", group, "Nodes in this state.", {}, groups[group]);
  }
  Add(metrics, "nodes", "total", "Nodes in any state.", {}, std::ssize(nodes));
  AddPool(metrics, "cpus", {}, cluster.cpus);
  if (const Pool& gpus = cluster.gpus; gpus.total() > 0) {
    AddPool(metrics, "gpus", {}, gpus);
    metrics.Add(Gauge("slurm_gpus_utilization", "The share of all GPUs that jobs hold, busy or not."),
                static_cast<double>(gpus.allocated) / static_cast<double>(gpus.total()));
  }
  for (const auto& [name, capacity] : partitions) {
    AddPool(metrics, "partition_cpus", {{"partition", name}}, capacity.cpus);
    if (capacity.gpus.total() > 0) AddPool(metrics, "partition_gpus", {{"partition", name}}, capacity.gpus);
  }
}

void AddSlurmJobMetrics(std::span<const Job> jobs, std::span<const SchedulerNode> nodes, MetricSet& metrics) {
  std::map<std::string_view, Backlog> partitions;
  for (const SchedulerNode& node : nodes) {
    for (const std::string& partition : node.partitions) partitions[partition].has_gpus |= node.gpus > 0;
  }
  std::map<std::string, QueueTotals> queue;
  int64_t dependent = 0;
  Owners accounts;
  Owners users;
  for (const Job& job : jobs) {
    const std::string group = QueueGroup(job);
    const int64_t tasks = slurm::CountTasks(job.display_id);
    queue[group].Include(job, tasks);
    if (group != "pending" && job.phase != JobPhase::kActive) continue;
    accounts[{job.account, group}].Include(job, tasks);
    users[{job.user, group}].Include(job, tasks);
    if (group != "pending") continue;
    if (job.reason == "Dependency") dependent += tasks;
    for (const std::string_view name : Split(job.partition, ","))
      partitions[name].pending.Include(job, tasks);
  }

  for (const std::string_view group : kQueueGroups) {
    Add(metrics, "queue", group, "Jobs in this state.", {}, queue[std::string(group)].jobs);
  }
  Add(metrics, "queue", "pending_dependency", "Pending jobs that wait for another job.", {}, dependent);
  constexpr std::string_view kGpusHelp = "Those that pending jobs ask for.";
  if (std::ranges::any_of(nodes, [](const SchedulerNode& node) { return node.gpus > 0; })) {
    Add(metrics, "gpus", "pending", kGpusHelp, {}, queue["pending"].gpus);
  }
  for (const auto& [name, backlog] : partitions) {
    const Labels labels = {{"partition", name}};
    Add(metrics, "partition_jobs", "pending", "Jobs in this state.", labels, backlog.pending.jobs);
    if (backlog.has_gpus) Add(metrics, "partition_gpus", "pending", kGpusHelp, labels, backlog.pending.gpus);
  }
  AddOwners(metrics, "account", accounts);
  AddOwners(metrics, "user", users);
}

std::string_view ConditionOf(const SchedulerNode& node) {
  if (node.state == "DOWN" || node.state == "ERROR") return "down";
  if (HasFlag(node, "DRAIN") || HasFlag(node, "FAIL") || HasFlag(node, "INVALID_REG")) return "drained";
  if (HasFlag(node, "POWERED_DOWN") || HasFlag(node, "POWERING_DOWN")) return "powered_down";
  if (HasFlag(node, "NOT_RESPONDING") && !HasFlag(node, "POWERING_UP")) return "down";
  if (node.state == "ALLOCATED") return "allocated";
  if (node.state == "MIXED") return "mixed";
  return IsSchedulable(node) ? "idle" : "other";
}

ClusterFigures QueueFigures(std::span<const Job> jobs, std::span<const SchedulerNode> nodes) {
  std::map<std::string, QueueTotals> queue;
  for (const Job& job : jobs) queue[QueueGroup(job)].Include(job, slurm::CountTasks(job.display_id));
  ClusterFigures figures;
  const auto set = [&](std::string name, int64_t count) {
    figures[std::move(name)] = static_cast<double>(count);
  };
  set("jobs_running", queue["running"].jobs);
  set("jobs_pending", queue["pending"].jobs + queue["configuring"].jobs);

  Capacity cluster;
  std::map<std::string_view, int64_t> conditions;
  for (const SchedulerNode& node : nodes) {
    cluster.Include(node);
    ++conditions[ConditionOf(node)];
  }
  for (const std::string_view condition : kConditions)
    set(fmt::format("nodes_{}", condition), conditions[condition]);
  if (cluster.gpus.total() == 0) return figures;
  set("gpus_allocated", cluster.gpus.allocated);
  set("gpus_idle", cluster.gpus.idle);
  set("gpus_unavailable", cluster.gpus.other);
  set("gpus_pending", queue["pending"].gpus);
  return figures;
}

void AddSlurmSchedulerMetrics(const slurm::Diagnostics& diagnostics, MetricSet& metrics) {
  for (const Statistic& statistic : kStatistics) {
    if (const std::optional<int64_t> value = diagnostics.*statistic.field) {
      Add(metrics, "scheduler", statistic.name, statistic.help, {}, *value);
    }
  }
}

std::shared_ptr<const MetricSet> SlurmQueueSeries(std::span<const Job> jobs,
                                                  std::span<const SchedulerNode> nodes) {
  auto metrics = std::make_shared<MetricSet>();
  AddSlurmNodeMetrics(nodes, *metrics);
  AddSlurmJobMetrics(jobs, nodes, *metrics);
  return metrics;
}

std::shared_ptr<const MetricSet> SlurmSchedulerSeries(const slurm::Diagnostics& diagnostics) {
  auto metrics = std::make_shared<MetricSet>();
  AddSlurmSchedulerMetrics(diagnostics, *metrics);
  return metrics;
}

}  // namespace fleetlens
