#include "base/json_object.h"

#include <cmath>
#include <vector>

#include "base/json.h"
#include "base/text.h"

namespace fleetlens {

JsonObject& JsonObject::Add(std::string_view name, std::string_view text) {
  return AddJson(name, JsonString(text));
}

JsonObject& JsonObject::Add(std::string_view name, int64_t number) {
  return AddJson(name, std::to_string(number));
}

JsonObject& JsonObject::Add(std::string_view name, const JsonObject& object) {
  return AddJson(name, object.Text());
}

JsonObject& JsonObject::Add(std::string_view name, std::span<const std::string> texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) items.push_back(JsonString(text));
  return AddJson(name, fmt::format("[{}]", Join(items, ",")));
}

JsonObject& JsonObject::Add(std::string_view name, std::span<const JsonObject> objects) {
  std::vector<std::string> items;
  for (const JsonObject& object : objects) items.push_back(object.Text());
  return AddJson(name, fmt::format("[{}]", Join(items, ",")));
}

JsonObject& JsonObject::AddOrNull(std::string_view name, std::string_view text) {
  return text.empty() ? AddNull(name) : Add(name, text);
}

JsonObject& JsonObject::AddOrNull(std::string_view name, std::optional<double> number) {
  if (!number || !std::isfinite(*number)) return AddNull(name);
  const bool has_fraction = *number != std::trunc(*number);  // Scaling another could make it infinite.
  return AddJson(name, fmt::format("{}", has_fraction ? std::round(*number * 1e4) / 1e4 : *number));
}

JsonObject& JsonObject::AddOrNull(std::string_view name, std::optional<Time> time) {
  return time ? Add(name, FormatRfc3339(*time)) : AddNull(name);
}

JsonObject& JsonObject::AddJson(std::string_view name, std::string_view json) {
  members_ += fmt::format("{}{}:{}", members_.empty() ? "" : ",", JsonString(name), json);
  return *this;
}

std::string JsonObject::Pretty() const { return Document::Parse(Text()).value().Pretty(); }

}  // namespace fleetlens
