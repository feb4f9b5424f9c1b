#include "base/time_zone.h"

#include <absl/time/time.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::function<Time(WrittenTime)> ResolverOf(absl::TimeZone zone) {
  return [zone](WrittenTime written) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(written);
    const absl::CivilSecond civil = absl::CivilSecond(1970) + seconds.time_since_epoch().count();
    return FromUnixSeconds(absl::ToUnixSeconds(zone.At(civil).pre)) + (written - seconds);
  };
}

// Abseil would open any path, also after "file:", and remembers for good each name that it is asked for.
bool IsInstalledZone(std::string_view name) {
  constexpr std::string_view kZoneCharacters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-/";
  if (name.empty() || name.starts_with('/') || name.contains("//") ||
      name.find_first_not_of(kZoneCharacters) != std::string_view::npos)
    return false;
  const std::string folder = GetEnv("TZDIR");
  return PathExists(JoinPath(folder.empty() ? "/usr/share/zoneinfo" : folder, name));
}

// "+9", "+09:00", "-0530".
std::optional<Duration> ParseOffset(std::string_view text) {
  const bool west = ConsumePrefix(text, "-");
  if (!west && !ConsumePrefix(text, "+")) return std::nullopt;
  auto [hours, minutes] = Cut(text, ":");
  if (text.size() == 4 && IsDigits(text))
    std::tie(hours, minutes) = std::pair(text.substr(0, 2), text.substr(2));
  const auto hour = ParseNumber<uint8_t>(hours);
  const auto minute = minutes.empty() ? uint8_t{0} : ParseNumber<uint8_t>(minutes);
  if (!hour || !minute || *hour > 14 || *minute > 59) return std::nullopt;
  return (*hour * 1h + *minute * 1min) * (west ? -1 : 1);
}

}  // namespace

// By hand, since logs have millions of these.
std::optional<WrittenTime> ParseWrittenTime(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00";
  if (text.size() < kShape.size()) return std::nullopt;
  for (size_t i = 0; i < kShape.size(); ++i) {
    const bool fits = kShape[i] == '0' ? text[i] >= '0' && text[i] <= '9'
                                       : text[i] == kShape[i] || (kShape[i] == ' ' && text[i] == 'T');
    if (!fits) return std::nullopt;
  }
  const auto two = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const std::chrono::year_month_day day = std::chrono::year(two(0) * 100 + two(2)) / two(5) / two(8);
  if (!day.ok() || two(11) > 23 || two(14) > 59 || two(17) > 60) return std::nullopt;
  WrittenTime time = std::chrono::local_days(day) + two(11) * 1h + two(14) * 1min + two(17) * 1s;

  text.remove_prefix(kShape.size());
  if (ConsumePrefix(text, ".") || ConsumePrefix(text, ",")) {
    Duration place = 100ms;
    for (const char digit : TakeWhile(text, kDigits))
      time += (digit - '0') * std::exchange(place, place / 10);
  }
  return text.empty() ? std::optional(time) : std::nullopt;
}

TimeZone TimeZone::Local() { return {"this machine's time zone", ResolverOf(absl::LocalTimeZone())}; }

TimeZone TimeZone::Fixed(Duration utc_offset) {
  const int64_t minutes = std::abs(utc_offset / 1min);
  return {minutes == 0
              ? "UTC"
              : fmt::format("UTC{}{:02}:{:02}", utc_offset < 0s ? '-' : '+', minutes / 60, minutes % 60),
          [utc_offset](WrittenTime written) { return Time(written.time_since_epoch() - utc_offset); }};
}

Result<TimeZone> TimeZone::Parse(std::string_view name) {
  name = Trim(name);
  const std::string upper = ToUpper(name);
  if (upper == "LOCAL") return Local();
  std::string_view offset = upper;
  const bool universal =
      ConsumePrefix(offset, "UTC") || ConsumePrefix(offset, "GMT") || ConsumePrefix(offset, "Z");
  if (universal && offset.empty()) return Fixed(0s);
  if (const auto fixed = ParseOffset(offset)) return Fixed(*fixed);
  if (absl::TimeZone zone; IsInstalledZone(name) && absl::LoadTimeZone(std::string(name), &zone)) {
    return TimeZone(std::string(name), ResolverOf(zone));
  }
  return Invalid("'{}' is not a time zone that this machine knows; write it like Asia/Tokyo, UTC or +09:00",
                 name);
}

}  // namespace fleetlens
