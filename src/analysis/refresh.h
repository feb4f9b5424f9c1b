// Keeps a run's usage as blocks of one clock hour, so that late samples cost only their own hours to
// work in, and so that a run's early hours are safe before their series expire. Blocks for which no
// more samples can come are merged into one.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/measure.h"
#include "model/usage.h"

namespace fleetlens {

struct RefreshedBlocks {
  std::vector<UsageBlock> blocks;  // They cover the run, unless the work was broken off.
  size_t unchanged = 0;            // That many at the front are as they were given.
};

// Measures again what lies after `stale_from`, and what `stored` does not cover yet. Of the latter it
// measures one block, and then more while `may_go_on`, if that is given.
Result<RefreshedBlocks> RefreshBlocks(const MeasuredRun& run, std::vector<UsageBlock> stored,
                                      std::optional<Time> stale_from, const SeriesSource& source, Time now,
                                      const std::function<bool()>& may_go_on = {});

// When the blocks should next be refreshed even if no sample comes; nothing if never.
std::optional<Time> NextRefresh(const MeasuredRun& run, const std::vector<UsageBlock>& blocks, Time now);

Usage TotalUsage(const std::vector<UsageBlock>& blocks);

}  // namespace fleetlens
