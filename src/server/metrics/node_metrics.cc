#include "server/metrics/node_metrics.h"

#include <algorithm>

#include "analysis/waste/tally.h"
#include "base/text.h"
#include "server/slurm_metrics.h"

namespace fleetlens {
namespace {

// A node whose agent has reported within this is running, whatever the scheduler says.
constexpr Duration kSignOfLife = 10min;

constexpr Metric kClusterNodeInfo =
    Gauge("fleetlens_cluster_node_info", "1 for each node, with the instance that stands behind its name.");
constexpr Metric kClusterNodeCondition =
    Gauge("fleetlens_cluster_node_condition", "1 for what the scheduler says of the node.");
constexpr Metric kClusterNodeAccelerators =
    Gauge("fleetlens_cluster_node_accelerators", "The node's GPUs or NeuronCores.");
constexpr Metric kClusterNodeAllocated = Gauge("fleetlens_cluster_node_accelerators_allocated",
                                               "Those of the node's accelerators that jobs hold.");
constexpr Metric kClusterNodeReport = Gauge("fleetlens_cluster_node_last_report_timestamp_seconds",
                                            "The time of the latest sample from the node's agent.");
constexpr Metric kClusterNodeCost =
    Gauge("fleetlens_cluster_node_cost_per_hour", "The price of the node's instance, while it is up.");

bool IsPoweredDown(const ClusterSnapshot::Node& node) {
  return node.record.listed && node.record.scheduler && HasFlag(*node.record.scheduler, "POWERED_DOWN");
}

// `current` is what the scheduler says of it now, if that is known.
bool IsPaidFor(const ClusterSnapshot::Node& node, const SchedulerNode* current, Time now) {
  if (IsPoweredDown(node)) return false;
  return node.record.last_report >= now - kSignOfLife ||
         (current != nullptr && ConditionOf(*current) != "down");
}

void AddClusterNode(const ClusterSnapshot::Node& node, const ClusterSnapshot& snapshot,
                    const PriceList& prices, MetricSet& out) {
  const NodeRecord& record = node.record;
  const SchedulerNode* listed = record.listed && record.scheduler ? &*record.scheduler : nullptr;
  const SchedulerNode* current = snapshot.scheduler_current ? listed : nullptr;
  const Label name{"node", record.name};
  const std::string partitions = listed != nullptr ? Join(listed->partitions, ",") : "";
  out.Add(kClusterNodeInfo,
          {name,
           {"instance_id", IsPoweredDown(node) ? "" : LabelText(node.instance.instance_id)},
           {"instance_type", LabelText(node.instance.instance_type)},
           {"partitions", LabelText(partitions)}},
          1);
  if (current != nullptr) {
    out.Add(kClusterNodeCondition,
            {name, {"condition", ConditionOf(*current)}, {"reason", LabelText(current->reason)}}, 1);
  }

  const int accelerators =
      std::max(static_cast<int>(node.devices.size()), listed != nullptr ? listed->gpus : 0);
  if (accelerators > 0) out.Add(kClusterNodeAccelerators, {name}, accelerators);
  if (accelerators > 0 && current != nullptr) {
    // Slurm does not count NeuronCores, nor GPUs that are no GRES. They go with the whole node.
    const int with_node = current->state == "ALLOCATED" ? accelerators : 0;
    out.Add(kClusterNodeAllocated, {name}, current->gpus > 0 ? current->gpus_allocated : with_node);
  }

  if (record.last_report)
    out.Add(kClusterNodeReport, {name}, Seconds(record.last_report->time_since_epoch()));
  const auto hourly =
      waste::PriceOf(node.priced_type, prices.Find(node.priced_type), node.market == Market::kSpot).hourly;
  if (hourly && IsPaidFor(node, current, snapshot.time))
    out.Add(kClusterNodeCost, {name, {"currency", prices.currency}}, *hourly);
}

}  // namespace

void AddClusterNodeMetrics(const ClusterSnapshot& snapshot, const PriceList& prices,
                           const MetricLimits& limits, MetricSet& out) {
  size_t added = 0;
  for (const bool powered_down : {false, true}) {
    for (const auto& [name, node] : snapshot.nodes) {
      if (added == limits.nodes || IsPoweredDown(node) != powered_down) continue;
      AddClusterNode(node, snapshot, prices, out);
      ++added;
    }
  }
  AddOmitted("nodes", snapshot.nodes.size() - added, out);
}

}  // namespace fleetlens
