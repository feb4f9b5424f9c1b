#include "base/time.h"

#include <absl/time/time.h>

#include <array>
#include <cmath>

#include "base/text.h"

namespace fleetlens {
namespace {

struct Unit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array kUnits = {Unit{"w", 24h * 7}, Unit{"d", 24h}, Unit{"h", 1h},
                               Unit{"m", 1min},    Unit{"s", 1s},  Unit{"ms", 1ms}};

// Far beyond any use, and far from overflowing a Time.
constexpr Duration kLongestDuration = 24h * 365 * 1000;

}  // namespace

Time Now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string FormatRfc3339(Time time) {
  const char* format = UnixMillis(time) % 1000 == 0 ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%E3SZ";
  return absl::FormatTime(format, absl::FromUnixMillis(UnixMillis(time)), absl::UTCTimeZone());
}

std::string FormatLocalTime(Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixMillis(UnixMillis(time)), absl::LocalTimeZone());
}

std::string FormatDuration(Duration duration) {
  if (duration > 0s && duration < 1s) return fmt::format("{}ms", duration.count());
  for (size_t i = 1; kUnits[i].length > 1s; ++i) {
    const Unit& major = kUnits[i];
    const Unit& minor = kUnits[i + 1];
    if (duration < major.length) continue;
    const int64_t rest = duration % major.length / minor.length;
    std::string text = fmt::format("{}{}", duration / major.length, major.suffix);
    return rest == 0 ? text : fmt::format("{}{}{}", text, rest, minor.suffix);
  }
  return fmt::format("{}s", duration / 1s);
}

Result<Duration> ParseDuration(std::string_view text) {
  const auto invalid = [&] {
    return Invalid("'{}' is not a duration; write a number and a unit, like 15s, 10m, 12h or 30d", text);
  };
  std::string_view rest = Trim(text);
  if (rest.empty()) return invalid();
  double millis = 0;
  while (!rest.empty()) {
    const auto amount = ParseNumber<double>(TakeWhile(rest, "0123456789."));
    rest = Trim(rest);
    const auto* unit = std::ranges::find(kUnits, TakeWhile(rest, "wdhms"), &Unit::suffix);
    if (!amount || unit == kUnits.end()) return invalid();
    millis += *amount * static_cast<double>(unit->length.count());
    rest = Trim(rest);
  }
  if (millis > static_cast<double>(kLongestDuration.count())) return Invalid("'{}' is too long", text);
  return Duration(std::llround(millis));
}

Result<Time> ParseTime(std::string_view text, Time now) {
  const std::string input(Trim(text));
  if (input == "now") return now;
  if (const auto age = ParseDuration(input)) return now - *age;
  const absl::CivilDay today = absl::ToCivilDay(absl::FromUnixMillis(UnixMillis(now)), absl::LocalTimeZone());
  if (input == "today") return ParseTime(absl::FormatCivilTime(today), now);
  if (input == "yesterday") return ParseTime(absl::FormatCivilTime(today - 1), now);
  if (input.find(':') <= 2) {
    if (const auto time = ParseTime(absl::FormatCivilTime(today) + " " + input, now)) return time;
  }
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S",
                             "%Y-%m-%d%ET%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    absl::Time parsed;
    if (!absl::ParseTime(format, input, absl::LocalTimeZone(), &parsed, nullptr)) continue;
    const Time time = FromUnixMillis(absl::ToUnixMillis(parsed));
    if (time >= Time() && time < Time(kLongestDuration)) return time;
  }
  return Invalid("'{}' is not a time; write 2026-01-31, 2026-01-31T14:00, RFC 3339, or an age like 2h", text);
}

}  // namespace fleetlens
