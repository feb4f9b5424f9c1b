#include "store/series/head_column.h"

#include <algorithm>
#include <utility>

#include "base/varint.h"

namespace fleetlens {
namespace {

// A change is varints, of which the last tells its kind:
//
//   2 × D       one point on the beat, whose value is D more than the one before
//   2 × N + 1   N points on the beat with the same value
//   S, D, 1     one point whose step is S longer, and whose value is D more
constexpr int64_t kAnyChange = 1;
constexpr int64_t kLargestDoubled = int64_t{1} << 61U;

constexpr int64_t kMostReserved = 256;

// Only the last byte of a varint lacks the high bit, so they can be read backwards too.
int64_t TakeLastSigned(std::string_view& bytes) {
  size_t start = bytes.size() - 1;
  while (start > 0 && static_cast<uint8_t>(bytes[start - 1]) >= 0x80) --start;
  const int64_t value = VarintReader(bytes.substr(start)).Signed();
  bytes.remove_suffix(bytes.size() - start);
  return value;
}

}  // namespace

void HeadColumn::Append(Point point) {
  const Duration step = point.time - last_.time;
  const int64_t rise = point.value - last_.value;
  if (step == last_step_ && rise == 0) {
    ++repeats_;
  } else {
    if (repeats_ > 0) PutSigned(changes_, 2 * int64_t{std::exchange(repeats_, 0)} + 1);
    if (step == last_step_ && std::abs(rise) < kLargestDoubled) {
      PutSigned(changes_, 2 * rise);
    } else {
      for (const int64_t number : {(step - last_step_).count(), rise, kAnyChange})
        PutSigned(changes_, number);
    }
  }
  last_ = point;
  last_step_ = step;
  in_order_ &= step >= 0s;
}

template <typename Visit>
size_t HeadColumn::WalkBack(Time earliest, Visit visit) const {
  std::string_view rest = changes_;
  Duration step = last_step_;
  int64_t repeats = repeats_;
  for (Point point = last_; point.time >= earliest && (repeats > 0 || !rest.empty());) {
    visit(point);
    point.time -= step;
    if (repeats > 0) {
      --repeats;
    } else if (const int64_t kind = TakeLastSigned(rest); kind == kAnyChange) {
      point.value -= TakeLastSigned(rest);
      step -= Duration(TakeLastSigned(rest));
    } else if (kind % 2 == 0) {
      point.value -= kind / 2;
    } else {
      repeats = kind / 2 - 1;
    }
  }
  return rest.size();
}

void HeadColumn::Read(Time from, std::vector<Point>& points) const {
  const auto known = std::ssize(points);
  if (in_order_ && last_step_ > 0s && from > Time() && from <= last_.time) {
    const int64_t likely = std::min((last_.time - from) / last_step_ + 1, kMostReserved);
    points.reserve(static_cast<size_t>(known + likely));
  }
  WalkBack(in_order_ ? from : Time::min(), [&](Point point) { points.push_back(point); });
  std::reverse(points.begin() + known, points.end());
}

void HeadColumn::ForgetBefore(Time time) {
  if (in_order_) changes_.erase(0, WalkBack(time, [](Point) {})).shrink_to_fit();
}

}  // namespace fleetlens
