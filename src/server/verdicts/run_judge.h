#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include "analysis/findings/policy.h"
#include "analysis/findings/run_rules.h"
#include "model/series_source.h"
#include "store/ledger/ledger.h"

namespace fleetlens {

struct RunCourt {
  Ledger& ledger;
  const SeriesSource& series;
  const RunRules& rules;
  const FindingPolicy& policy;
  // Once it says no, each run that goes on gets one stride of its backlog, and so does one that has ended.
  std::function<bool()> in_time;
};

enum class Which : uint8_t { kAll, kEnded };

// Brings the findings of the runs that are due up to date: those that go on, and a bounded number of the
// others. Returns whether none is left. A run that cannot be judged does not hold up the rest.
Result<bool> JudgeRuns(const RunCourt& court, Which which, Time now, const std::stop_token& stop);

}  // namespace fleetlens
