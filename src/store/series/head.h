#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/series/batch.h"
#include "store/series/chunk.h"
#include "store/series/head_column.h"

namespace fleetlens {

// The samples that are not in chunks yet, in memory at about a byte each. It takes them in any order and
// keeps duplicates: appending stays cheap, and readers sort. Not thread-safe.
class Head {
 public:
  // Beyond these, new series are dropped. A node of 192 CPUs has about 1,200 with the stock exporters.
  static constexpr size_t kMostSeries = 50'000;  // Of one node.
  static constexpr size_t kMostNodes = 100'000;

  struct Added {
    TimeSpan span;        // Holds the samples that were taken. Empty if none was.
    int64_t dropped = 0;  // For those limits.
  };

  Added Append(const NodeBatch& batch) { return Add(batch, /*only_newer=*/false); }

  // Leaves out the samples that are not after the last of their series.
  Added AppendNewer(const NodeBatch& batch) { return Add(batch, /*only_newer=*/true); }

  // Frees what is older. It is for a head that has had only AppendNewer.
  void ForgetBefore(Time time);

  // Appends the points of a node's wanted series to `columns`, in the order in which they came. Those before
  // `from` may be left out.
  void Read(const std::string& node, const ColumnFilter& wanted, Time from, Columns& columns) const;

  std::vector<std::string> Nodes() const;

  // Of the newest sample.
  Time horizon() const { return horizon_; }

  // Roughly the memory that it holds.
  int64_t bytes() const { return bytes_; }

 private:
  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  struct Node {
    std::unordered_map<std::string, std::vector<HeadColumn>, KeyHash, std::equal_to<>> by_key;
    size_t series = 0;
  };

  Added Add(const NodeBatch& batch, bool only_newer);

  // Null if it is new and there is no room. `of_key` remembers the key's columns for the next call.
  HeadColumn* FindOrMake(Node& node, std::string_view key, uint16_t row, std::vector<HeadColumn>*& of_key);

  std::unordered_map<std::string, Node> nodes_;
  Time horizon_ = Time::min();
  int64_t bytes_ = 0;
};

}  // namespace fleetlens
