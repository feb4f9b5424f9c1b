// What runs used, in the ledger, and which of it is out of date.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/usage.h"
#include "store/database.h"

namespace fleetlens {

struct StoredUsage {
  std::vector<UsageBlock> blocks;  // Oldest first, from the run's start, without gaps.
  std::optional<Time> stale_from;
  int64_t revision = 0;
};

Result<StoredUsage> LoadUsage(Database& database, int64_t run_id);

struct UsageUpdate {
  int64_t revision = 0;  // As it was loaded. If the run has gone stale again since, it stays stale.
  Time replace_from;     // The blocks that start here or later make way for these.
  std::vector<UsageBlock> blocks;
  Headline headline;
  std::optional<Time> refresh_time;  // When to look at it again even if nothing happens.
  std::optional<Time> stale_from;    // Where the blocks end, if that is before the run does.
};

Status SaveUsage(Database& database, int64_t run_id, const UsageUpdate& update);

Status MarkRunStale(Database& database, int64_t run_id, Time from);

// Marks the runs that were on `host` during `span`. Those that go on keep their time of refresh.
Status MarkHostStale(Database& database, std::string_view host, TimeSpan span);

// The runs whose time of refresh has come, those that have waited longest first. Those that ended over an
// hour ago come after all others, so that a backlog of them does not hold up findings of the present.
Result<std::vector<int64_t>> LoadRunsToRefresh(Database& database, Time now);

}  // namespace fleetlens
