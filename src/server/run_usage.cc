#include "server/run_usage.h"

#include "analysis/refresh.h"
#include "analysis/segments.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

// Samples this new may not have been noted in the ledger yet.
constexpr Duration kUnnoted = 1min;

// The bookkeeper refreshes such a run every five minutes.
constexpr Duration kLongRun = 12h;
constexpr Duration kLongestLag = 6min;

constexpr Duration kLongestRemoteRound = 10s;

struct StoredRun {
  Run run;
  StoredUsage usage;
  std::optional<Time> next_start;
};

// In one snapshot, so that the revision belongs to the run as it is loaded.
Result<StoredRun> LoadStoredRun(const Ledger& ledger, int64_t run_id) {
  return ledger.Read([&](Database& database) -> Result<StoredRun> {
    StoredRun stored;
    ASSIGN_OR_RETURN(stored.run, LoadRun(database, run_id));
    ASSIGN_OR_RETURN(stored.usage, LoadUsage(database, run_id));
    ASSIGN_OR_RETURN(stored.next_start, LoadNextStart(database, stored.run.job));
    return stored;
  });
}

}  // namespace

Result<DatedUsage> CurrentUsage(const Run& run, const Ledger& ledger, const SeriesSource& series, Time now) {
  const auto held = HeldSpan(run.job, now);
  if (!held) return DatedUsage{.time = now};
  ASSIGN_OR_RETURN(StoredRun stored, LoadStoredRun(ledger, run.id));
  if (const auto& blocks = stored.usage.blocks;
      !run.job.end && held->length() > kLongRun && !blocks.empty()) {
    const Time until = blocks.back().span.to;
    const bool sound = stored.usage.stale_from.value_or(until) >= until - kLongestSegment - kUnnoted;
    if (sound && now - until <= kLongestLag) return DatedUsage{TotalUsage(blocks), until};
  }
  const Time stale_from = std::min(stored.usage.stale_from.value_or(now), now - kLongestSegment - kUnnoted);
  ASSIGN_OR_RETURN(const RefreshedBlocks refreshed,
                   RefreshBlocks({run.job, *held, stored.next_start}, std::move(stored.usage.blocks),
                                 stale_from, series, now));
  return DatedUsage{TotalUsage(refreshed.blocks), now};
}

std::function<bool()> StartRound(const SeriesSource& series) {
  using Clock = std::chrono::steady_clock;
  const auto deadline =
      series.health().remote ? Clock::now() + kLongestRemoteRound : Clock::time_point::max();
  return [deadline] { return Clock::now() < deadline; };
}

Result<UsageUpdate> PrepareUsageUpdate(int64_t run_id, const Ledger& ledger, const SeriesSource& series,
                                       Time now, const std::function<bool()>& may_go_on) {
  ASSIGN_OR_RETURN(StoredRun stored, LoadStoredRun(ledger, run_id));
  UsageUpdate update{.revision = stored.usage.revision};
  const auto held = HeldSpan(stored.run.job, now);
  if (!held) return update;

  const MeasuredRun run{stored.run.job, *held, stored.next_start};
  ASSIGN_OR_RETURN(RefreshedBlocks refreshed, RefreshBlocks(run, std::move(stored.usage.blocks),
                                                            stored.usage.stale_from, series, now, may_go_on));
  std::vector<UsageBlock>& blocks = refreshed.blocks;
  update.headline = HeadlineOf(Summarize(run.job, TotalUsage(blocks), now));
  if (!blocks.empty() && blocks.back().span.to < held->to) update.stale_from = blocks.back().span.to;
  update.refresh_time = update.stale_from ? now : NextRefresh(run, blocks, now);
  update.replace_from = refreshed.unchanged == 0 ? held->from : blocks[refreshed.unchanged - 1].span.to;
  blocks.erase(blocks.begin(), blocks.begin() + static_cast<ptrdiff_t>(refreshed.unchanged));
  update.blocks = std::move(blocks);
  return update;
}

}  // namespace fleetlens
