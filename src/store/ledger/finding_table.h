// Findings in the ledger, and what is due to be judged.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/finding.h"
#include "store/database.h"

namespace fleetlens {

// What one judgement looked at: a run, or else a node, or else the cluster; and the kinds that it looked for.
struct Docket {
  int64_t run_id = 0;
  std::string node;
  std::vector<FindingKind> kinds;
  Time from;              // It saw nothing before this,
  Time to = Time::max();  // nor after this, where it stopped short of what there is.
};

// Brings the docket's stored findings in line with `found`. One that is the same as a stored one takes its
// id, and its start or end too where that lies beyond the docket's. Stored ones that were not found are no
// longer ongoing, or are removed if they are about the whole run.
Status SaveFindings(Database& database, const Docket& docket, std::span<const Finding> found);

// All of these are oldest first.
Result<std::vector<Finding>> LoadOngoingFindings(Database& database);
Result<std::vector<Finding>> LoadFindingsOfRun(Database& database, int64_t run_id);
// The node's own, and not its runs', that reach into `span`.
Result<std::vector<Finding>> LoadFindingsOfNode(Database& database, std::string_view node, TimeSpan span);
// The hardware faults of an instance or a device, under whatever node's name.
Result<std::vector<Finding>> LoadFaultsOf(Database& database, std::string_view instance_or_device);

struct RunToJudge {
  int64_t id = 0;
  Time from;
  int64_t revision = 0;
};

// Those that have changed or had samples since they were judged, or have ongoing findings.
Result<std::vector<RunToJudge>> LoadOpenRunsToJudge(Database& database, Time now);
// Those that have changed or had samples since they were judged, and whose usage is up to date. Latest first.
Result<std::vector<RunToJudge>> LoadEndedRunsToJudge(Database& database, int most);
// It stays due from `rest`, if that is given, and as it was if it has changed again since it was loaded.
Status MarkRunJudged(Database& database, const RunToJudge& run, std::optional<Time> rest);

// By host, the time from which samples have come that have not been judged. MarkHostStale adds to them.
Result<std::map<std::string, Time>> LoadHostsToJudge(Database& database);
Status MarkHostJudged(Database& database, std::string_view host);

}  // namespace fleetlens
