// What a scheduler says about a job, and the runs that the ledger makes of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/pod.h"

namespace fleetlens {

// A GPU by its place in the scheduler's list for the node, which is neither NVML's index nor the minor
// number.
struct GpuGrant {
  int index = 0;
  double share = 1;  // Less for a job that holds shards of it.

  bool operator==(const GpuGrant&) const = default;
};

// What a job holds on one node.
struct NodeShare {
  std::string node;
  std::vector<std::string> aliases;  // The host names and addresses that the node had at the time.
  std::optional<int> cpus;
  std::optional<int64_t> memory_bytes;
  std::optional<int> gpus;       // Absent where the scheduler did not say, or does not hand them out.
  std::vector<GpuGrant> grants;  // Empty where it did not say which.
  bool whole = false;            // No other job can be on the node.
  std::optional<Time> released;  // Set if the job went on without it, having shrunk or lost it.

  // On Kubernetes, oldest first. The job holds the node only while one of them does, and the figures above
  // are the most that they held at one time, rounded up.
  std::vector<Pod> pods;

  bool operator==(const NodeShare&) const = default;
};

// The names under which a node's samples may come: its own, and then its aliases.
std::vector<std::string> HostNames(const NodeShare& share);

// The numbers are stored in the ledger.
enum class JobPhase : uint8_t {
  kWaiting = 0,     // Pending, or waiting for its nodes to boot.
  kActive = 1,      // Running or suspended.
  kCompleting = 2,  // Being cleaned up. Its times cannot be trusted.
  kFinished = 3,
};

// The state of a job that left the scheduler's list without an outcome.
constexpr std::string_view kUnknownState = "UNKNOWN";

struct Job {
  std::string cluster;
  std::string job_id;      // The raw id, which cgroups use.
  std::string display_id;  // "4_1", "4_[2-9]", "5+1", or the raw id.
  std::string group_id;    // The raw id that an array or heterogeneous job goes by; else job_id.
  std::string sluid;
  std::optional<int> restarts;

  // Chosen by users: valid UTF-8, but any characters.
  std::string name;
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;

  JobPhase phase = JobPhase::kWaiting;
  std::string state;   // The scheduler's word, like "COMPLETED".
  std::string reason;  // Why it waits or failed, if the scheduler says.
  std::optional<int> exit_code;
  std::optional<int> signal;

  std::optional<Time> submit;
  std::optional<Time> start;  // Only once it has run; never a forecast.
  std::optional<Time> end;    // Only once it has ended; never the limit.
  std::optional<Duration> time_limit;

  // Totals over all nodes: as allocated, or as requested while it waits.
  std::optional<int> cpus;
  std::optional<int64_t> memory_bytes;
  std::optional<int> gpus;
  std::optional<int> node_count;
  std::vector<NodeShare> shares;

  Duration suspended{};  // As far as our polls have seen it.

  // Of a Kubernetes workload, like "Deployment"; empty for Slurm's jobs. Its job_id is its owner's UID, its
  // display_id is "NAMESPACE/NAME", and its group_id is that of its CronJob, if it has one.
  std::string kind;

  bool operator==(const Job&) const = default;
};

// One attempt of a job.
struct Run {
  int64_t id = 0;  // Ours; 0 until the ledger has it.
  int attempt = 1;
  bool end_estimated = false;  // The scheduler did not report the end; it is when the run was last seen.
  Job job;

  bool operator==(const Run&) const = default;
};

// The time for which a job has held its nodes; nothing if it never did. Schedulers count in whole
// seconds, so a job that starts and ends within one is given that second.
std::optional<TimeSpan> HeldSpan(const Job& job, Time now);

// The part of a job's span for which it held one node, from first to last.
TimeSpan HeldSpan(const NodeShare& share, TimeSpan job);

// The same without the gaps between its pods, in order.
std::vector<TimeSpan> HeldStretches(const NodeShare& share, TimeSpan job);
Duration HeldTime(const NodeShare& share, TimeSpan job);  // Their total.

}  // namespace fleetlens
