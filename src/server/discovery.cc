#include "server/discovery.h"

#include "analysis/findings/nodes/outages.h"
#include "analysis/segments.h"
#include "base/text.h"
#include "history/trace/spans.h"
#include "store/ledger/clue_table.h"

namespace fleetlens {
namespace {

bool IsUp(const SchedulerNode& node) {
  // Slurm is slow to notice a death, and one that it has only noticed may be a dead slurmd on a live machine.
  return !IsOff(node) && !(node.state == "DOWN" && HasFlag(node, "NOT_RESPONDING"));
}

// A name is reused, and a scraped agent can only speak once it is a target. So the instance is the one that
// all sources together make the name's now, and not just the last that was heard of.
Status AddInstance(const ClueSource& source, ScrapeTarget& target, Time now) {
  ASSIGN_OR_RETURN(const auto clues, source.OfNode(target.node));
  ASSIGN_OR_RETURN(const auto spans, DeriveSpans(clues, source, {now - kLongestSegment, now + 1ms}, now));
  if (spans.empty() || spans.back().to) return {};
  const NodeSpan& span = spans.back();
  target.instance_id = span.instance_id;
  target.instance_type = span.instance_type;
  for (const Clue& clue : clues) {
    if (clue.kind == ClueKind::kSeen && clue.instance_id == span.instance_id && !clue.text.empty())
      target.group = clue.text;
  }
  return {};
}

}  // namespace

std::string ComputeResourceOf(std::string_view node, const std::vector<std::string>& partitions) {
  for (const std::string& queue : partitions) {
    std::string_view rest = node;
    if (!ConsumePrefix(rest, queue) || !(ConsumePrefix(rest, "-st-") || ConsumePrefix(rest, "-dy-")))
      continue;
    const size_t last_dash = rest.rfind('-');
    if (last_dash != std::string_view::npos && IsDigits(rest.substr(last_dash + 1)))
      return std::string(rest.substr(0, last_dash));
  }
  return "";
}

std::optional<ScrapeTarget> ScrapeTargetOf(const NodeRecord& record, Time now) {
  if (record.listed && record.scheduler) {
    const SchedulerNode& node = *record.scheduler;
    if (!IsUp(node)) return std::nullopt;
    return ScrapeTarget{.node = record.name,
                        .host = node.address.empty() ? record.name : node.address,
                        .group = ComputeResourceOf(record.name, node.partitions),
                        .partitions = node.partitions};
  }
  // A head or login node, or a machine without a scheduler, which is up if its agent says so.
  if (record.scheduler || record.instances.empty()) return std::nullopt;
  const Observation<Instance>& latest = record.instances.front();
  if (latest.last_seen < now - kLongestSegment) return std::nullopt;
  const std::string_view address = Cut(latest.what.addresses, ",").first;
  return ScrapeTarget{.node = record.name, .host = address.empty() ? record.name : std::string(address)};
}

Result<std::vector<ScrapeTarget>> LoadScrapeTargets(Database& database, Time now) {
  ASSIGN_OR_RETURN(const auto records, LoadNodes(database));
  ASSIGN_OR_RETURN(const LedgerClues clues, LedgerClues::Load(database));
  std::vector<ScrapeTarget> targets;
  for (const NodeRecord& record : records) {
    std::optional<ScrapeTarget> target = ScrapeTargetOf(record, now);
    if (target) RETURN_IF_ERROR(AddInstance(clues, targets.emplace_back(*std::move(target)), now));
  }
  return targets;
}

}  // namespace fleetlens
