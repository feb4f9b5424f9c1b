#include "store/series/chunk.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/varint.h"
#include "store/compression.h"

namespace fleetlens {
namespace {

// Noise is smallest as it is, a wandering gauge as its differences, a counter as the differences of those.
constexpr size_t kMostDifferences = 2;

// Wrapping, so that every value makes the round trip and no damaged chunk overflows.
int64_t Plus(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
int64_t Minus(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

// Numbers after `order` rounds of differencing. Those from index `order` on lie around `centre`.
struct Residuals {
  std::vector<int64_t> numbers;
  size_t order = 0;
  int64_t centre = 0;
  size_t bits = std::numeric_limits<size_t>::max();  // Roughly what they will take.
};

void Centre(Residuals& residuals) {
  std::vector<int64_t> rest(residuals.numbers.begin() + static_cast<ptrdiff_t>(residuals.order),
                            residuals.numbers.end());
  const auto median = rest.begin() + std::ssize(rest) / 2;
  std::ranges::nth_element(rest, median);
  residuals.centre = *median;
  residuals.bits = 16 * residuals.order;
  for (const int64_t number : rest) {
    const int64_t distance = Minus(std::max(number, residuals.centre), std::min(number, residuals.centre));
    residuals.bits += std::bit_width(static_cast<uint64_t>(distance));
  }
}

std::string EncodeNumbers(std::vector<int64_t> numbers) {
  Residuals best;
  for (Residuals next{std::move(numbers)}; next.order < std::min(next.numbers.size(), kMostDifferences + 1);
       ++next.order) {
    Centre(next);
    if (next.bits < best.bits) best = next;
    if (best.bits <= 16 * (next.order + 1)) break;
    for (size_t i = next.numbers.size() - 1; i > next.order; --i) {
      next.numbers[i] = Minus(next.numbers[i], next.numbers[i - 1]);
    }
  }
  std::string bytes;
  PutUnsigned(bytes, best.order);
  PutSigned(bytes, best.centre);
  PutUnsigned(bytes, best.numbers.size());
  for (size_t i = 0; i < best.numbers.size(); ++i) {
    PutSigned(bytes, Minus(best.numbers[i], i < best.order ? 0 : best.centre));
  }
  return bytes;
}

bool DecodeNumbers(std::string_view bytes, std::vector<int64_t>& numbers) {
  VarintReader reader(bytes);
  const uint64_t order = reader.Unsigned();
  const int64_t centre = reader.Signed();
  numbers.resize(reader.Count());
  if (order > kMostDifferences) return false;
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = Plus(reader.Signed(), i < order ? 0 : centre);
  for (size_t round = order; round > 0; --round) {
    for (size_t i = round; i < numbers.size(); ++i) numbers[i] = Plus(numbers[i], numbers[i - 1]);
  }
  return reader.ok();
}

// Gives each distinct item a number, in the order in which they come.
template <typename T>
class Dictionary {
 public:
  size_t NumberOf(const T& item) {
    const auto [entry, added] = numbers_.try_emplace(item, items_.size());
    if (added) items_.push_back(&entry->first);
    return entry->second;
  }
  const std::vector<const T*>& items() const { return items_; }

 private:
  std::map<T, size_t> numbers_;
  std::vector<const T*> items_;
};

}  // namespace

void SortKeepingFirst(std::vector<Point>& points) {
  if (!std::ranges::is_sorted(points, {}, &Point::time)) std::ranges::stable_sort(points, {}, &Point::time);
  points.erase(std::ranges::unique(points, {}, &Point::time).begin(), points.end());
}

std::string EncodeChunk(const Columns& columns) {
  Dictionary<std::string> keys;
  Dictionary<std::vector<int64_t>> clocks;
  std::string body;
  std::vector<int64_t> times;
  std::vector<int64_t> values;
  for (const auto& [id, points] : columns) {
    times.clear();
    values.clear();
    for (const Point& point : points) {
      times.push_back(UnixMillis(point.time));
      values.push_back(point.value);
    }
    PutUnsigned(body, id.row);
    PutUnsigned(body, keys.NumberOf(id.key));
    PutUnsigned(body, clocks.NumberOf(times));
    PutString(body, EncodeNumbers(values));
  }

  std::string chunk;
  PutUnsigned(chunk, keys.items().size());
  for (const std::string* key : keys.items()) PutString(chunk, *key);
  PutUnsigned(chunk, clocks.items().size());
  for (const std::vector<int64_t>* clock : clocks.items()) PutString(chunk, EncodeNumbers(*clock));
  return Compress(chunk + body);
}

Status DecodeChunk(std::string_view chunk, const ColumnFilter& wanted, Columns& columns) {
  const auto malformed = [] { return Invalid("a chunk of series is malformed"); };
  ASSIGN_OR_RETURN(const std::string bytes, Decompress(chunk));
  VarintReader reader(bytes);
  std::vector<std::string_view> keys(reader.Count());
  for (std::string_view& key : keys) key = reader.String();
  std::vector<std::vector<int64_t>> clocks(reader.Count());
  for (std::vector<int64_t>& clock : clocks) {
    if (!DecodeNumbers(reader.String(), clock)) return malformed();
  }

  std::vector<int64_t> values;
  while (!reader.empty()) {
    const auto row = static_cast<uint16_t>(reader.Unsigned());
    const uint64_t key = reader.Unsigned();
    const uint64_t clock = reader.Unsigned();
    const std::string_view encoded = reader.String();
    if (key >= keys.size() || clock >= clocks.size()) return malformed();
    if (!wanted(row, keys[key])) continue;
    if (!DecodeNumbers(encoded, values) || values.size() != clocks[clock].size()) return malformed();
    std::vector<Point>& points = columns[{row, std::string(keys[key])}];
    const size_t known = points.size();
    points.resize(known + values.size());
    for (size_t i = 0; i < values.size(); ++i)
      points[known + i] = {FromUnixMillis(clocks[clock][i]), values[i]};
  }
  if (!reader.ok()) return malformed();
  return {};
}

}  // namespace fleetlens
