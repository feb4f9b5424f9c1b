#include "analysis/refresh.h"

#include <algorithm>

#include "analysis/segments.h"
#include "analysis/track.h"

namespace fleetlens {
namespace {

constexpr Duration kBlockLength = 1h;
constexpr Duration kSettlingTime = kLatestSample + kLongestSegment;

// The figures of a long run move slowly, so listings may lag by a twentieth of its length, up to this.
constexpr Duration kLongestRefreshPause = 5min;

Time BlockEnd(Time from, TimeSpan held) {
  return std::min(AlignDown(from, kBlockLength) + kBlockLength, held.to);
}

// Fewer samples in at least the same time mean that the series have expired since.
bool KnowsMore(const UsageBlock& old, const UsageBlock& fresh) {
  return old.span.from == fresh.span.from && old.span.to <= fresh.span.to &&
         old.usage.samples > fresh.usage.samples;
}

void Settle(RefreshedBlocks& refreshed, Time now) {
  std::vector<UsageBlock>& blocks = refreshed.blocks;
  const auto end =
      std::ranges::find_if(blocks, [&](const UsageBlock& b) { return b.span.to + kSettlingTime > now; });
  if (end - blocks.begin() < 2) return;
  UsageBlock& merged = blocks.front();
  for (auto block = blocks.begin() + 1; block != end; ++block) {
    Extend(merged.usage, block->usage);
    merged.span.to = block->span.to;
  }
  merged.settled = true;
  blocks.erase(blocks.begin() + 1, end);
  refreshed.unchanged = 0;
}

}  // namespace

Result<RefreshedBlocks> RefreshBlocks(const MeasuredRun& run, std::vector<UsageBlock> stored,
                                      std::optional<Time> stale_from, const SeriesSource& source, Time now,
                                      const std::function<bool()>& may_go_on) {
  const auto outdated = std::ranges::find_if(stored, [&](const UsageBlock& block) {
    const bool stale = block.span.to > stale_from.value_or(Time::max());
    return !block.settled && (stale || block.span.to != BlockEnd(block.span.from, run.held));
  });
  RefreshedBlocks refreshed{{std::move_iterator(stored.begin()), std::move_iterator(outdated)}};
  std::vector<UsageBlock>& blocks = refreshed.blocks;
  refreshed.unchanged = blocks.size();

  auto old = outdated;
  for (Time from = blocks.empty() ? run.held.from : blocks.back().span.to; from < run.held.to;
       from = blocks.back().span.to) {
    UsageBlock& block = blocks.emplace_back(UsageBlock{.span = {from, BlockEnd(from, run.held)}});
    ASSIGN_OR_RETURN(block.usage, Measure(run, block.span, source));
    if (old != stored.end()) {
      if (KnowsMore(*old, block)) block.usage = std::move(old->usage);
      ++old;
    } else if (may_go_on && !may_go_on()) {
      break;
    }
  }
  Settle(refreshed, now);
  return refreshed;
}

std::optional<Time> NextRefresh(const MeasuredRun& run, const std::vector<UsageBlock>& blocks, Time now) {
  if (!run.job.end) return now + std::min(run.held.length() / 20, kLongestRefreshPause);
  if (blocks.size() > 1) return run.held.to + kSettlingTime;
  return std::nullopt;
}

Usage TotalUsage(const std::vector<UsageBlock>& blocks) {
  Usage total;
  for (const UsageBlock& block : blocks) Extend(total, block.usage);
  return total;
}

}  // namespace fleetlens
