#include "history/logs/log_line.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kStampSize = 19;  // Up to its seconds.

// The digits are checked when the time is needed, which for most lines is never.
inline bool StartsWithStamp(std::string_view text) {
  return text.size() >= kStampSize && text[4] == '-' && text[7] == '-' && text[13] == ':' &&
         text[16] == ':' && IsDigit(text[0]);
}

// 2024-05-05 00:50:12,055 - [PID - ][logger:function] - LEVEL - [JobID N - ]message
bool TakeApartParallelCluster(std::string_view text, LogLine& line) {
  constexpr size_t kWithMillis = kStampSize + 4;
  constexpr size_t kLongestLogger = 512;  // Or each time in a long line would cost a search to its end.
  if (text.size() < kWithMillis || text[kStampSize] != ',') return false;
  line.stamp = text.substr(0, kWithMillis);
  text.remove_prefix(kWithMillis);
  if (!Skip(text, " - ")) return false;
  line.process = TakeDigits(text);
  const size_t logger_end = text.substr(0, kLongestLogger).find(']');
  if (logger_end == kNone) return false;
  text.remove_prefix(logger_end);
  if (!Skip(text, "] - INFO - ") && !(Skip(text, "] - ") && SkipPast(text, "- "))) return false;
  line.job = {};
  if (Skip(text, "JobID ")) {
    line.job = TakeDigits(text);
    if (!Skip(text, " - ")) return false;
  }
  line.message = text;
  return !text.empty();
}

// [2026-01-31T05:43:57.145] message, from after the bracket.
bool TakeApartSlurm(std::string_view text, LogLine& line) {
  constexpr size_t kUsualEnd = kStampSize + 4;
  const size_t end = text.size() > kUsualEnd + 1 && text[kStampSize] == '.' && text[kUsualEnd] == ']'
                         ? kUsualEnd
                         : text.substr(0, 2 * kStampSize).find(']');
  if (end == kNone || end + 2 >= text.size()) return false;
  line.stamp = text.substr(0, end);
  line.message = text.substr(end + 2);
  return true;
}

}  // namespace

size_t FindStamp(std::string_view text) {
  constexpr size_t kFirstColon = 13;
  for (size_t colon = text.find(':', kFirstColon); colon != kNone; colon = text.find(':', colon + 1)) {
    if (StartsWithStamp(text.substr(colon - kFirstColon))) return colon - kFirstColon;
  }
  return kNone;
}

Writer TakeApart(std::string_view text, LogLine& line) {
  line.text = text;
  for (size_t at = text.starts_with('[') ? 1 : 0;; ++at) {
    if (!StartsWithStamp(text.substr(at))) {
      const size_t further = FindStamp(text.substr(at));
      if (further == kNone) return Writer::kUnknown;
      at += further;
    }
    line.prefix = text.substr(0, at);
    if (TakeApartParallelCluster(text.substr(at), line)) return Writer::kParallelCluster;
    if (line.prefix.ends_with('[') && TakeApartSlurm(text.substr(at), line)) {
      line.prefix.remove_suffix(1);
      return Writer::kSlurm;
    }
  }
}

std::optional<std::string_view> TakeQuoted(std::string_view& text) {
  const size_t end = text.find('\'');
  if (end == kNone) return std::nullopt;
  const std::string_view quoted = text.substr(0, end);
  text.remove_prefix(end + 1);
  return quoted;
}

std::string_view TakeHostlist(std::string_view& text) {
  static constexpr auto kAllowed = [] {
    std::array<bool, 256> allowed{};
    for (const char c :
         std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,[]"))
      allowed[static_cast<uint8_t>(c)] = true;
    return allowed;
  }();
  const std::string_view hostlist(
      text.begin(), std::ranges::find_if(text, [](char c) { return !kAllowed[static_cast<uint8_t>(c)]; }));
  text.remove_prefix(hostlist.size());
  return hostlist;
}

bool EndsLine(std::string_view word, std::string_view rest, const LogLine& line) {
  if (rest.empty()) return !line.may_be_cut || word.ends_with(']') || word.ends_with(')');
  // The AWS CLI prints more after a message. Anything else is the next log, joined to a cut line.
  return rest.front() == '\t' || rest.front() == '"' || Trim(rest).empty();
}

std::optional<std::vector<std::string_view>> TakeCountedList(std::string_view& text) {
  if (!SkipPast(text, "(x")) return std::nullopt;
  const auto count = ParseNumber<size_t>(TakeDigits(text));
  if (!Skip(text, ") [")) return std::nullopt;
  std::vector<std::string_view> items;
  while (Skip(text, "'")) {
    const auto item = TakeQuoted(text);
    if (!item) return std::nullopt;
    items.push_back(*item);
    Skip(text, ", ");
  }
  if (!Skip(text, "]") || count != items.size()) return std::nullopt;
  return items;
}

}  // namespace fleetlens
