// What the ledger says of the cluster at present, node by node, as far as the caller may see it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/job.h"
#include "server/api/handlers.h"
#include "store/ledger/node_table.h"

namespace fleetlens {

// A job, with its share of one node alone.
struct Tenant {
  std::string display_id;
  std::string name;
  std::string user;
  NodeShare share;
};

struct PresentNode {
  NodeRecord record;
  std::vector<Tenant> tenants;
  std::vector<Finding> findings;  // The ongoing ones: its own, and those of runs on it.
};

// In natural order, without those that the scheduler does not list and no agent has spoken of for a day.
Result<std::vector<PresentNode>> LoadPresentNodes(const Call& call);

// What the scheduler says of the node now. Null while it cannot be asked, and if it does not list the node.
const SchedulerNode* CurrentState(const NodeRecord& record, const Call& call);

// By its agent, or else by Kubernetes.
Instance LatestInstance(const NodeRecord& record, const Call& call);

// Like "IDLE+DRAIN". UNKNOWN while the scheduler cannot be asked, and empty if it does not list the node.
std::string StateText(const NodeRecord& record, const Call& call);

Json TenantsJson(const PresentNode& node);

// Whether a node is sending samples; null if it has none, and they could not be read.
Json ReportingJson(bool has_samples, const Call& call);

}  // namespace fleetlens
