// The figures of a run's report. Whatever was not observed is absent, and means are over observed time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/attribution.h"
#include "analysis/track.h"
#include "model/job.h"
#include "model/usage.h"

namespace fleetlens {

using Figure = std::optional<double>;

// Whose figures they are.
enum class Scope : uint8_t {
  kJob,         // The run's own cgroups'.
  kNode,        // For at least one node the whole node's, which the run had to itself.
  kSharedNode,  // Whole nodes', of which at least one may have run other jobs too.
};

struct CpuSummary {
  Figure efficiency;  // CPU time over allocated CPU time. Above 1 where a job is not confined to its CPUs.
  Figure seconds;
  Figure coverage;
  std::optional<Scope> scope;
  Means cores;  // In use, over all nodes.
};

struct MemorySummary {
  Figure peak_bytes;       // The largest on any one node.
  Figure requested_bytes;  // On that node.
  Figure coverage;
  std::optional<Scope> scope;
  Means bytes;  // The largest on any one node.
};

// A counter, over all nodes.
struct Flow {
  Figure total;
  Figure per_second;
  Figure coverage;
  Means rates;
};

struct GaugeSummary {
  Figure mean;
  Figure peak;
  Means means;
};

struct AcceleratorSummary {
  std::string node;
  std::optional<Device> device;
  Attribution attribution = Attribution::kUnknown;
  double share = 1;
  GaugeSummary utilization;
  GaugeSummary memory_bytes;
  GaugeSummary power_watts;
  GaugeSummary temperature_celsius;
  Figure memory_total_bytes;
  Figure energy_joules;
  double coverage = 0;
  double held_seconds = 0;
};

struct AcceleratorTotals {
  std::optional<int> count;
  Figure utilization;
  Figure memory_peak_bytes;  // The largest on any one device.
  Figure energy_joules;
  Figure coverage;
};

struct NodeSummary {
  std::string name;
  std::string instance_id;
  std::string instance_type;
  double coverage = 0;
  std::optional<Time> released;
};

struct Summary {
  std::optional<Duration> elapsed;  // Without time spent suspended, as a time limit counts it.
  Duration timeline_step = 1s;
  Figure coverage;  // Observed over allocated node time.
  CpuSummary cpu;
  MemorySummary memory;
  std::optional<int64_t> oom_kills;
  Scope traffic_scope = Scope::kNode;  // Of the flows below.
  Flow disk_read_bytes;
  Flow disk_written_bytes;
  Flow disk_reads;
  Flow disk_writes;
  Flow network_received_bytes;
  Flow network_sent_bytes;
  Flow fabric_received_bytes;
  Flow fabric_sent_bytes;
  Flow lustre_read_bytes;
  Flow lustre_written_bytes;
  AcceleratorTotals accelerator_totals;
  std::vector<AcceleratorSummary> accelerators;
  std::vector<NodeSummary> nodes;
};

Summary Summarize(const Job& job, const Usage& usage, Time now);

Headline HeadlineOf(const Summary& summary);

}  // namespace fleetlens
