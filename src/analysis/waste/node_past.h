// What the ledger knows of one node for a stretch of time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job.h"
#include "model/waste.h"

namespace fleetlens::waste {

// An instance behind the node's name.
struct Lease {
  TimeSpan span;
  std::string instance_type;
  bool spot = false;
  bool watched = false;  // By a source other than its agent, so that its end is more than silence.
};

// A run on the node.
struct Hold {
  int64_t run_id = 0;
  TimeSpan span;
  std::vector<std::string> job_ids;  // As its cgroup may be named.
  bool whole = false;
  std::optional<double> cpus;
  std::optional<double> gpus;  // Shards count as their part of one, and a MIG instance as a whole one.
  std::vector<GpuGrant> grants;
  std::vector<TimeSpan> hangs;  // Its accelerators do no work then, however busy they look.
  std::string pod;              // On Kubernetes each pod is a hold of its own, and this is its Pod::name.
};

// A device that could not be used.
struct Fault {
  TimeSpan span;
  std::string device;
};

struct NodePast {
  std::string node;
  std::vector<Lease> leases;        // Oldest first, from the last that began before the stretch.
  std::vector<Standing> standings;  // There is none while the scheduler's view is not known.
  std::vector<Hold> holds;
  std::vector<Fault> faults;

  bool scheduled = false;  // A scheduler hands it out, or once did.

  // These stand in for its size and partitions at times when nothing tells them.
  Standing last_standing;
  std::vector<std::string> last_devices;
};

// The GPU of a MIG instance; any other device is its own.
inline std::string_view PhysicalId(std::string_view device) { return device.substr(0, device.find('/')); }

inline TimeSpan Overlap(TimeSpan a, TimeSpan b) { return {std::max(a.from, b.from), std::min(a.to, b.to)}; }

}  // namespace fleetlens::waste
