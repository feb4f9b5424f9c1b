#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/series/batch.h"
#include "store/series/chunk.h"

namespace fleetlens {

// The samples that are not in chunks yet, in memory at a few bytes each. It takes them in any order and
// keeps duplicates: appending stays cheap, and readers sort. Not thread-safe.
class Head {
 public:
  void Append(const NodeBatch& batch) { Add(batch, /*only_newer=*/false); }

  // Leaves out the samples that are not after the last of their series. Returns a span that holds the rest.
  TimeSpan AppendNewer(const NodeBatch& batch) { return Add(batch, /*only_newer=*/true); }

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
  struct Column {
    uint16_t row = 0;
    bool in_order = true;
    Point last;
    Duration last_step{};
    std::string changes;  // For each point, the change of step and of value.

    // Visits the points from the newest back to `earliest`, and returns the bytes of those that are left.
    template <typename Visit>
    size_t WalkBack(Time earliest, Visit visit) const;
  };

  using ColumnsByKey = std::unordered_map<std::string, std::vector<Column>>;

  TimeSpan Add(const NodeBatch& batch, bool only_newer);

  std::unordered_map<std::string, ColumnsByKey> nodes_;
  Time horizon_ = Time::min();
  int64_t bytes_ = 0;
};

}  // namespace fleetlens
