#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "alert/alerter.h"
#include "analysis/findings/run_rules.h"
#include "prom/output_status.h"
#include "server/verdicts/node_judge.h"

namespace fleetlens {

struct FindingOptions {
  RunRules runs;
  NodeRules nodes;
  FindingPolicy policy;
};

// Judges runs and nodes, and has alerts follow their findings. For the bookkeeper's thread.
class Verdicts {
 public:
  using OutputLister = std::function<std::vector<OutputStatus>()>;  // Those besides the alerter's.
  using ClockLister = std::function<ClockOffsets(Time now)>;

  Verdicts(Ledger& ledger, const SeriesSource& series, const Scheduler& scheduler, Alerter& alerter,
           OutputLister outputs, ClockLister clocks, FindingOptions options, Duration period, Time now);

  // A round, if `period` has passed since the last. Between rounds it works off old runs, and returns whether
  // none is left.
  Result<bool> Judge(Time now, const std::stop_token& stop);

 private:
  Ledger& ledger_;
  const SeriesSource& series_;
  const Scheduler& scheduler_;
  Alerter& alerter_;
  const OutputLister outputs_;
  const ClockLister clocks_;
  const FindingOptions options_;
  const Duration period_;
  NodeJudge nodes_;
  Time round_due_;
  bool backlog_ = false;
  Status last_round_;
};

}  // namespace fleetlens
