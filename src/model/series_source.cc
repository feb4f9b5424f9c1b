#include "model/series_source.h"

namespace fleetlens {

void Bucket::Append(const Bucket& later) {
  last_time = later.last_time;
  count += later.count;
  min = std::min(min, later.min);
  max = std::max(max, later.max);
  sum += later.sum;
  last = later.last;
}

Result<std::vector<Series>> SeriesSource::ReadAll(const SeriesQuery& query) const {
  std::vector<Series> all;
  RETURN_IF_ERROR(Read(query, [&](Series series) { all.push_back(std::move(series)); }));
  return all;
}

}  // namespace fleetlens
