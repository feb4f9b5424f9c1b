#include "slurm/json_nodes.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"
#include "slurm/gres.h"
#include "slurm/json_list.h"
#include "slurm/node_instances.h"
#include "slurm/node_state.h"

namespace fleetlens::slurm {
namespace {

int EffectiveCpus(const JsonRecord& node) {
  if (const int cpus = node["effective_cpus"].Number<uint16_t>().value_or(0); cpus > 0) return cpus;
  // On 22.05 only the TRES leave out the CPUs that are set aside for the system.
  return ParseTres(node["tres"].Text()).cpus.value_or(node["cpus"].Number<uint16_t>().value_or(0));
}

Result<SchedulerNode> NodeOf(const JsonRecord& json) {
  SchedulerNode node{
      .name = std::string(json["name"].Text()),
      .hostname = std::string(json["hostname"].Text()),
      .address = std::string(json["address"].Text()),
      .reason = std::string(json["reason"].Text()),
      .cpus = EffectiveCpus(json),
      .cpus_allocated = json["alloc_cpus"].Number<uint16_t>().value_or(0),
      .memory_bytes = json["real_memory"].Number<uint32_t>().value_or(0) * kMiB,
      .memory_allocated_bytes = json["alloc_memory"].Number<uint32_t>().value_or(0) * kMiB,
      .gpus = CountGpus(json["gres"].Text()).value_or(0),
      .gpus_allocated = CountGpus(json["gres_used"].Text()).value_or(0),
  };
  for (const std::string_view partition : json["partitions"].Words()) node.partitions.emplace_back(partition);
  std::ranges::sort(node.partitions);

  std::vector<std::string_view> state = json["state"].Words();
  for (const std::string_view flag : json["state_flags"].Words()) state.push_back(flag);
  RETURN_IF_ERROR(SetNodeState(state, node));
  SetNodeInstance(json["instance_id"].Text(), json["instance_type"].Text(), node);
  return node;
}

}  // namespace

Result<std::vector<SchedulerNode>> ParseJsonNodes(std::string_view output) {
  std::vector<SchedulerNode> nodes;
  RETURN_IF_ERROR(ForEachRecord(output, "nodes", [&](const JsonRecord& json) -> Status {
    ASSIGN_OR_RETURN(SchedulerNode node, NodeOf(json));
    nodes.push_back(std::move(node));
    return {};
  }));
  return nodes;
}

Result<std::vector<NodeStanding>> ParseJsonStandings(std::string_view output) {
  std::vector<NodeStanding> standings;
  RETURN_IF_ERROR(ForEachRecord(output, "nodes", [&](const JsonRecord& json) -> Status {
    NodeStanding& standing = standings.emplace_back();
    ASSIGN_OR_RETURN(standing.node, NodeOf(json));
    standing.last_busy = json["last_busy"].Timestamp();
    // A list, or on 22.05 one text with commas.
    for (const std::string_view word : json["features"].Words()) {
      for (const std::string_view feature : Split(word, ",")) standing.features.emplace_back(feature);
    }
    return {};
  }));
  return standings;
}

}  // namespace fleetlens::slurm
