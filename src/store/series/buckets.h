// From stored columns to what a SeriesSource hands over.
#pragma once

#include <string>
#include <vector>

#include "model/series_source.h"
#include "store/series/chunk.h"

namespace fleetlens {

// Passes the columns that `query` asks for. It must outlive the filter.
ColumnFilter FilterFor(const SeriesQuery& query);

// `columns` have their points in the order in which they came.
std::vector<Series> ToSeries(const std::string& node, Columns columns, const SeriesQuery& query);

}  // namespace fleetlens
