#include "history/node_past.h"

#include <algorithm>

#include "analysis/cost/holding.h"
#include "analysis/findings/nodes/fault_topics.h"
#include "history/recorder.h"
#include "history/trace/spans.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_table.h"
#include "store/ledger/standing_table.h"

namespace fleetlens {
namespace {

// The devices that were seen this close to the last are those of the last instance.
constexpr Duration kSameInventory = 10min;

Result<std::vector<TimeSpan>> LoadHangs(Database& database, int64_t run_id, TimeSpan span) {
  return Select(
      database, "SELECT from_time, to_time FROM findings WHERE run_id = ? AND to_time > ? AND kind = ?",
      {run_id, span.from, std::to_underlying(FindingKind::kHung)}, +[](SqlRow& row) {
        TimeSpan hang;
        row.Scan(hang.from, hang.to);
        return hang;
      });
}

Status AddHolds(Database& database, TimeSpan span, Time now, waste::NodePast& past) {
  // A run that ends within the second of its start is given that second.
  ASSIGN_OR_RETURN(const auto ids,
                   Select<int64_t>(database,
                                   "SELECT DISTINCT id FROM run_hosts JOIN runs ON id = run_id "
                                   "WHERE host = ? AND run_hosts.end_time >= ? AND start_time < ?",
                                   {past.node, span.from - 1s, span.to}));
  for (const int64_t id : ids) {
    ASSIGN_OR_RETURN(const Run run, LoadRunOnNode(database, id, past.node));
    ASSIGN_OR_RETURN(const auto hangs, LoadHangs(database, id, span));
    for (const NodeShare& share : run.job.shares) {
      for (const Pod& pod : share.pods) {
        const TimeSpan there = waste::Overlap(SpanOf(pod), *HeldSpan(run.job, now));
        if (waste::Overlap(there, span).length() == 0s) continue;
        past.holds.push_back({.run_id = id,
                              .span = there,
                              .job_ids = {pod.uid},
                              .cpus = pod.requests.cpus,
                              .gpus = pod.requests.accelerators,
                              .hangs = hangs,
                              .pod = pod.name});
      }
      if (!share.pods.empty()) continue;
      const Resources held = HeldOn(share, run.job);
      waste::Hold& hold =
          past.holds.emplace_back(waste::Hold{.run_id = id,
                                              .span = HeldSpan(share, *HeldSpan(run.job, now)),
                                              .job_ids = {run.job.job_id},
                                              .whole = share.whole,
                                              .cpus = held.cpus,
                                              .gpus = held.gpus,
                                              .grants = share.grants,
                                              .hangs = hangs});
      if (!run.job.sluid.empty()) hold.job_ids.push_back(run.job.sluid);
    }
  }
  return {};
}

// `last_sign` is when the scheduler last had the node on or held. An instance that a log binds and never ends
// lasts only that long, or else an old log would be paid for to this day.
Status AddLeases(const LedgerClues& source, TimeSpan span, Time last_sign, Time now, waste::NodePast& past) {
  ASSIGN_OR_RETURN(const std::vector<Clue> clues, source.OfInstancesOfNode(past.node));
  ASSIGN_OR_RETURN(auto spans, DeriveSpans(clues, source, span, now));
  if (spans.empty() || spans.front().from > span.from) {
    // The instance before them is the last that a clue from before them names.
    Time last_claim;
    for (const Clue& clue : clues) {
      const bool claims = clue.kind == ClueKind::kBound || clue.kind == ClueKind::kSeen;
      if (claims && clue.time <= span.from) last_claim = std::max(last_claim, clue.time);
    }
    ASSIGN_OR_RETURN(spans, DeriveSpans(clues, source, {last_claim, span.to}, now));
  }
  for (const NodeSpan& one : spans) {
    const Time last_known = one.bound ? std::max(one.last_seen, last_sign) : one.last_seen;
    // A machine that is no instance may have been off between two sightings.
    const Time end = one.instance_id.empty() ? one.from : one.to.value_or(last_known);
    const auto is_not_agent = [](const Clue& clue) { return clue.witness != Witness::kAgent; };
    past.leases.push_back({.span = {one.from, end},
                           .instance_type = one.instance_type,
                           .spot = one.market == Market::kSpot,
                           .watched = std::ranges::any_of(one.evidence, is_not_agent)});
  }
  return {};
}

Status AddDevices(Database& database, const std::string& host, TimeSpan span, waste::NodePast& past) {
  ASSIGN_OR_RETURN(const auto findings, LoadFindingsOfNode(database, host, span));
  for (const Finding& finding : findings) {
    // A GPU that was lost before its UUID was read is known by the place in its topic.
    if (IsLastingFault(finding) && finding.severity == Severity::kCritical)
      past.faults.push_back({finding.span, finding.device.empty() ? finding.topic : finding.device});
  }
  if (!past.last_devices.empty()) return {};
  ASSIGN_OR_RETURN(past.last_devices, Select<std::string>(database, R"(
      SELECT DISTINCT device_id FROM device_observations WHERE node = ?1
        AND last_seen >= (SELECT max(last_seen) FROM device_observations WHERE node = ?1) - ?2)",
                                                          {host, kSameInventory}));
  return {};
}

}  // namespace

Result<waste::NodePast> LoadNodePast(Database& database, const LedgerClues& clues,
                                     std::span<const std::string> names, TimeSpan span, Time now) {
  waste::NodePast past{.node = names.front()};
  ASSIGN_OR_RETURN(const auto polled, LastQueueTime(database));
  const Time last_poll = polled.value_or(Time());
  ASSIGN_OR_RETURN(past.standings, LoadStandings(database, past.node, span, last_poll));
  ASSIGN_OR_RETURN(const auto listed, LoadSchedulerNode(database, past.node));
  if (listed) past.last_standing = waste::StandingOf(*listed, {});
  RETURN_IF_ERROR(AddHolds(database, span, now, past));

  ASSIGN_OR_RETURN(
      const auto last_held,
      Select<Time>(database, "SELECT end_time FROM run_hosts WHERE host = ? ORDER BY end_time DESC LIMIT 1",
                   {past.node}));
  past.scheduled = listed || !last_held.empty();
  ASSIGN_OR_RETURN(Time last_sign, LastListedAsOn(database, past.node, last_poll));
  if (!last_held.empty()) last_sign = std::max(last_sign, std::min(last_held.front(), now));
  RETURN_IF_ERROR(AddLeases(clues, span, last_sign, now, past));

  for (const std::string& host : names) RETURN_IF_ERROR(AddDevices(database, host, span, past));
  return past;
}

}  // namespace fleetlens
