#include "server/metrics/snapshot.h"

#include <unordered_map>

#include "history/tenancies.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/present_table.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

constexpr Duration kNodeForgottenAfter = 24h;

Status LoadSnapshotNodes(Database& database, bool on_hyperpod, ClusterSnapshot& snapshot) {
  ASSIGN_OR_RETURN(std::vector<NodeRecord> records, LoadNodes(database));
  for (NodeRecord& record : records) {
    if (!record.listed && record.last_report < snapshot.time - kNodeForgottenAfter) continue;
    ClusterSnapshot::Node& node = snapshot.nodes[record.name];
    if (!record.instances.empty()) node.instance = record.instances.front().what;
    node.priced_type = PricedType(node.instance.instance_type, on_hyperpod);
    ASSIGN_OR_RETURN(node.market, LoadMarket(database, node.instance.instance_id));
    ASSIGN_OR_RETURN(auto devices, LoadDevices(database, record));
    for (Observation<Device>& seen : devices) node.devices.push_back(std::move(seen.what));
    node.record = std::move(record);
  }
  return {};
}

Status LoadSnapshotFindings(Database& database, ClusterSnapshot& snapshot) {
  std::unordered_map<int64_t, std::string> job_ids = {{0, ""}};
  for (const auto& [run, headline] : snapshot.runs) job_ids[run.id] = run.job.job_id;
  ASSIGN_OR_RETURN(std::vector<Finding> findings, LoadOngoingFindings(database));
  for (Finding& finding : findings) {
    const auto [entry, is_new] = job_ids.try_emplace(finding.run_id);
    if (is_new) {  // It has ended, and has not been judged since.
      ASSIGN_OR_RETURN(const Run ended, LoadRun(database, finding.run_id));
      entry->second = ended.job.job_id;
    }
    snapshot.findings.push_back({std::move(finding), entry->second});
  }
  return {};
}

}  // namespace

Result<ClusterSnapshot> LoadSnapshot(Database& database, bool scheduler_current, bool on_hyperpod, Time now) {
  ClusterSnapshot snapshot{.time = now, .scheduler_current = scheduler_current};
  RETURN_IF_ERROR(LoadSnapshotNodes(database, on_hyperpod, snapshot));
  ASSIGN_OR_RETURN(std::vector<Run> runs, LoadActiveRuns(database));
  ASSIGN_OR_RETURN(auto headlines, LoadActiveHeadlines(database));
  for (Run& run : runs) {
    const Headline headline = headlines[run.id];
    snapshot.runs.push_back({std::move(run), headline});
  }
  RETURN_IF_ERROR(LoadSnapshotFindings(database, snapshot));
  return snapshot;
}

}  // namespace fleetlens
