#include "store/series/head.h"

#include <algorithm>

namespace fleetlens {
namespace {

// What a hash table spends on an entry with this key, roughly.
int64_t EntryBytes(std::string_view key) { return 96 + std::ssize(key); }

}  // namespace

HeadColumn* Head::FindOrMake(Node& node, std::string_view key, uint16_t row,
                             std::vector<HeadColumn>*& of_key) {
  const bool full = node.series >= kMostSeries;
  if (of_key == nullptr) {
    auto entry = node.by_key.find(key);
    if (entry == node.by_key.end()) {
      if (full) return nullptr;
      entry = node.by_key.try_emplace(std::string(key)).first;
      bytes_ += EntryBytes(key);
    }
    of_key = &entry->second;
  }
  for (HeadColumn& column : *of_key) {
    if (column.row() == row) return &column;
  }
  if (full) return nullptr;
  ++node.series;
  of_key->reserve(of_key->size() + 1);  // Few are added later, so doubling would only waste.
  bytes_ += of_key->emplace_back(row).bytes();
  return &of_key->back();
}

Head::Added Head::Add(const NodeBatch& batch, bool only_newer) {
  if (nodes_.size() >= kMostNodes && !nodes_.contains(batch.node))
    return {.dropped = std::ssize(batch.samples)};
  const auto [node, is_new] = nodes_.try_emplace(batch.node);
  if (is_new) bytes_ += EntryBytes(batch.node);

  Added added{.span = {Time::max(), Time::min()}};
  std::vector<std::vector<HeadColumn>*> of_keys(batch.keys.size());
  for (const NodeBatch::Sample& sample : batch.samples) {
    HeadColumn* const column =
        FindOrMake(node->second, batch.keys[sample.key], sample.row, of_keys[sample.key]);
    if (column == nullptr) ++added.dropped;
    if (column == nullptr || (only_newer && sample.time <= column->last().time)) continue;
    bytes_ -= column->bytes();
    column->Append({sample.time, sample.value});
    bytes_ += column->bytes();
    horizon_ = std::max(horizon_, sample.time);
    added.span = {std::min(added.span.from, sample.time), std::max(added.span.to, sample.time + 1ms)};
  }
  if (added.span.from > added.span.to) added.span = {};
  return added;
}

void Head::ForgetBefore(Time time) {
  bytes_ = 0;
  for (auto& [name, node] : nodes_) {
    for (auto& [key, columns] : node.by_key) {
      node.series -= std::erase_if(columns, [&](const HeadColumn& column) { return !column.MayReach(time); });
      for (HeadColumn& column : columns) {
        column.ForgetBefore(time);
        bytes_ += column.bytes();
      }
      if (!columns.empty()) bytes_ += EntryBytes(key);
    }
    std::erase_if(node.by_key, [](const auto& entry) { return entry.second.empty(); });
    if (node.series > 0) bytes_ += EntryBytes(name);
  }
  std::erase_if(nodes_, [](const auto& entry) { return entry.second.series == 0; });
}

void Head::Read(const std::string& node, const ColumnFilter& wanted, Time from, Columns& columns) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  for (const auto& [key, stored] : found->second.by_key) {
    for (const HeadColumn& column : stored) {
      if (column.MayReach(from) && wanted(column.row(), key)) column.Read(from, columns[{column.row(), key}]);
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
