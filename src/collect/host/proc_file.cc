#include "collect/host/proc_file.h"

#include <algorithm>
#include <charconv>

namespace fleetlens {

Status ProcFile::AddNumber(Time now, const Metric& metric, MetricSet& out) {
  return ParseLine(now, [&](std::string_view line) {
    const auto number = ParseNumber<uint64_t>(line);
    if (number) out.Add(metric, static_cast<double>(*number));
    return number.has_value();
  });
}

Status Combine(std::initializer_list<Status> outcomes) {
  bool any = false;
  for (const Status& outcome : outcomes) {
    if (!outcome && outcome.error().code != ErrorCode::kNotFound) return outcome;
    any |= outcome.has_value();
  }
  return any ? Status() : *outcomes.begin();
}

std::span<const uint64_t> ParseHexColumns(std::string_view line, std::span<uint64_t> numbers) {
  size_t count = 0;
  for (auto word = TakeWord(line); !word.empty() && count < numbers.size(); word = TakeWord(line)) {
    const char* last = std::to_address(word.end());
    const auto [end, error] = std::from_chars(std::to_address(word.begin()), last, numbers[count++], 16);
    if (error != std::errc() || end != last) return {};
  }
  return numbers.first(count);
}

bool IsNamePart(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  });
}

std::string_view LineNames::Take(size_t index, std::string_view& line) {
  if (index >= entries_.size()) entries_.resize(index + 1);
  Entry& entry = entries_[index];
  if (!entry.key.empty() && line.starts_with(entry.key)) {
    line.remove_prefix(entry.key.size());
    return entry.name;
  }
  const size_t blank = line.find_first_of(" \t");
  const std::string_view key = line.substr(0, blank);
  entry = {std::string(blank == std::string_view::npos ? "" : line.substr(0, blank + 1)), name_of_(key)};
  line.remove_prefix(key.size());
  return entry.name;
}

}  // namespace fleetlens
