#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "prom/metric_set.h"

namespace fleetlens {

// Where the kernel's trees are mounted.
struct Roots {
  std::string procfs = "/proc";
  std::string sysfs = "/sys";
  std::string cgroupfs = "/sys/fs/cgroup";
  std::string rootfs = "/";  // Below which the host's mount points are, and udev's run/udev/data.
};

// Measures one subject. It is called from one thread at a time, and must not block: what can hang is
// done elsewhere and given a deadline.
class Collector {
 public:
  virtual ~Collector() = default;

  // Adds what can be read now, even if some of it fails. kNotFound says that this machine has no such
  // thing, which is no fault.
  virtual Status Collect(Time now, MetricSet& out) = 0;
};

}  // namespace fleetlens
