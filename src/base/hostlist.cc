#include "base/hostlist.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr int64_t kLongestHostlist = 4 * kMiB;
constexpr double kBytesForEachHost = 64;

struct NumberRange {
  uint64_t first = 0;
  uint64_t last = 0;
  size_t width = 0;
};

// Text, and then the numbers of one pair of brackets, if there are any.
struct HostPart {
  std::string_view literal;
  std::vector<NumberRange> ranges;
};

using HostPattern = std::vector<HostPart>;

// "08-10,7" stands for 08, 09, 10 and 7.
Result<std::vector<NumberRange>> ParseRanges(std::string_view text) {
  std::vector<NumberRange> ranges;
  for (const std::string_view range : Split(text, ",")) {
    const auto [low, high] = Cut(range, "-");
    const auto first = ParseNumber<uint64_t>(low);
    const auto last = range.contains('-') ? ParseNumber<uint64_t>(high) : first;
    if (!first || !last || *last < *first) return Invalid("'{:.80}' is not a range like 1-4", range);
    ranges.push_back({*first, *last, low.size()});
  }
  if (ranges.empty()) return Invalid("it has empty brackets");
  return ranges;
}

Result<HostPattern> ParseHostPattern(std::string_view text) {
  HostPattern pattern;
  while (!text.empty()) {
    const auto [literal, bracketed] = Cut(text, "[");
    if (literal.contains(']') || (literal != text && !bracketed.contains(']'))) {
      return Invalid("its brackets do not match");
    }
    pattern.push_back({.literal = literal});
    if (literal == text) break;
    const auto [ranges, rest] = Cut(bracketed, "]");
    ASSIGN_OR_RETURN(pattern.back().ranges, ParseRanges(ranges));
    text = rest;
  }
  return pattern;
}

// In floating point, which cannot overflow, and is exact as far as any limit goes.
struct Expansion {
  double names = 0;
  double bytes = 0;  // As if each name were as long as its pattern's longest.

  void Add(const HostPattern& pattern) {
    double product = 1;
    size_t longest = 0;
    for (const HostPart& part : pattern) {
      double numbers = 0;
      size_t widest = 0;
      for (const NumberRange& range : part.ranges) {
        numbers += static_cast<double>(range.last - range.first) + 1;
        widest = std::max({widest, range.width, std::to_string(range.last).size()});
      }
      product *= std::max(numbers, 1.0);
      longest += part.literal.size() + widest;
    }
    names += product;
    bytes += product * static_cast<double>(longest);
  }
};

// Gives each of the names from `first` on every number in turn.
void Multiply(std::vector<std::string>& names, size_t first, std::span<const NumberRange> ranges) {
  const auto start = names.begin() + static_cast<ptrdiff_t>(first);
  const std::vector<std::string> stems(std::make_move_iterator(start), std::make_move_iterator(names.end()));
  names.resize(first);
  for (const std::string& stem : stems) {
    for (const NumberRange& range : ranges) {
      for (uint64_t i = 0; i <= range.last - range.first; ++i)
        names.push_back(fmt::format("{}{:0{}}", stem, range.first + i, range.width));
    }
  }
}

void AppendNames(const HostPattern& pattern, std::vector<std::string>& names) {
  const size_t first = names.size();
  names.emplace_back();
  for (const auto& [literal, ranges] : pattern) {
    for (std::string& name : std::span(names).subspan(first)) name += literal;
    if (ranges.size() == 1 && ranges[0].first == ranges[0].last) {  // Copying for each would be quadratic.
      const std::string number = fmt::format("{:0{}}", ranges[0].first, ranges[0].width);
      for (std::string& name : std::span(names).subspan(first)) name += number;
    } else if (!ranges.empty()) {
      Multiply(names, first, ranges);
    }
  }
}

Result<std::vector<std::string>> ExpandWithin(std::string_view hostlist, size_t most) {
  if (std::ssize(hostlist) > kLongestHostlist)
    return Invalid("it is longer than {}", FormatBytes(kLongestHostlist));
  std::vector<HostPattern> patterns;
  Expansion size;
  for (const std::string_view text : SplitOutsideBrackets(hostlist)) {
    if (Trim(text).empty()) continue;
    ASSIGN_OR_RETURN(patterns.emplace_back(), ParseHostPattern(Trim(text)));
    size.Add(patterns.back());
    if (size.names > static_cast<double>(most)) return Invalid("it has more than {} names", most);
  }
  if (const double room = static_cast<double>(most) * kBytesForEachHost; size.bytes > room)
    return Invalid("its names have more than {} in all", FormatBytes(room));
  std::vector<std::string> names;
  names.reserve(static_cast<size_t>(size.names));
  for (const HostPattern& pattern : patterns) AppendNames(pattern, names);
  return names;
}

// "gpu07" gives ("gpu", "07"). Digits too many for a number stay in the stem.
std::pair<std::string_view, std::string_view> SplitNumber(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  if (name.size() - digits > 18) return {name, {}};
  return {name.substr(0, digits), name.substr(digits)};
}

// Whether a range that starts at `first` has `next` as its element number `steps`.
bool Continues(std::string_view first, size_t steps, std::string_view next) {
  return fmt::format("{:0{}}", ParseNumber<uint64_t>(first).value_or(0) + steps, first.size()) == next;
}

std::string CompressNumbers(std::span<const std::string_view> numbers) {
  std::vector<std::string> ranges;
  for (size_t i = 0, count = 0; i < numbers.size(); i += count) {
    for (count = 1; i + count < numbers.size() && Continues(numbers[i], count, numbers[i + count]);) ++count;
    ranges.push_back(count == 1 ? std::string(numbers[i])
                                : fmt::format("{}-{}", numbers[i], numbers[i + count - 1]));
  }
  return Join(ranges, ",");
}

}  // namespace

Result<std::vector<std::string>> ExpandHostlist(std::string_view hostlist, size_t most) {
  auto names = ExpandWithin(hostlist, most);
  if (!names) return Wrap(fmt::format("cannot expand '{:.80}'", hostlist), names.error());
  return names;
}

std::string CompressHostlist(std::span<const std::string> names) {
  std::vector<std::string> patterns;
  for (size_t i = 0; i < names.size();) {
    const std::string_view stem = SplitNumber(names[i]).first;
    std::vector<std::string_view> numbers;
    for (const std::string& name : names.subspan(i)) {
      const auto [other_stem, number] = SplitNumber(name);
      if (other_stem != stem || number.empty()) break;
      numbers.push_back(number);
    }
    patterns.push_back(numbers.size() < 2 ? names[i] : fmt::format("{}[{}]", stem, CompressNumbers(numbers)));
    i += std::max<size_t>(numbers.size(), 1);
  }
  return Join(patterns, ",");
}

}  // namespace fleetlens
