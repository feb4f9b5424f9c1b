// What the ledger says of the cluster at one moment, as plain data for the metrics.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/clue.h"
#include "model/finding.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_search.h"

namespace fleetlens {

struct ClusterSnapshot {
  struct Node {
    NodeRecord record;
    Instance instance;        // The latest that stood behind the name.
    std::string priced_type;  // Its type, as the price list names it.
    Market market = Market::kUnknown;
    std::vector<Device> devices;
  };

  struct Trouble {
    Finding finding;
    std::string job_id;  // Empty unless it is about a run.
  };

  Time time;
  bool scheduler_current = false;  // If not, the runs and the nodes' states may be out of date.
  // By name. Without those that the scheduler does not list and no agent has spoken of for a day.
  std::map<std::string, Node> nodes;
  std::vector<ListedRun> runs;  // Those that hold nodes, oldest first.
  std::vector<Trouble> findings;
};

// A few indexed queries for each node and one for each run.
Result<ClusterSnapshot> LoadSnapshot(Database& database, bool scheduler_current, bool on_hyperpod, Time now);

}  // namespace fleetlens
