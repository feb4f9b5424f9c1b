#pragma once

#include <string_view>

namespace fleetlens::migrations {

constexpr std::string_view kStockHosts = R"(
  -- When samples last came under a name without an agent's word of what instance it is.
  CREATE TABLE stock_hosts (host TEXT PRIMARY KEY, last_sample INTEGER NOT NULL) WITHOUT ROWID
)";

}  // namespace fleetlens::migrations
