// Questions about all that runs now, each of which is one cheap query.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "model/clue.h"
#include "model/usage.h"
#include "store/database.h"

namespace fleetlens {

// By run id, for the runs of LoadActiveRuns: their figures as of their last summary.
Result<std::map<int64_t, Headline>> LoadActiveHeadlines(Database& database);

// As the first clue that says so has it.
Result<Market> LoadMarket(Database& database, std::string_view instance_id);

}  // namespace fleetlens
