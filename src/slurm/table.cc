#include "slurm/table.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/process.h"
#include "base/text.h"

namespace fleetlens::slurm {
namespace {

constexpr auto kPlaceholders = std::to_array<std::string_view>({"(null)", "N/A", "n/a", "None assigned"});
constexpr auto kNever = std::to_array<std::string_view>({"", "0", "Unknown", "None", "NONE"});

bool IsAmong(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Removes a record of `count` fields from `text`. Any field but the first may span lines, so the last one
// reaches to the last newline before the next record's first delimiter.
Result<std::vector<std::string_view>> TakeRecord(std::string_view& text, std::string_view delimiter,
                                                 size_t count) {
  std::vector<std::string_view> fields;
  while (fields.size() + 1 < count) {
    if (!text.contains(delimiter)) return Invalid("it has fewer fields than the header");
    const auto [field, rest] = Cut(text, delimiter);
    fields.push_back(field);
    text = rest;
  }
  const size_t next_delimiter = text.find(delimiter);
  const size_t end =
      next_delimiter == std::string_view::npos ? text.size() : text.rfind('\n', next_delimiter);
  if (end == std::string_view::npos) {
    return Invalid("its fields do not match the header; if one contains '{}', give sacct another --delimiter",
                   delimiter);
  }
  fields.push_back(Trim(text.substr(0, end)));
  text.remove_prefix(end);
  return fields;
}

}  // namespace

// The marks keep squeue from taking leading digits for a width.
Separators Separators::Random() {
  return {.field = fmt::format("@{}@", RandomHex(6)), .record = fmt::format("@{}@", RandomHex(6))};
}

std::string_view Row::Raw(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column);
  return found == columns_.end() ? std::string_view() : fields_[found - columns_.begin()];
}

std::string_view Row::operator[](std::string_view column) const {
  const std::string_view field = Raw(column);
  return IsAmong(field, kPlaceholders) ? std::string_view() : field;
}

Result<std::optional<Time>> Row::Timestamp(std::string_view column) const {
  const std::string_view field = (*this)[column];
  if (IsAmong(field, kNever)) return std::nullopt;
  if (IsDigits(field) && field.size() <= 12) return FromUnixSeconds(*ParseNumber<int64_t>(field));
  // The colon rules out the ages and bare dates that ParseTime also takes.
  if (const auto time = ParseTime(field, Time()); time && field.contains(':')) return *time;
  return Invalid("{} '{:.40}' is not a time; print it without SLURM_TIME_FORMAT", column, field);
}

std::optional<Duration> Row::Limit(std::string_view column) const {
  auto [days, clock] = Cut(Raw(column), "-");
  if (clock.empty()) clock = std::exchange(days, "0");
  const auto day_count = ParseNumber<uint32_t>(days);
  const std::vector<std::string_view> parts = Split(clock, ":");
  if (!day_count || parts.size() < 2 || parts.size() > 3) return std::nullopt;
  Duration rest{};
  for (const std::string_view part : parts) {
    const auto number = ParseNumber<uint32_t>(part);
    if (!number) return std::nullopt;
    rest = rest * 60 + *number * 1s;
  }
  return *day_count * 24h + rest;
}

std::string FormatOption(Columns columns, const Separators& separators) {
  std::string option;
  for (const std::string_view column : columns.first(columns.size() - 1)) {
    option += fmt::format("{}:{},", column, separators.field);
  }
  return fmt::format("{}{}:{}", option, columns.back(), separators.record);
}

Status ForEachRow(std::string_view text, Columns columns, const Separators& separators,
                  const RowReceiver& receive) {
  while (!Trim(text).empty()) {
    const auto [record, rest] = Cut(text, separators.record);
    const std::vector<std::string_view> fields = Split(record, separators.field);
    if (record.size() == text.size() || fields.size() != columns.size()) {
      return Invalid("'{:.60}' is not a whole record of {} fields", record, columns.size());
    }
    RETURN_IF_ERROR(receive(Row(columns, fields)));
    text = rest;
    ConsumePrefix(text, "\n");
  }
  return {};
}

Status ForEachRowBelowHeader(std::string_view text, std::string_view delimiter, Columns required,
                             const RowReceiver& receive) {
  if (delimiter.empty()) return Invalid("the delimiter is empty");
  std::string_view rest = text;
  TakeWhile(rest, "\r\n");
  const std::string header = ToLower(TakeLine(rest));
  std::vector<std::string_view> columns = Split(header, ToLower(delimiter));
  std::ranges::transform(columns, columns.begin(), Trim);
  for (const std::string_view column : required) {
    if (IsAmong(column, columns)) continue;
    return Invalid("line 1: the header has no column '{}'; run sacct with -P and without --noheader", column);
  }

  for (TakeWhile(rest, "\r\n"); !Trim(rest).empty(); TakeWhile(rest, "\r\n")) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    const auto fields = TakeRecord(rest, delimiter, columns.size());
    const Status taken = fields ? receive(Row(columns, *fields)) : std::unexpected(fields.error());
    if (!taken) return Wrap(fmt::format("line {}", std::ranges::count(before, '\n') + 1), taken.error());
  }
  return {};
}

}  // namespace fleetlens::slurm
