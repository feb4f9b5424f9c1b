#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/series_source.h"

namespace fleetlens {

// The answer to `query`, or nothing as soon as that has over `most_buckets`. The store loads all of a node's
// samples before it makes buckets of them, so it is asked for no more than a day and a few nodes at a time.
Result<std::optional<std::vector<Series>>> ReadInSlices(const SeriesSource& source, const SeriesQuery& query,
                                                        int64_t most_buckets);

}  // namespace fleetlens
