// The series that come from the ledger: running jobs, nodes, findings and waste.
#pragma once

#include <memory>
#include <mutex>

#include "analysis/cost/price_list.h"
#include "base/log.h"
#include "base/time.h"
#include "prom/metric_set.h"
#include "server/scheduler.h"
#include "store/ledger/ledger.h"

namespace fleetlens {

// It reads no samples, and keeps what it has made for a time in proportion to the work that took: hardly at
// all on a small cluster, and for minutes on a large one. Thread-safe.
class LedgerMetrics {
 public:
  struct Sources {
    const Ledger& ledger;
    const SchedulerStatus& scheduler;
    const PriceList& prices;
    bool on_hyperpod = false;
  };

  // A part that cannot be read is logged and left out.
  void Add(const Sources& sources, Time now, MetricSet& out);

 private:
  struct Part {
    OutcomeLog log;
    MetricSet metrics;
    TimeSpan fresh;
  };

  Status RefreshPresent(const Sources& sources, Time now);
  Status RefreshWaste(const Sources& sources, Time now);

  std::mutex mutex_;  // Guards all below.
  Part present_{OutcomeLog("collecting the metrics of jobs, nodes and findings")};
  Part waste_{OutcomeLog("collecting the metrics of waste")};
  bool scheduler_was_current_ = false;
  int64_t nodes_ = 0;
};

}  // namespace fleetlens
