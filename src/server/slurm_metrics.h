// The slurm_* series, under the names and labels that dashboards expect of prometheus-slurm-exporter.
#pragma once

#include <memory>
#include <span>

#include "model/job.h"
#include "model/node.h"
#include "prom/metric_set.h"
#include "slurm/diagnostics.h"
#include "store/ledger/history_table.h"

namespace fleetlens {

// Nodes, CPUs and GPUs by state: of the cluster, of each partition and of each node. `nodes` has each node
// once. Where Slurm hands out no GPUs there may still be some, so their series are absent.
void AddSlurmNodeMetrics(std::span<const SchedulerNode> nodes, MetricSet& metrics);

// Jobs by state, and what those of each partition, account and user hold or wait for. A record that stands
// for many array tasks counts as all of them. `nodes` tell which partitions there are, and which have GPUs.
// Past the limit, the users and accounts with the fewest GPUs and CPUs are left out.
void AddSlurmJobMetrics(std::span<const Job> jobs, std::span<const SchedulerNode> nodes, MetricSet& metrics);

// A node's state in one word: allocated, mixed, idle, drained, down, powered_down or other.
std::string_view ConditionOf(const SchedulerNode& node);

// The few of the figures above that the ledger keeps.
ClusterFigures QueueFigures(std::span<const Job> jobs, std::span<const SchedulerNode> nodes);

void AddSlurmSchedulerMetrics(const slurm::Diagnostics& diagnostics, MetricSet& metrics);

// The series above, as SchedulerStatus holds them.
std::shared_ptr<const MetricSet> SlurmQueueSeries(std::span<const Job> jobs,
                                                  std::span<const SchedulerNode> nodes);
std::shared_ptr<const MetricSet> SlurmSchedulerSeries(const slurm::Diagnostics& diagnostics);

}  // namespace fleetlens
