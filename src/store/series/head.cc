#include "store/series/head.h"

#include <algorithm>

#include "base/varint.h"

namespace fleetlens {

void Head::Append(const NodeBatch& batch) {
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
    const size_t capacity = column->changes.capacity();
    const Duration step = sample.time - column->last.time;
    PutSigned(column->changes, (step - column->last_step).count());
    PutSigned(column->changes, sample.value - column->last.value);
    column->last = {sample.time, sample.value};
    column->last_step = step;
    bytes_ += static_cast<int64_t>(column->changes.capacity() - capacity);
  }
}

void Head::Read(const std::string& node, const ColumnFilter& wanted, Columns& columns) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  for (const auto& [key, stored] : found->second) {
    for (const Column& column : stored) {
      if (!wanted(column.row, key)) continue;
      std::vector<Point>& points = columns[{column.row, key}];
      Point point;
      Duration step{};
      for (VarintReader reader(column.changes); !reader.empty();) {
        step += Duration(reader.Signed());
        point = {point.time + step, point.value + reader.Signed()};
        points.push_back(point);
      }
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
