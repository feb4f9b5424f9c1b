#include "slurm/text_nodes.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/bytes.h"
#include "base/text.h"
#include "base/utf8.h"
#include "slurm/gres.h"
#include "slurm/node_state.h"

namespace fleetlens::slurm {
namespace {

constexpr auto kColumns =
    std::to_array<std::string_view>({"NodeList", "NodeHost", "NodeAddr", "PartitionName", "StateComplete",
                                     "CPUsState", "Memory", "AllocMem", "Gres", "GresUsed", "Reason"});

Result<SchedulerNode> NodeOf(const Row& row) {
  // Allocated, idle, other and all.
  const std::vector<std::string_view> cpus = Split(row["CPUsState"], "/");
  if (cpus.size() != 4)
    return Invalid("node {}: '{}' is not four CPU counts", row["NodeList"], row["CPUsState"]);
  SchedulerNode node{
      .name = std::string(row["NodeList"]),
      .hostname = std::string(row["NodeHost"]),
      .address = std::string(row["NodeAddr"]),
      .reason = std::string(row["Reason"] == "none" ? "" : row["Reason"]),
      .cpus = ParseNumber<uint16_t>(cpus.back()).value_or(0),
      .cpus_allocated = ParseNumber<uint16_t>(cpus.front()).value_or(0),
      .memory_bytes = ParseNumber<uint32_t>(row["Memory"]).value_or(0) * kMiB,
      .memory_allocated_bytes = ParseNumber<uint32_t>(row["AllocMem"]).value_or(0) * kMiB,
      .gpus = CountGpus(row["Gres"]).value_or(0),
      .gpus_allocated = CountGpus(row["GresUsed"]).value_or(0),
  };
  RETURN_IF_ERROR(SetNodeState(Split(row["StateComplete"], "+"), node));
  return node;
}

}  // namespace

std::string SinfoFormat(const Separators& separators) { return FormatOption(kColumns, separators); }

Result<std::vector<SchedulerNode>> ParseTextNodes(std::string_view output, const Separators& separators) {
  std::vector<SchedulerNode> nodes;
  std::map<std::string, size_t> places;
  RETURN_IF_ERROR(ForEachRow(ToValidUtf8(output), kColumns, separators, [&](const Row& row) -> Status {
    // A partition without nodes has a record too.
    if (row["NodeList"].empty()) return {};
    const auto [place, is_new] = places.emplace(row["NodeList"], nodes.size());
    if (is_new) {
      ASSIGN_OR_RETURN(SchedulerNode node, NodeOf(row));
      nodes.push_back(std::move(node));
    }
    if (!row["PartitionName"].empty()) nodes[place->second].partitions.emplace_back(row["PartitionName"]);
    return {};
  }));
  for (SchedulerNode& node : nodes) std::ranges::sort(node.partitions);
  return nodes;
}

}  // namespace fleetlens::slurm
