#include "store/series/head.h"

#include <algorithm>

#include "base/varint.h"

namespace fleetlens {
namespace {

// Only the last byte of a varint lacks the high bit, so they can be read backwards too.
int64_t TakeLastSigned(std::string_view& bytes) {
  size_t start = bytes.size() - 1;
  while (start > 0 && static_cast<uint8_t>(bytes[start - 1]) >= 0x80) --start;
  const int64_t value = VarintReader(bytes.substr(start)).Signed();
  bytes.remove_suffix(bytes.size() - start);
  return value;
}

}  // namespace

template <typename Visit>
size_t Head::Column::WalkBack(Time earliest, Visit visit) const {
  std::string_view rest = changes;
  Duration step = last_step;
  for (Point point = last; !rest.empty() && point.time >= earliest;) {
    visit(point);
    point = {point.time - step, point.value - TakeLastSigned(rest)};
    step -= Duration(TakeLastSigned(rest));
  }
  return rest.size();
}

TimeSpan Head::Add(const NodeBatch& batch, bool only_newer) {
  TimeSpan added{Time::max(), Time::min()};
  ColumnsByKey& node = nodes_[batch.node];
  std::vector<std::vector<Column>*> by_key;
  by_key.reserve(batch.keys.size());
  for (const std::string& key : batch.keys) by_key.push_back(&node[key]);

  for (const NodeBatch::Sample& sample : batch.samples) {
    std::vector<Column>& columns = *by_key[sample.key];
    auto column = std::ranges::find(columns, sample.row, &Column::row);
    if (column == columns.end()) {
      column = columns.insert(column, Column{.row = sample.row});
      bytes_ += int64_t{sizeof(Column)} + std::ssize(batch.keys[sample.key]);
    }
    if (only_newer && sample.time <= column->last.time) continue;
    const size_t capacity = column->changes.capacity();
    const Duration step = sample.time - column->last.time;
    PutSigned(column->changes, (step - column->last_step).count());
    PutSigned(column->changes, sample.value - column->last.value);
    column->last = {sample.time, sample.value};
    column->last_step = step;
    column->in_order &= step >= 0s;
    horizon_ = std::max(horizon_, sample.time);
    added = {std::min(added.from, sample.time), std::max(added.to, sample.time + 1ms)};
    bytes_ += static_cast<int64_t>(column->changes.capacity() - capacity);
  }
  return added.from < added.to ? added : TimeSpan();
}

// Columns are read from their ends, so their fronts can simply go.
void Head::ForgetBefore(Time time) {
  bytes_ = 0;
  for (auto& [name, node] : nodes_) {
    for (auto& [key, columns] : node) {
      std::erase_if(columns, [&](const Column& column) { return column.last.time < time; });
      for (Column& column : columns) {
        column.changes.erase(0, column.WalkBack(time, [](Point) {})).shrink_to_fit();
        bytes_ += static_cast<int64_t>(sizeof(Column) + key.size() + column.changes.capacity());
      }
    }
    std::erase_if(node, [](const auto& entry) { return entry.second.empty(); });
  }
  std::erase_if(nodes_, [](const auto& entry) { return entry.second.empty(); });
}

void Head::Read(const std::string& node, const ColumnFilter& wanted, Time from, Columns& columns) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  std::vector<Point> newest_first;
  for (const auto& [key, stored] : found->second) {
    for (const Column& column : stored) {
      const Time earliest = column.in_order ? from : Time::min();
      if (column.last.time < earliest || !wanted(column.row, key)) continue;
      // From the newest back, since most reads want only the last few.
      newest_first.clear();
      column.WalkBack(earliest, [&](Point point) { newest_first.push_back(point); });
      std::vector<Point>& points = columns[{column.row, key}];
      points.insert(points.end(), newest_first.rbegin(), newest_first.rend());
    }
  }
}

std::vector<std::string> Head::Nodes() const {
  std::vector<std::string> names;
  names.reserve(nodes_.size());
  for (const auto& [name, columns] : nodes_) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace fleetlens
