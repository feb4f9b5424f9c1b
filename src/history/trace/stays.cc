#include "history/trace/stays.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace fleetlens {
namespace {

using enum ClueKind;

// Slurm's lines about one allocation are not written at quite one moment.
constexpr Duration kOneMoment = 1s;

struct Attempt {
  Time from;
  bool started = false;  // slurmctld's log has its allocation.
  bool ran = false;      // A slurmd spoke of it.
  bool failed = false;
  const Clue* end = nullptr;
  std::map<std::string, std::vector<const Clue*>> nodes;

  // slurmctld logs any signal for a job as it logs a cancel, so the job may have gone on.
  bool MayEndAt(const Clue& clue) const {
    return end == nullptr || (end->text == "cancelled" && clue.time - end->time > kOneMoment);
  }

  bool Takes(const Clue& clue) const {
    if (clue.kind == kJobSeen) return !failed && (end == nullptr || clue.time - end->time <= kClockSkew);
    // A launch goes on after its job is cancelled.
    if (clue.kind == kJobWoke) return !failed && clue.time - from <= kLongestLaunch;
    if (failed || end != nullptr) return false;
    return clue.time - from <= (started ? kOneMoment : kClockSkew);
  }
};

std::vector<Attempt> AttemptsOf(std::span<const Clue> clues) {
  std::vector<Attempt> attempts;
  for (const Clue& clue : clues) {
    if (clue.kind == kJobWoke || clue.kind == kJobStarted || clue.kind == kJobSeen) {
      if (attempts.empty() || !attempts.back().Takes(clue)) attempts.push_back({.from = clue.time});
      Attempt& attempt = attempts.back();
      attempt.started |= clue.kind == kJobStarted;
      attempt.ran |= clue.kind == kJobSeen;
      attempt.nodes[clue.node].push_back(&clue);
    } else if (!attempts.empty() && clue.kind == kJobEnded && attempts.back().MayEndAt(clue)) {
      attempts.back().end = &clue;
    } else if (!attempts.empty() && clue.kind == kLaunchFailed) {
      // Slurm requeues the job as the node is set down, which is logged just before or after.
      Attempt& attempt = attempts.back();
      const bool in_time = clue.time - attempt.from <= kLongestLaunch &&
                           (attempt.end == nullptr || clue.time - attempt.end->time <= kOneMoment);
      attempt.failed |= in_time && !attempt.ran && attempt.nodes.contains(clue.node);
    }
  }
  return attempts;
}

Stay StayOf(const Attempt& attempt, std::span<const Clue* const> clues, const Attempt* next) {
  Stay stay{.job_id = clues.front()->job_id, .node = clues.front()->node};
  stay.from = attempt.started ? attempt.from : clues.front()->time;
  std::optional<Time> last_seen;
  for (const Clue* clue : clues) {
    if (stay.display_id.empty()) stay.display_id = clue->display_id;
    if (clue->kind == kJobSeen) last_seen = std::max(last_seen, {clue->until});
    if (std::ranges::count(stay.evidence, clue->kind, &Clue::kind) == 0) stay.evidence.push_back(*clue);
    if (clue->kind == kJobSeen && !clue->instance_id.empty()) stay.instance_id = clue->instance_id;
  }
  if (stay.display_id.empty()) stay.display_id = stay.job_id;

  if (attempt.end != nullptr) {
    stay.to = std::max(attempt.end->time, stay.from);
    stay.evidence.push_back(*attempt.end);
  } else if (last_seen && !attempt.started) {
    stay.to = last_seen;
    stay.end_estimated = true;
  } else if (next != nullptr) {
    stay.to = next->from;
    stay.end_estimated = true;
  }
  return stay;
}

Stay StayOfRun(const Run& run, const NodeShare& share, Time from, std::optional<Time> to) {
  const bool pods = !share.pods.empty();
  const Clue record{.kind = kJobStarted,
                    .time = from,
                    .until = from,
                    .node = share.node,
                    .job_id = run.job.job_id,
                    .witness = pods ? Witness::kKubernetes : Witness::kSlurm,
                    .place = pods ? "pod" : "job record"};
  return {.job_id = run.job.job_id,
          .display_id = run.job.display_id,
          .node = share.node,
          .run_id = run.id,
          .attempt = run.attempt,
          .from = from,
          .to = to,
          .end_estimated = run.end_estimated || (share.released && !pods),
          .evidence = {record}};
}

// A run starts when its nodes have booted, which is after the logs have it allocated.
bool SameAttempt(const Stay& logged, const Stay& run) {
  const bool begun = !run.to || logged.from <= *run.to;
  return begun && (!logged.to || *logged.to + kOneMoment >= run.from);
}

}  // namespace

std::vector<Stay> StaysInLogs(std::vector<Clue> clues) {
  std::ranges::sort(clues, {}, [](const Clue& clue) {
    // At one moment: the allocation, then what follows from it.
    return std::tuple(clue.time, clue.kind != kJobStarted,
                      clue.kind == kJobEnded || clue.kind == kLaunchFailed);
  });
  const std::vector<Attempt> attempts = AttemptsOf(clues);
  std::vector<Stay> stays;
  for (size_t i = 0; i < attempts.size(); ++i) {
    if (attempts[i].failed) continue;
    for (const auto& [node, of_node] : attempts[i].nodes) {
      stays.push_back(StayOf(attempts[i], of_node, i + 1 < attempts.size() ? &attempts[i + 1] : nullptr));
    }
  }
  return stays;
}

std::vector<Stay> WithRuns(std::vector<Stay> logged, std::span<const Run> runs) {
  std::vector<Stay> stays;
  std::multimap<std::pair<std::string_view, std::string_view>, size_t> by_job_and_node;
  for (const Run& run : runs) {
    const Job& job = run.job;
    if (!job.start) continue;
    for (const NodeShare& share : job.shares) {
      by_job_and_node.emplace(std::pair<std::string_view, std::string_view>(job.job_id, share.node),
                              stays.size());
      if (share.pods.empty()) {
        stays.push_back(StayOfRun(run, share, *job.start, share.released ? share.released : job.end));
        continue;
      }
      for (const auto [from, to] : HeldStretches(share, *HeldSpan(job, Time::max())))
        stays.push_back(StayOfRun(run, share, from, to == Time::max() ? std::nullopt : std::optional(to)));
    }
  }
  for (Stay& stay : logged) {
    // A task that was imported without its raw id goes by its "4_1".
    const bool by_raw_id = by_job_and_node.contains({stay.job_id, stay.node});
    const auto [first, last] =
        by_job_and_node.equal_range({by_raw_id ? stay.job_id : stay.display_id, stay.node});
    const auto same =
        std::find_if(first, last, [&](const auto& entry) { return SameAttempt(stay, stays[entry.second]); });
    if (same == last) {
      stays.push_back(std::move(stay));
      continue;
    }
    Stay& run = stays[same->second];
    run.instance_id = stay.instance_id;
    std::ranges::move(stay.evidence, std::back_inserter(run.evidence));
  }
  return stays;
}

}  // namespace fleetlens
