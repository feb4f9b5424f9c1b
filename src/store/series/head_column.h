#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/series/chunk.h"

namespace fleetlens {

// The points of one series, in the order in which they came. A point on the beat of the last two takes a byte
// or two, and nothing if its value is the same. They are read from the end, since most readers want only the
// last few.
class HeadColumn {
 public:
  explicit HeadColumn(uint16_t row) : row_(row) {}

  void Append(Point point);

  // Appends the points to `points`. Those before `from` may be left out.
  void Read(Time from, std::vector<Point>& points) const;

  // Frees what it can of the points before `time`, if they came in order.
  void ForgetBefore(Time time);

  uint16_t row() const { return row_; }
  Point last() const { return last_; }
  bool MayReach(Time from) const { return !in_order_ || last_.time >= from; }
  int64_t bytes() const { return static_cast<int64_t>(sizeof(*this) + changes_.capacity()); }

 private:
  // Visits the points from the newest back to `earliest`, and returns the size of the changes not needed.
  template <typename Visit>
  size_t WalkBack(Time earliest, Visit visit) const;

  uint16_t row_;
  bool in_order_ = true;
  uint32_t repeats_ = 0;  // The last points, if they change neither step nor value. They are not in changes_.
  Point last_;
  Duration last_step_{};
  std::string changes_;
};

}  // namespace fleetlens
