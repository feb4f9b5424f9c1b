#include "kube/json.h"

namespace fleetlens::kube {

Json Json::operator[](std::string_view key) const {
  simdjson::dom::element member;
  return element_ && element_->at_key(key).get(member) == simdjson::SUCCESS ? Json(member) : Json();
}

std::vector<Json> Json::Items() const {
  std::vector<Json> items;
  simdjson::dom::array array;
  if (!element_ || element_->get(array) != simdjson::SUCCESS) return items;
  for (const simdjson::dom::element item : array) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::Members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  simdjson::dom::object object;
  if (!element_ || element_->get(object) != simdjson::SUCCESS) return members;
  for (const auto [key, value] : object) members.emplace_back(key, Json(value));
  return members;
}

Json Json::ItemWith(std::string_view key, std::string_view text) const {
  for (const Json& item : Items()) {
    if (item[key].Text() == text) return item;
  }
  return {};
}

bool Json::IsTrue() const {
  bool truth = false;
  return element_ && element_->get(truth) == simdjson::SUCCESS && truth;
}

std::string Json::Text() const {
  std::string_view text;
  return element_ && element_->get(text) == simdjson::SUCCESS ? std::string(text) : "";
}

std::optional<int64_t> Json::Integer() const {
  int64_t number = 0;
  return element_ && element_->get(number) == simdjson::SUCCESS ? std::optional(number) : std::nullopt;
}

std::optional<Time> Json::Moment() const {
  const std::string text = Text();
  if (!text.contains('T')) return std::nullopt;
  // A container that never started has the epoch for its times.
  const Result<Time> time = ParseTime(text, Time());
  return time && *time > Time() ? std::optional(*time) : std::nullopt;
}

Result<Json> JsonParser::Parse(std::string_view text) {
  simdjson::dom::element root;
  const simdjson::error_code error = parser_.parse(text.data(), text.size()).get(root);
  if (error == simdjson::DEPTH_ERROR) return Invalid("it is nested over {} levels deep", parser_.max_depth());
  if (error != simdjson::SUCCESS || !root.is_object()) return Invalid("it is not a JSON object");
  return Json(root);
}

}  // namespace fleetlens::kube
