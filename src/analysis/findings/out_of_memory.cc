// Processes that the kernel killed for lack of the host's memory.
#include "analysis/findings/run_detectors.h"

namespace fleetlens {
namespace {

// `what` happened, and the figures go after it.
Finding Described(const RunEvidence& evidence, std::string_view what) {
  const MemorySummary& memory = evidence.summary.memory;
  Finding finding = WholeRunFinding(FindingKind::kOutOfMemory, evidence);
  finding.message = what;
  finding.advice =
      fmt::format("{}, or use fewer loader workers or smaller batches.",
                  evidence.job().kind.empty() ? "Ask for more memory with --mem"
                                              : "Raise the container's memory request and limit");
  if (memory.peak_bytes) {
    finding.message += fmt::format(", at a peak of {}", FormatBytes(*memory.peak_bytes));
    finding.figures.emplace_back("peak_bytes", *memory.peak_bytes);
  }
  if (memory.requested_bytes) {
    finding.message += fmt::format(", having asked for {} a node", FormatBytes(*memory.requested_bytes));
    finding.figures.emplace_back("requested_bytes", *memory.requested_bytes);
  }
  finding.message += '.';
  return finding;
}

Finding OfKills(const RunEvidence& evidence, const NodeFrame& node) {
  int64_t kills = 0;
  for (const OomKills& some : node.oom_kills) kills += some.count;
  Finding finding = Described(
      evidence, fmt::format("The kernel killed {} of the run's processes for lack of memory", kills));
  finding.figures.emplace_back("oom_kills", kills);
  Place(finding, node, nullptr);
  // It lasts for a while, so that there is something to alert on, and so that kills in a row are one finding.
  const Time over = node.oom_kills.back().time + evidence.rules.out_of_memory_ongoing_for;
  finding.span = {node.oom_kills.front().time, std::min(over, evidence.run.window.to)};
  finding.ongoing = evidence.frame.live && node.current && over > evidence.run.now;
  return finding;
}

}  // namespace

std::vector<Finding> FindOutOfMemory(const RunEvidence& evidence) {
  std::vector<Finding> findings;
  for (const NodeFrame& node : evidence.frame.nodes) {
    if (!node.oom_kills.empty()) findings.push_back(OfKills(evidence, node));
  }
  const Job& job = evidence.job();
  const Time end = evidence.run.held.to;
  if (!findings.empty() || job.state != "OUT_OF_MEMORY" || evidence.run.window.to < end) return findings;

  Finding& finding =
      findings.emplace_back(Described(evidence, "The scheduler says that the run ran out of memory"));
  finding.span = {end, end};
  finding.ongoing = false;
  if (job.shares.size() == 1) finding.node = job.shares.front().node;
  if (job.shares.size() == 1 && !evidence.frame.nodes.empty())
    Place(finding, evidence.frame.nodes.front(), nullptr);
  return findings;
}

}  // namespace fleetlens
