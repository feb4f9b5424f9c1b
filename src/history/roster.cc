#include "history/roster.h"

#include <algorithm>

namespace fleetlens {
namespace {

// An instance that stays is noted only this often, and once more when it goes.
constexpr Duration kSavingPeriod = 1min;

}  // namespace

Status Roster::Record(Database& database, std::span<const Clue> sightings, Time now) {
  std::map<std::string, Entry> entries;
  for (const Clue& clue : sightings) {
    const auto known = entries_.find(clue.node);
    const bool same = known != entries_.end() && known->second.sighting.instance_id == clue.instance_id;
    if (known != entries_.end() && !same) RETURN_IF_ERROR(SaveSighting(database, known->second.sighting));
    const bool due = !same || now - known->second.saved >= kSavingPeriod;
    if (due) RETURN_IF_ERROR(SaveSighting(database, clue));
    entries[clue.node] = {clue, due ? now : known->second.saved};
  }
  for (const auto& [node, entry] : entries_) {
    if (entries.contains(node)) continue;
    const Clue& last = entry.sighting;
    RETURN_IF_ERROR(SaveSighting(database, last));
    RETURN_IF_ERROR(SaveClue(database, {.kind = ClueKind::kSuspended,
                                        .time = now,
                                        .until = now,
                                        .node = node,
                                        .text = "its instance is no longer listed",
                                        .witness = last.witness,
                                        .place = last.place}));
  }
  entries_ = std::move(entries);
  return {};
}

std::vector<Clue> SightingsOf(std::span<const SchedulerNode> nodes, Time now) {
  std::vector<Clue> sightings;
  for (const SchedulerNode& node : nodes) {
    // Slurm may still show the last instance of a node that is off.
    const bool off = std::ranges::any_of(node.flags, [](const std::string& flag) {
      return flag == "POWERED_DOWN" || flag == "POWERING_DOWN";
    });
    if (node.instance_id.empty() || off) continue;
    sightings.push_back({.kind = ClueKind::kSeen,
                         .time = now,
                         .until = now,
                         .node = node.name,
                         .instance_id = node.instance_id,
                         .address = node.address == node.name ? "" : node.address,
                         .instance_type = node.instance_type,
                         .witness = Witness::kSlurm,
                         .place = "InstanceId"});
  }
  return sightings;
}

std::vector<Clue> SightingsOf(std::span<const aws::HyperPodNode> nodes, Witness witness,
                              const std::string& place, const LedgerClues& names, Time now) {
  std::map<std::string, Clue> by_node;
  for (const aws::HyperPodNode& node : nodes) {
    const std::string at_address = names.NodeNamed(node.address);
    const std::string name = at_address != node.address ? at_address : names.NodeNamed(node.host);
    const Time since = std::min(node.launched.value_or(now), now);
    if (name.empty() || (by_node.contains(name) && by_node[name].time >= since)) continue;
    by_node[name] = {.kind = ClueKind::kSeen,
                     .time = since,
                     .until = now,
                     .node = name,
                     .instance_id = node.instance_id,
                     .address = node.address,
                     .instance_type = node.instance_type,
                     .zone = node.zone,
                     .market = node.market,
                     .text = node.group,
                     .witness = witness,
                     .place = place};
  }
  std::vector<Clue> sightings;
  sightings.reserve(by_node.size());
  for (auto& [name, clue] : by_node) sightings.push_back(std::move(clue));
  return sightings;
}

}  // namespace fleetlens
