#include "analysis/findings/nodes/clocks.h"

#include <algorithm>

#include "analysis/findings/nodes/node_case.h"

namespace fleetlens {
namespace {

constexpr size_t kMostClocksApart = 3;

// Without its words. Nothing if it is new and has not lasted.
std::optional<Finding> LastingFinding(const AgentClock& clock, std::span<const Finding> ongoing,
                                      const NodeRules& rules) {
  const auto stored = std::ranges::find_if(ongoing, [&](const Finding& one) {
    return one.kind == FindingKind::kWrongClock && one.node == clock.node;
  });
  TimeSpan span = *clock.wrong;
  if (stored == ongoing.end() && span.length() < rules.wrong_clock_for) return std::nullopt;
  if (stored != ongoing.end()) span.from = std::min(span.from, stored->span.from);
  return Finding{.kind = FindingKind::kWrongClock,
                 .node = clock.node,
                 .instance_id = clock.instance_id,
                 .span = span,
                 .ongoing = true,
                 .figures = {{"ahead_seconds", Seconds(clock.ahead)}}};
}

std::string_view Consequence(const AgentClock& clock) {
  if (clock.fate == SampleFate::kPutOff) return "samples wait, and are not stored";
  return clock.fate == SampleFate::kDropped ? "samples are dropped" : "samples go under the wrong times";
}

}  // namespace

std::string DescribeOffset(Duration ahead) {
  // To the nearest, since an hour less the time of delivery is still an hour.
  const Duration size = std::chrono::abs(ahead);
  return fmt::format("{} {}", RoughDuration(size + (size < 3min ? Duration(500ms) : Duration(30s))),
                     ahead > 0s ? "ahead of" : "behind");
}

std::vector<Finding> FindWrongClocks(std::span<const AgentClock> clocks, std::span<const Finding> ongoing,
                                     const NodeRules& rules) {
  std::vector<AgentClock> wrong;
  std::ranges::copy_if(clocks, std::back_inserter(wrong),
                       [](const AgentClock& clock) { return clock.wrong.has_value(); });

  if (wrong.size() > kMostClocksApart && wrong.size() * 2 > clocks.size()) {
    std::ranges::sort(wrong, {}, &AgentClock::ahead);
    const AgentClock& median = wrong[wrong.size() / 2];
    auto finding = LastingFinding({.ahead = median.ahead, .wrong = median.wrong}, ongoing, rules);
    if (!finding) return {};
    finding->message =
        fmt::format("The clocks of {} of {} agents are about {} the server's, so their {}.", wrong.size(),
                    clocks.size(), DescribeOffset(median.ahead), Consequence(median));
    finding->advice = "Check the server's clock first, and run chrony or another NTP client on all machines.";
    finding->figures.emplace_back("nodes", wrong.size());
    return {*std::move(finding)};
  }

  std::vector<Finding> findings;
  for (const AgentClock& clock : wrong) {
    auto finding = LastingFinding(clock, ongoing, rules);
    if (!finding) continue;
    finding->message = fmt::format("The node's clock is {} the server's, so its {}.",
                                   DescribeOffset(clock.ahead), Consequence(clock));
    finding->advice = "Run chrony or another NTP client on the node, and on the server's machine.";
    findings.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace fleetlens
