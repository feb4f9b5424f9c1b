#include "history/trace/ledger_trace.h"

#include <algorithm>

#include "analysis/attribution.h"
#include "analysis/refresh.h"
#include "history/job_lookup.h"
#include "store/ledger/clue_table.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_search.h"
#include "store/ledger/run_table.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

Result<bool> Held(Database& database, const Stay& stay, const Device& device) {
  if (stay.run_id == 0) return false;
  ASSIGN_OR_RETURN(const Run run, LoadRun(database, stay.run_id));
  const auto share = std::ranges::find(run.job.shares, stay.node, &NodeShare::node);
  if (share == run.job.shares.end() || !MayHold(*share, device)) return false;
  if (device.scheduler_index && !share->grants.empty()) return true;

  ASSIGN_OR_RETURN(const StoredUsage stored, LoadUsage(database, run.id));
  Usage usage = TotalUsage(stored.blocks);
  return std::ranges::any_of(HeldDevices(*share, usage.nodes[stay.node]), [&](const HeldDevice& held) {
    return held.usage != nullptr && held.usage->device.id == device.id;
  });
}

Status AddLinksOfDevice(Database& database, Tracer& tracer, const Observation<Device>& seen, TimeSpan window,
                        std::vector<Link>& links) {
  const TimeSpan span{std::max(seen.first_seen, window.from), std::min(seen.last_seen + 1ms, window.to)};
  if (span.length() == 0s) return {};
  ASSIGN_OR_RETURN(std::vector<Link> of_node, tracer.LinksOfNode(seen.node, span));

  const auto known = [&](const Link& link) {
    return std::ranges::any_of(links, [&](const Link& other) {
      const bool same_instance = other.node == link.node && link.instance && other.instance &&
                                 other.instance->from == link.instance->from;
      return link.stay ? other.stay && other.stay->run_id == link.stay->run_id && other.start == link.start
                       : same_instance;
    });
  };
  for (const Link& link : of_node) {
    ASSIGN_OR_RETURN(const bool held,
                     link.stay ? Held(database, *link.stay, seen.what) : Result<bool>(false));
    if (held && !known(link)) links.push_back(link);
  }
  for (const Link& link : of_node) {
    if (link.instance && !known(LinkOf(*link.instance))) links.push_back(LinkOf(*link.instance));
  }
  return {};
}

}  // namespace

RunSource RunsIn(Database& database, Time now) {
  const auto on_node = [&database, now](const std::string& node, TimeSpan span) -> Result<std::vector<Run>> {
    const RunSearch search{
        .nodes = {node}, .since = span.from, .until = span.to, .limit = Tracer::kMostLinks + 1};
    ASSIGN_OR_RETURN(RunPage page, SearchRuns(database, search, now));
    std::vector<Run> runs;
    runs.reserve(page.items.size());
    for (ListedRun& item : page.items) runs.push_back(std::move(item.run));
    return runs;
  };
  return {[&database](const std::string& id) { return FindRuns(database, id); }, on_node};
}

Result<Trace> TraceInLedger(Database& database, TraceKey key, TimeSpan window, Time now) {
  ASSIGN_OR_RETURN(const LedgerClues clues, LedgerClues::Load(database));
  Tracer tracer(clues, RunsIn(database, now), window, now);

  ASSIGN_OR_RETURN(auto history, LoadDeviceHistory(database, key.text));
  if (!history.empty()) {
    Trace trace{.key = {KeyKind::kDevice, key.text}, .window = window};
    for (Observation<Device>& seen : history) {
      seen.node = clues.NodeNamed(seen.node);
      RETURN_IF_ERROR(AddLinksOfDevice(database, tracer, seen, window, trace.links));
    }
    Tidy(trace);
    return trace;
  }

  // An address may have been many instances' before Slurm's present node had it, so it is an alias only last.
  const std::string node = clues.NodeNamed(key.text);
  ASSIGN_OR_RETURN(Trace trace, tracer.Follow({key.kind, key.kind == KeyKind::kNode ? node : key.text}));
  if (key.kind == KeyKind::kAddress && trace.links.empty() && node != key.text) {
    ASSIGN_OR_RETURN(trace, tracer.Follow({KeyKind::kNode, node}));
  }
  // A workload's name or UID looks like a node's.
  if (key.kind == KeyKind::kNode && trace.links.empty()) {
    ASSIGN_OR_RETURN(const std::vector<Run> workloads, LoadRunsOfWorkload(database, key.text));
    if (!workloads.empty()) return tracer.Follow({KeyKind::kJob, key.text});
  }
  trace.key = std::move(key);
  return trace;
}

}  // namespace fleetlens
