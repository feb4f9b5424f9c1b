// The nodes that a Prometheus should scrape.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "store/ledger/node_table.h"

namespace fleetlens {

// Fields that are not known are empty.
struct ScrapeTarget {
  std::string node;
  std::string host;  // A name or an address at which it can be reached.
  std::string instance_id;
  std::string instance_type;
  std::string group;
  std::vector<std::string> partitions;
};

// Nothing for a node that is off or dead. One that is only drained or set down is still worth watching.
// While Slurm does not answer, its last word stands.
std::optional<ScrapeTarget> ScrapeTargetOf(const NodeRecord& record, Time now);

// The compute resource in a name that ParallelCluster has made, like "gpu-dy-p5-3". Empty for another name.
std::string ComputeResourceOf(std::string_view node, const std::vector<std::string>& partitions);

// In natural order.
Result<std::vector<ScrapeTarget>> LoadScrapeTargets(Database& database, Time now);

}  // namespace fleetlens
