#include "server/verdicts/run_judge.h"

#include <algorithm>

#include "analysis/findings/judge_run.h"
#include "analysis/refresh.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/run_table.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {
namespace {

constexpr int kMostEndedInRound = 256;
constexpr size_t kRunsInTransaction = 64;
// Bounds the memory that a long backlog of one run's samples takes.
constexpr Duration kLongestStride = 6h;
constexpr Duration kMostUnmeasured = 1h;

struct Judgement {
  RunToJudge due;
  std::vector<std::pair<Docket, std::vector<Finding>>> windows;
  std::optional<Time> rest;  // From where it is left for a later round.
};

std::vector<FindingKind> KindsAboutRuns() {
  std::vector<FindingKind> kinds;
  std::ranges::copy_if(AllFindingKinds(), std::back_inserter(kinds), IsAboutRun);
  return kinds;
}

Result<Judgement> JudgeOne(const RunCourt& court, const RunToJudge& due, Time now) {
  Run run;
  StoredUsage stored;
  RETURN_IF_ERROR(court.ledger.Read([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(run, LoadRun(database, due.id));
    ASSIGN_OR_RETURN(stored, LoadUsage(database, due.id));
    return {};
  }));
  Judgement judgement{.due = due};
  const auto held = HeldSpan(run.job, now);
  if (!held) return judgement;
  // The usage says which devices to look at, so a run that is still being summarised waits.
  const Time measured = stored.blocks.empty() ? held->from : stored.blocks.back().span.to;
  if (!run.job.end && held->to - measured >= kMostUnmeasured) {
    judgement.rest = due.from;
    return judgement;
  }
  const Usage usage = TotalUsage(stored.blocks);

  // With no samples there is still what the scheduler says, for which one look at its end will do.
  const bool unsampled = usage.samples == 0 && run.job.end;
  Time from = unsampled ? held->to : std::clamp(due.from, held->from, held->to);
  do {
    const TimeSpan window{std::max(held->from, from - Lookback(court.rules)),
                          std::min(held->to, from + kLongestStride)};
    ASSIGN_OR_RETURN(std::vector<Finding> found,
                     JudgeRun({run, usage, *held, window, now}, court.rules, court.series));
    for (Finding& finding : found) finding.run_id = run.id;
    ApplyPolicy(court.policy, &run.job, found);
    judgement.windows.emplace_back(Docket{.run_id = run.id,
                                          .kinds = KindsAboutRuns(),
                                          .from = window.from,
                                          .to = window.to < held->to ? window.to : Time::max()},
                                   std::move(found));
    from = window.to;
  } while (from < held->to && court.in_time());
  if (from < held->to) judgement.rest = from;
  return judgement;
}

Status Save(Database& database, std::span<const Judgement> judgements) {
  for (const Judgement& judgement : judgements) {
    for (const auto& [docket, found] : judgement.windows)
      RETURN_IF_ERROR(SaveFindings(database, docket, found));
    RETURN_IF_ERROR(MarkRunJudged(database, judgement.due, judgement.rest));
  }
  return {};
}

}  // namespace

Result<bool> JudgeRuns(const RunCourt& court, Which which, Time now, const std::stop_token& stop) {
  std::vector<RunToJudge> due;
  size_t open = 0;
  bool all = false;
  RETURN_IF_ERROR(court.ledger.Read([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(const auto ended, LoadEndedRunsToJudge(database, kMostEndedInRound));
    all = std::ssize(ended) < kMostEndedInRound;
    if (which == Which::kAll) {
      ASSIGN_OR_RETURN(due, LoadOpenRunsToJudge(database, now));
    }
    open = due.size();
    due.insert(due.end(), ended.begin(), ended.end());
    return {};
  }));

  std::optional<Error> trouble;
  size_t next = 0;
  const auto may_go_on = [&] {
    return next < due.size() && !stop.stop_requested() && (next <= open || court.in_time());
  };
  while (may_go_on()) {
    std::vector<Judgement> judgements;
    for (; may_go_on() && judgements.size() < kRunsInTransaction; ++next) {
      auto judgement = JudgeOne(court, due[next], now);
      if (judgement) {
        all &= next < open || !judgement->rest;
        judgements.push_back(*std::move(judgement));
      } else {
        trouble = judgement.error();
      }
    }
    RETURN_IF_ERROR(court.ledger.Write([&](Database& database) { return Save(database, judgements); }));
  }
  if (trouble) return std::unexpected(*trouble);
  return all && next == due.size();
}

}  // namespace fleetlens
