#include "server/verdicts/node_judge.h"

#include <algorithm>
#include <iterator>

#include "analysis/segments.h"
#include "server/verdicts/node_evidence.h"
#include "store/ledger/clue_table.h"
#include "store/ledger/finding_table.h"

namespace fleetlens {
namespace {

struct Roll {
  std::vector<NodeOnRoll> nodes;
  std::vector<Finding> ongoing;  // Of the nodes and the cluster.
};

// The nodes that the ledger knows, and the hosts of which only stock exporters have told. An agent whose
// samples are all dropped is known only by its clock.
Result<Roll> LoadRoll(Database& database, const ClockOffsets& clocks) {
  ASSIGN_OR_RETURN(auto records, LoadNodes(database));
  ASSIGN_OR_RETURN(const auto hosts, LoadHostsToJudge(database));
  Roll roll;
  ASSIGN_OR_RETURN(roll.ongoing, LoadOngoingFindings(database));
  std::erase_if(roll.ongoing, [](const Finding& finding) { return IsAboutRun(finding.kind); });

  std::map<std::string, size_t> positions;
  const auto enrol = [&](NodeRecord record) {
    for (const std::string& host : record.hosts) positions.emplace(host, roll.nodes.size());
    roll.nodes.push_back({.record = std::move(record)});
  };
  const auto node_of = [&](const std::string& host) -> NodeOnRoll& {
    if (!positions.contains(host)) enrol({.name = host, .hosts = {host}});
    return roll.nodes[positions.at(host)];
  };
  for (NodeRecord& record : records) enrol(std::move(record));
  for (const auto& [host, from] : hosts) {
    // The bookkeeper notes the time on which the samples bear, which starts this much before them.
    std::optional<Time>& fresh = node_of(host).fresh;
    fresh = std::min(from + kLongestSegment, fresh.value_or(Time::max()));
  }
  for (const auto& [host, clock] : clocks) node_of(host).clock = clock;
  for (const Finding& finding : roll.ongoing) {
    if (finding.node.empty()) continue;
    NodeOnRoll& node = node_of(finding.node);
    if (node.record.name == finding.node) node.ongoing.push_back(finding);
  }
  return roll;
}

// Ends the ongoing findings that are not among `found`.
Status Save(Database& database, std::span<const Finding> ongoing, std::vector<Finding> found) {
  std::map<std::pair<std::string, FindingKind>, std::vector<Finding>> dockets;
  for (const Finding& finding : ongoing) dockets.try_emplace({finding.node, finding.kind});
  for (Finding& finding : found) dockets[{finding.node, finding.kind}].push_back(std::move(finding));
  for (auto& [key, findings] : dockets) {
    Docket docket{.node = key.first, .kinds = {key.second}, .from = Time::max()};
    for (Finding& finding : findings) {
      finding.id = 0;
      docket.from = std::min(docket.from, finding.span.from);
    }
    RETURN_IF_ERROR(SaveFindings(database, docket, findings));
  }
  return {};
}

}  // namespace

NodeJudge::NodeJudge(Ledger& ledger, const SeriesSource& series, NodeRules rules, FindingPolicy policy,
                     Time started)
    : ledger_(ledger),
      series_(series),
      rules_(std::move(rules)),
      policy_(std::move(policy)),
      awake_since_(started),
      listening_since_(started) {}

Sitting NodeJudge::Convene(const SchedulerStatus& scheduler, Time now) {
  const Time previous = last_round_.value_or(awake_since_);
  const Duration pause = now - previous;
  // The machine was suspended or its clock was set, so the agents' silence is our own.
  if (last_round_ && (pause < 0s || pause > std::max(rules_.silent_for, last_pause_ * 2))) awake_since_ = now;
  SeriesHealth series = series_.health();
  listening_since_ = series.current ? std::max(std::min(listening_since_, now), awake_since_) : now;
  last_round_ = now;
  last_pause_ = pause;
  return {scheduler, std::move(series), awake_since_, listening_since_, previous, now};
}

// An agent's name that no longer stands for a node of the scheduler is no node of its own.
void NodeJudge::NoteAliases(std::span<const NodeOnRoll> nodes) {
  std::vector<SchedulerNode> dropped;
  for (const NodeOnRoll& node : nodes) {
    const NodeRecord& record = node.record;
    if (record.scheduler && !record.listed) dropped.push_back(*record.scheduler);
    for (const std::string& alias : std::span(record.hosts).subspan(1)) memories_[alias].was_alias = true;
  }
  for (const auto& [name, aliases] : UniqueAliases(dropped)) {
    for (const std::string& alias : aliases) memories_[alias].was_alias = true;
  }
}

Status NodeJudge::DismissLostMachines(std::span<NodeVerdict> verdicts, Time now) {
  if (std::ranges::none_of(verdicts, [](const NodeVerdict& one) { return one.last_sign.has_value(); }))
    return {};
  return ledger_.Read([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(const LedgerClues clues, LedgerClues::Load(database));
    for (NodeVerdict& verdict : verdicts) {
      if (!verdict.last_sign) continue;
      ASSIGN_OR_RETURN(const bool lost, HasLostInstance(clues, verdict.node, *verdict.last_sign, now));
      if (!lost) continue;
      memories_[verdict.node].lost_after = verdict.last_sign;
      verdict.Dismiss();
    }
    return {};
  });
}

Status NodeJudge::Judge(const SchedulerStatus& scheduler, const std::vector<SourceStatus>& outputs,
                        const ClockOffsets& clocks, Time now, const std::stop_token& stop) {
  // Until the very first poll is over, it is not known under which names the findings belong.
  if (scheduler.found && !scheduler.current && !scheduler.last_success && scheduler.error.empty()) return {};
  const Sitting sitting = Convene(scheduler, now);
  ASSIGN_OR_RETURN(Roll roll, ledger_.Read([&](Database& db) { return LoadRoll(db, clocks); }));
  // Samples that cannot be read now wait, and do not hold up what the scheduler says of their nodes.
  if (!sitting.series.current) {
    for (NodeOnRoll& node : roll.nodes) node.fresh.reset();
  }
  NoteAliases(roll.nodes);

  Status outcome;
  Testimony testimony;
  std::vector<Finding> found;
  std::vector<NodeVerdict> verdicts;
  std::vector<std::string> judged;
  for (const NodeOnRoll& node : roll.nodes) {
    if (stop.stop_requested()) return {};
    auto verdict =
        HearNode({ledger_, series_, rules_, sitting}, node, memories_[node.record.name], testimony);
    if (!verdict) {
      outcome = Wrap(node.record.name, verdict.error());
      std::ranges::copy_if(node.ongoing, std::back_inserter(found),
                           [](const Finding& one) { return !IsForClusterJudge(one); });
      continue;
    }
    verdicts.push_back(*std::move(verdict));
    if (node.fresh) judged.insert(judged.end(), node.record.hosts.begin(), node.record.hosts.end());
  }
  RETURN_IF_ERROR(DismissLostMachines(verdicts, now));
  for (NodeVerdict& verdict : verdicts) std::ranges::move(verdict.findings, std::back_inserter(found));
  std::ranges::move(cluster_.Judge(sitting, testimony, outputs, roll.ongoing, rules_),
                    std::back_inserter(found));
  ApplyPolicy(policy_, nullptr, found);

  if (found.empty() && roll.ongoing.empty() && judged.empty()) return outcome;
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
    for (const std::string& host : judged) RETURN_IF_ERROR(MarkHostJudged(database, host));
    return Save(database, roll.ongoing, std::move(found));
  }));
  return outcome;
}

}  // namespace fleetlens
