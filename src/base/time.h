// Wall-clock time in milliseconds, as remote write has it. Only the edges of the program call Now().
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fleetlens {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace): 15s reads well everywhere.

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// The half-open span [from, to).
struct TimeSpan {
  Time from;
  Time to;

  Duration length() const { return std::max(to - from, Duration::zero()); }
  bool Contains(Time time) const { return from <= time && time < to; }
  bool operator==(const TimeSpan&) const = default;
};

Time Now();

constexpr Time FromUnixMillis(int64_t millis) { return Time(Duration(millis)); }
constexpr Time FromUnixSeconds(int64_t seconds) { return Time(std::chrono::seconds(seconds)); }
constexpr int64_t UnixMillis(Time time) { return time.time_since_epoch().count(); }
constexpr double Seconds(Duration duration) { return static_cast<double>(duration.count()) / 1000; }
constexpr Duration FromSeconds(double seconds) { return Duration(static_cast<int64_t>(seconds * 1000)); }

// The latest multiple of `step` since the epoch that is not after `time`.
constexpr Time AlignDown(Time time, Duration step) {
  return time - ((time.time_since_epoch() % step) + step) % step;
}

// "2026-01-31T05:43:57Z", with milliseconds where there are any.
std::string FormatRfc3339(Time time);

// "2026-01-31 14:43:57" in the local time zone.
std::string FormatLocalTime(Time time);

// The two largest units: "45s", "3m20s", "2d4h".
std::string FormatDuration(Duration duration);

// "500ms", "15s", "1.5h", "1h30m", "30d", "2w". A bare number is refused, since its unit would be a guess.
Result<Duration> ParseDuration(std::string_view text);

// RFC 3339; a local date or time ("2026-01-31", "2026-01-31 14:43", "14:43"); "now", "today" or "yesterday";
// or an age ("2h", before `now`).
Result<Time> ParseTime(std::string_view text, Time now);

}  // namespace fleetlens
