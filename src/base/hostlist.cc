#include "base/hostlist.h"

#include <cstdint>

#include "base/text.h"

namespace fleetlens {
namespace {

std::unexpected<Error> TooMany() { return Invalid("it has more than {} names", kMostHosts); }

// "08-10,7" gives 08, 09, 10 and 7.
Result<std::vector<std::string>> ExpandRanges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : Split(ranges, ",")) {
    const auto [low, high] = Cut(range, "-");
    const auto first = ParseNumber<uint64_t>(low);
    const auto last = range.contains('-') ? ParseNumber<uint64_t>(high) : first;
    if (!first || !last || *last < *first) return Invalid("'{}' is not a range like 1-4", range);
    if (*last - *first >= kMostHosts - numbers.size()) return TooMany();
    for (uint64_t i = 0; i <= *last - *first; ++i)
      numbers.push_back(fmt::format("{:0{}}", *first + i, low.size()));
  }
  if (numbers.empty()) return Invalid("it has empty brackets");
  return numbers;
}

Result<std::vector<std::string>> ExpandPattern(std::string_view pattern, size_t room) {
  std::vector<std::string> names = {""};
  while (!pattern.empty()) {
    const auto [literal, bracketed] = Cut(pattern, "[");
    if (literal.contains(']') || (literal != pattern && !bracketed.contains(']'))) {
      return Invalid("its brackets do not match");
    }
    for (std::string& name : names) name += literal;
    if (literal == pattern) break;

    const auto [ranges, rest] = Cut(bracketed, "]");
    ASSIGN_OR_RETURN(const auto numbers, ExpandRanges(ranges));
    if (names.size() * numbers.size() > room) return TooMany();
    std::vector<std::string> product;
    for (const std::string& name : names) {
      for (const std::string& number : numbers) product.push_back(name + number);
    }
    names = std::move(product);
    pattern = rest;
  }
  if (names.size() > room) return TooMany();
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

Result<std::vector<std::string>> ExpandHostlist(std::string_view hostlist) {
  std::vector<std::string> names;
  for (const std::string_view pattern : SplitOutsideBrackets(hostlist)) {
    if (Trim(pattern).empty()) continue;
    auto expanded = ExpandPattern(Trim(pattern), kMostHosts - names.size());
    if (!expanded) return Wrap(fmt::format("cannot expand '{:.80}'", hostlist), expanded.error());
    for (std::string& name : *expanded) names.push_back(std::move(name));
  }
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
