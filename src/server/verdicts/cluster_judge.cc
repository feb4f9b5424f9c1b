#include "server/verdicts/cluster_judge.h"

#include <algorithm>
#include <iterator>

#include "analysis/findings/nodes/outages.h"
#include "analysis/segments.h"

namespace fleetlens {
namespace {

using enum FindingKind;

std::optional<Finding> JudgeScheduler(const Sitting& sitting, const Finding* stored, const NodeRules& rules) {
  const SchedulerStatus& scheduler = sitting.scheduler;
  if (!scheduler.found || scheduler.current) return std::nullopt;
  const Time since = std::max(sitting.awake_since, scheduler.last_success.value_or(Time()));
  if (stored == nullptr && sitting.now - since < rules.unreachable_for) return std::nullopt;
  // The first poll after a restart is under way.
  if (stored != nullptr && scheduler.error.empty()) return *stored;
  return SchedulerUnreachable(scheduler.error, {stored != nullptr ? stored->span.from : since, sitting.now},
                              scheduler.kubernetes);
}

std::optional<Finding> JudgeSeriesSource(const Sitting& sitting, const Finding* stored,
                                         const NodeRules& rules) {
  const SeriesHealth& series = sitting.series;
  if (series.current) return std::nullopt;
  const Time since = std::max(sitting.awake_since, series.last_success.value_or(Time()));
  if (stored == nullptr && sitting.now - since < rules.series_unreachable_for) return std::nullopt;
  return SeriesUnreachable(series.error.empty() ? "Prometheus is too slow to keep up with" : series.error,
                           {stored != nullptr ? stored->span.from : since, sitting.now});
}

// Whether the round has anything to say of a finding that rests on testimony.
bool BearsOn(const Finding& finding, const Testimony& testimony, std::span<const SourceStatus> outputs) {
  if (finding.kind == kFilesystemFull)
    return std::ranges::count(testimony.filesystems, finding.topic, &MountedFilesystem::point) > 0;
  if (finding.kind == kWrongClock) {
    return std::ranges::any_of(testimony.clocks, [&](const AgentClock& clock) {
      return finding.node.empty() || finding.node == clock.node;
    });
  }
  const auto is_push = [&](const PushOutcome& push) {
    return push.url == finding.topic && (finding.node.empty() || finding.node == push.node);
  };
  const auto was_tried = [&](const SourceStatus& output) {
    return output.name == finding.topic && (output.last_success || !output.error.empty());
  };
  return std::ranges::any_of(testimony.pushes, is_push) || std::ranges::any_of(outputs, was_tried);
}

}  // namespace

bool IsForClusterJudge(const Finding& finding) {
  return finding.kind == kOutputFailing || finding.kind == kWrongClock ||
         (finding.kind == kFilesystemFull && finding.node.empty());
}

bool Sitting::Presumes(const Finding& finding) const {
  return now - std::max(finding.span.to, listening_since) < kLongestSegment;
}

std::vector<Finding> ClusterJudge::Judge(const Sitting& sitting, const Testimony& testimony,
                                         std::span<const SourceStatus> outputs,
                                         std::span<const Finding> ongoing, const NodeRules& rules) {
  std::vector<Finding> own;
  std::ranges::copy_if(ongoing, std::back_inserter(own), [](const Finding& one) { return one.node.empty(); });

  std::vector<Finding> found = FindFailingPushes(testimony.pushes, ongoing, rules);
  std::ranges::move(FindFullSharedFilesystems(testimony.filesystems, own, rules), std::back_inserter(found));
  std::ranges::move(FindWrongClocks(testimony.clocks, ongoing, rules), std::back_inserter(found));
  if (auto finding = JudgeScheduler(sitting, FindOngoing(own, kSchedulerUnreachable), rules))
    found.push_back(*std::move(finding));
  if (auto finding = JudgeSeriesSource(sitting, FindOngoing(own, kSeriesUnreachable), rules))
    found.push_back(*std::move(finding));

  for (const SourceStatus& output : outputs) {
    if (output.error.empty()) {
      failing_since_.erase(output.name);
      continue;
    }
    const Finding* stored = FindOngoing(own, kOutputFailing, output.name);
    const Time first_seen = failing_since_.try_emplace(output.name, sitting.now).first->second;
    const TimeSpan failing{stored != nullptr ? stored->span.from : first_seen, sitting.now};
    if (stored != nullptr || failing.length() >= rules.output_failing_for)
      found.push_back(FailingOutput(output.name, output.error, failing));
  }

  for (const Finding& stored : ongoing) {
    if (IsForClusterJudge(stored) && sitting.Presumes(stored) && !BearsOn(stored, testimony, outputs))
      found.push_back(stored);
  }
  return found;
}

}  // namespace fleetlens
