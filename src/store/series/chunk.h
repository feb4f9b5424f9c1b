// A chunk is all the series of one node over a stretch of time, compressed together. They share their
// timestamps and keys, and a job report reads them all, so the store needs no index of series.
// docs/storage.md has the format.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

struct Point {
  Time time;
  int64_t value = 0;

  bool operator==(const Point&) const = default;
};

struct ColumnId {
  uint16_t row = 0;
  std::string key;

  auto operator<=>(const ColumnId&) const = default;
};

// The series of one node.
using Columns = std::map<ColumnId, std::vector<Point>>;

using ColumnFilter = std::function<bool(uint16_t row, std::string_view key)>;

// Sorts by time. Of points with one time, the one that came first stays.
void SortKeepingFirst(std::vector<Point>& points);

std::string EncodeChunk(const Columns& columns);

// Appends the points of the wanted series to `columns`.
Status DecodeChunk(std::string_view chunk, const ColumnFilter& wanted, Columns& columns);

}  // namespace fleetlens
