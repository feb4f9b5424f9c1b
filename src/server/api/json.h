// How our values are written in JSON. It includes all of nlohmann-json, so it is for source files only.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/time.h"
#include "server/api/reply.h"

namespace fleetlens {

inline Json ToJson(Time time) { return FormatRfc3339(time); }
inline Json ToJson(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json ToJson(std::integral auto number) { return number; }

// Whole numbers have no fraction, and others no more digits than a measurement has.
inline Json ToJson(double number) {
  if (!std::isfinite(number)) return {};
  const double rounded = std::abs(number) >= 1e6 ? std::round(number) : std::round(number * 1e4) / 1e4;
  const bool whole = rounded == std::trunc(rounded) && std::abs(rounded) < 0x1p62;
  return whole ? Json(static_cast<int64_t>(rounded)) : Json(rounded);
}

inline Json ToJson(Duration duration) { return ToJson(Seconds(duration)); }

// What is unknown is null.
template <typename T>
Json ToJson(const std::optional<T>& maybe) {
  return maybe ? ToJson(*maybe) : Json();
}

template <typename Range, typename Convert>
Json ToArray(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

}  // namespace fleetlens
