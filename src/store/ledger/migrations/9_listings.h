#pragma once

#include <string_view>

namespace fleetlens::migrations {

constexpr std::string_view kListings = R"(
  -- So that a listing's usual filters never read every run.
  CREATE INDEX runs_by_end ON runs (coalesce(end_time, 9223372036854775807), listed_time);
  CREATE INDEX runs_by_state ON runs (state, listed_time);
  CREATE INDEX runs_by_account ON runs (account, listed_time)
)";

}  // namespace fleetlens::migrations
