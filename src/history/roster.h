// Writes into the ledger what a source that is polled says stands behind each node's name.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "aws/hyperpod.h"
#include "model/clue.h"
#include "model/node.h"
#include "store/ledger/clue_table.h"

namespace fleetlens {

// For one source, and one thread.
class Roster {
 public:
  // `sightings` is the source's whole list. A node that was on the last and is not on this has lost its
  // instance.
  Status Record(Database& database, std::span<const Clue> sightings, Time now);

  // Whether the last list had this.
  bool Has(const std::string& node, std::string_view instance_id) const {
    const auto entry = entries_.find(node);
    return entry != entries_.end() && entry->second.sighting.instance_id == instance_id;
  }

 private:
  struct Entry {
    Clue sighting;  // The latest, which may not have been saved.
    Time saved;
  };

  std::map<std::string, Entry> entries_;  // By node.
};

// Of the nodes that have an InstanceId.
std::vector<Clue> SightingsOf(std::span<const SchedulerNode> nodes, Time now);

// Under their names in Slurm, which `names` knows. While a node is replaced, of its newer instance.
std::vector<Clue> SightingsOf(std::span<const aws::HyperPodNode> nodes, Witness witness,
                              const std::string& place, const LedgerClues& names, Time now);

}  // namespace fleetlens
