// Which indexes a search reads. SQLite cannot know that few runs are PENDING and most COMPLETED, so we look.
#pragma once

#include <string_view>
#include <vector>

#include "store/database.h"
#include "store/ledger/run_search.h"

namespace fleetlens {

// What follows FROM, and which of its runs to take.
struct RunSource {
  std::string_view tables;
  std::string_view condition = "1";
};

// The indexes named ended_by_* leave these out.
inline constexpr RunSource kOpenRuns{"runs INDEXED BY runs_open", "end_time IS NULL"};

// Each run that passes a search is in exactly one of `sources`.
struct SearchPlan {
  std::vector<RunSource> sources;
  bool narrow = false;         // They have few enough runs to sort them all.
  bool in_time_order = false;  // There is one, and it has its runs by listed_time.
};

Result<SearchPlan> PlanSearch(Database& database, const RunSearch& search, Time now);

}  // namespace fleetlens
