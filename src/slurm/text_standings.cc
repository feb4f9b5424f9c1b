#include "slurm/text_standings.h"

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "base/utf8.h"
#include "slurm/gres.h"
#include "slurm/node_instances.h"
#include "slurm/node_state.h"

namespace fleetlens::slurm {
namespace {

// The first, since the reason and the comment come later and may hold anything.
std::string_view ValueOf(std::string_view record, std::string_view key) {
  const std::string_view rest = Cut(record, key).second;
  const std::string_view value = rest.substr(0, rest.find_first_of(" \n"));
  return value == "(null)" ? "" : value;
}

// "Reason=bad disk [root@1798212160]", with any further lines below it.
std::string ReasonOf(std::string_view record) {
  const std::string_view line = Cut(Cut(record, "\n   Reason=").second, "\n").first;
  return std::string(line.ends_with(']') ? line.substr(0, line.rfind(" [")) : line);
}

Result<SchedulerNode> NodeOf(std::string_view name, std::string_view record) {
  SchedulerNode node{
      .name = std::string(name),
      .hostname = std::string(ValueOf(record, " NodeHostName=")),
      .address = std::string(ValueOf(record, " NodeAddr=")),
      .reason = ReasonOf(record),
      .cpus = ParseNumber<uint16_t>(ValueOf(record, " CPUTot=")).value_or(0),
      .cpus_allocated = ParseNumber<uint16_t>(ValueOf(record, " CPUAlloc=")).value_or(0),
      .memory_bytes = ParseNumber<uint32_t>(ValueOf(record, " RealMemory=")).value_or(0) * kMiB,
      .memory_allocated_bytes = ParseNumber<uint32_t>(ValueOf(record, " AllocMem=")).value_or(0) * kMiB,
      .gpus = CountGpus(ValueOf(record, " Gres=")).value_or(0),
      .gpus_allocated = CountGpus(ValueOf(record, " GresUsed=")).value_or(0),
  };
  RETURN_IF_ERROR(SetNodeState(Split(ValueOf(record, " State="), "+"), node));
  return node;
}

NodeStanding StandingOf(SchedulerNode node, std::string_view record) {
  NodeStanding standing{.node = std::move(node)};
  if (const auto seconds = ParseNumber<uint32_t>(ValueOf(record, " LastBusyTime=")); seconds > 0U)
    standing.last_busy = FromUnixSeconds(*seconds);
  for (const std::string_view feature : Split(ValueOf(record, " AvailableFeatures="), ","))
    standing.features.emplace_back(feature);
  // These come after the comment.
  if (const size_t at = record.rfind("\n   InstanceId="); at != std::string_view::npos) {
    const std::string_view line = Cut(record.substr(at + 1), "\n").first;
    SetNodeInstance(ValueOf(line, " InstanceId="), ValueOf(line, " InstanceType="), standing.node);
  }
  return standing;
}

// By name. One that occurs twice is empty.
using Records = std::map<std::string_view, std::string_view>;

Result<Records> SplitRecords(std::string_view shown) {
  Records records;
  if (Trim(shown) == "No nodes in the system") return records;
  if (!ConsumePrefix(shown, "NodeName=")) return Invalid("'{:.60}' is not a list of nodes", Printable(shown));
  for (std::string_view record : Split(shown, "\n\nNodeName=")) {
    const std::string_view name = TakeWord(record);
    if (const auto [at, is_new] = records.emplace(name, record); !is_new) at->second = "";
  }
  return records;
}

}  // namespace

Result<std::vector<NodeStanding>> ParseTextStandings(std::vector<SchedulerNode> listed,
                                                     std::string_view shown) {
  const std::string text = ToValidUtf8(shown);
  ASSIGN_OR_RETURN(Records records, SplitRecords(text));
  std::vector<NodeStanding> standings;
  for (SchedulerNode& node : listed) {
    const auto record = records.extract(node.name);
    standings.push_back(StandingOf(std::move(node), record ? record.mapped() : ""));
  }
  for (const auto& [name, record] : records) {
    ASSIGN_OR_RETURN(SchedulerNode node, NodeOf(name, record));
    standings.push_back(StandingOf(std::move(node), record));
  }
  return standings;
}

}  // namespace fleetlens::slurm
