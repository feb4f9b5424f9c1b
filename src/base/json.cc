#include "base/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json_limits.h"
#include "base/text.h"

namespace fleetlens {

using Json = nlohmann::ordered_json;

Field Field::operator[](std::string_view path) const {
  if (json_ == nullptr || !json_->is_object()) return {};
  const auto [key, rest] = Cut(path, ".");
  const auto found = json_->find(std::string(key));
  if (found == json_->end()) return {};
  return rest.empty() ? Field(&*found) : Field(&*found)[rest];
}

Field::operator bool() const { return json_ != nullptr && !json_->is_null(); }

std::string Field::Text() const {
  if (!*this || json_->is_structured()) return "";
  return json_->is_string() ? json_->get<std::string>() : json_->dump();
}

std::optional<double> Field::Number() const {
  return *this && json_->is_number() ? std::optional(json_->get<double>()) : std::nullopt;
}

std::optional<int64_t> Field::Integer() const {
  const std::optional<double> number = Number();
  if (!number || std::abs(*number) > 0x1p53 || *number != std::trunc(*number)) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::optional<Duration> Field::Length() const {
  const std::optional<double> seconds = Number();
  if (!seconds || std::abs(*seconds) > Seconds(24h * 365 * 1000)) return std::nullopt;
  return FromSeconds(*seconds);
}

std::optional<Time> Field::Moment() const {
  const std::string text = Text();
  if (text.find('-') != 4) return std::nullopt;  // ParseTime also takes ages, and words like "now".
  const auto time = ParseTime(text, Time());
  return time ? std::optional(*time) : std::nullopt;
}

bool Field::IsTrue() const { return *this && *json_ == true; }
bool Field::IsFalse() const { return *this && *json_ == false; }

std::vector<Field> Field::Items() const {
  std::vector<Field> items;
  if (!*this || !json_->is_array()) return items;
  for (const Json& item : *json_) items.emplace_back(&item);
  return items;
}

std::vector<std::pair<std::string, Field>> Field::Members() const {
  std::vector<std::pair<std::string, Field>> members;
  if (!*this || !json_->is_object()) return members;
  for (const auto& [key, value] : json_->get_ref<const Json::object_t&>()) members.emplace_back(key, &value);
  return members;
}

Result<Document> Document::Parse(std::string_view text) {
  RETURN_IF_ERROR(CheckJsonLimits(text));
  Document document;
  document.json_ = std::make_shared<Json>(Json::parse(text, nullptr, /*allow_exceptions=*/false));
  if (!document.json_->is_object()) return Invalid("the answer is not a JSON object");
  return document;
}

void Document::AppendPage(const Document& page) {
  Json& items = (*json_)["items"];
  const Json more = page.json_->value("items", Json::array());
  if (items.is_array() && more.is_array()) items.insert(items.end(), more.begin(), more.end());
  (*json_)["next_cursor"] = page.json_->value("next_cursor", Json());
}

std::string Document::Pretty() const { return json_->dump(2, ' ', /*ensure_ascii=*/true) + "\n"; }

std::string JsonString(std::string_view text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace fleetlens
