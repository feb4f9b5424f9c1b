#include "server/api/cluster_now.h"

#include "server/api/json.h"
#include "server/api/own_jobs.h"
#include "store/ledger/clue_table.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

constexpr Duration kLongestSilence = 24h;

}  // namespace

Result<std::vector<PresentNode>> LoadPresentNodes(const Call& call) {
  std::vector<NodeRecord> records;
  std::vector<Run> runs;
  std::vector<Finding> findings;
  RETURN_IF_ERROR(call.services.ledger.Read([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(records, LoadNodes(database));
    ASSIGN_OR_RETURN(runs, LoadActiveRuns(database));
    ASSIGN_OR_RETURN(findings, LoadOngoingFindings(database));
    return {};
  }));
  KeepOwn(call, runs);
  RETURN_IF_ERROR(KeepOwn(call, findings));

  std::map<std::string, PresentNode> by_name;
  for (Run& run : runs) {
    for (NodeShare& share : run.job.shares) {
      if (share.released) continue;
      std::vector<Tenant>& tenants = by_name[share.node].tenants;
      tenants.push_back({run.job.display_id, run.job.name, run.job.user, std::move(share)});
    }
  }
  for (const Finding& finding : findings) by_name[finding.node].findings.push_back(finding);

  std::vector<PresentNode> nodes;
  for (NodeRecord& record : records) {
    if (!record.listed && record.last_report < call.now - kLongestSilence) continue;
    nodes.push_back(std::move(by_name[record.name]));
    nodes.back().record = std::move(record);
  }
  return nodes;
}

const SchedulerNode* CurrentState(const NodeRecord& record, const Call& call) {
  return record.listed && record.scheduler && call.scheduler.current ? &*record.scheduler : nullptr;
}

Instance LatestInstance(const NodeRecord& record, const Call& call) {
  Instance instance = record.instances.empty() ? Instance() : record.instances.front().what;
  if (!call.scheduler.kubernetes || !instance.instance_id.empty()) return instance;
  const auto sighting = call.services.ledger.Read(
      [&](Database& database) { return LoadLastSighting(database, record.name, Witness::kKubernetes); });
  if (!sighting || !*sighting) return instance;
  instance.instance_id = (*sighting)->instance_id;
  instance.instance_type = (*sighting)->instance_type;
  return instance;
}

std::string StateText(const NodeRecord& record, const Call& call) {
  if (const SchedulerNode* current = CurrentState(record, call)) return FullState(*current);
  return record.listed ? std::string(kUnknownState) : "";
}

Json ReportingJson(bool has_samples, const Call& call) {
  return has_samples || call.services.series.health().current ? Json(has_samples) : Json();
}

Json TenantsJson(const PresentNode& node) {
  return ToArray(node.tenants, [](const Tenant& tenant) {
    return Json{{"display_id", tenant.display_id}, {"name", tenant.name}, {"user", ToJson(tenant.user)}};
  });
}

}  // namespace fleetlens
