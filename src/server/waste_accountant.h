#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/findings/run_rules.h"
#include "model/series_source.h"
#include "store/ledger/ledger.h"
#include "store/series/series_store.h"

namespace fleetlens {

// Works each node's hours into the ledger's classes of use, before their series expire. For the bookkeeper's
// thread.
//
// The present is done in sweeps over all nodes, each after a pause in proportion to the work of the last: at
// every round on a small cluster, and every few minutes on a large one. Changes to the past wait only
// for a node that is still sending its backlog.
class WasteAccountant {
 public:
  WasteAccountant(Ledger& ledger, const SeriesSource& series, const RunRules& rules);

  // Within the transaction that notes new samples.
  Status NoteChanges(Database& database, const SeriesChanges& changes);

  // One bounded round. Returns whether nothing is left that is due.
  Result<bool> Account(Time now, const std::stop_token& stop);

 private:
  struct Limits {
    Time stale_before;  // What went stale only later waits.
    Time until;         // Nothing later is accounted for.
    Time now;
  };

  bool IsSweepDue(Time now) const;
  Status StartSweep(Time now);
  Result<int64_t> WorkOnQueue(const Limits& limits, int64_t most_work);

  Ledger& ledger_;
  const SeriesSource& series_;
  const RunRules rules_;

  std::map<std::string, Time> last_samples_;  // By host.
  std::set<std::string> hurrying_;            // Those that have sent minutes of samples since the last round.
  std::vector<std::string> queue_;            // The hosts that are still to have their turn.
  bool sweeping_ = false;
  int64_t sweep_work_ = 0;
  Time last_sweep_;
};

}  // namespace fleetlens
