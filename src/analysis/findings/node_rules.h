// The thresholds of the findings about nodes and the cluster. docs/faults.md gives the reasons for them.
#pragma once

#include <map>

#include "base/time.h"
#include "model/xid_table.h"

namespace fleetlens {

struct NodeRules {
  Duration fault_hold = 30min;     // An event is ongoing for this long after the last of its burst.
  Duration fault_burst = 10min;    // Events this close, or within the hold, are one burst.
  int fabric_errors = 100;         // A burst of fewer is none.
  std::map<int, XidMeaning> xids;  // These go before the built-in table.
  XidClass unlisted_xids = XidClass::kWarning;

  Duration silent_for = 5min;
  Duration forget_after = 1h;  // A silent node that no scheduler lists is then taken to be gone.

  Duration unreachable_for = 5min;
  Duration series_unreachable_for = 5min;
  Duration output_failing_for = 5min;

  Duration wrong_clock_by = 1min;  // Longer than a request may take.
  Duration wrong_clock_for = 2min;

  // Shares of a file system's bytes or inodes.
  double full_at = 0.95;
  double full_until = 0.90;

  double stray_utilization = 0.10;
  Duration stray_for = 10min;
  Duration epilog = 5min;  // A run may still use its GPUs this long after its end.
};

}  // namespace fleetlens
