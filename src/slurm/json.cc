#include "slurm/json.h"

namespace fleetlens::slurm {
namespace {

// Later than any job, and far from overflowing a Time.
constexpr int64_t kLatestTimestamp = int64_t{1} << 40;

// Few of Slurm's keys agree in all of these.
uint8_t BucketOf(std::string_view key) {
  if (key.empty()) return 0;
  return static_cast<uint8_t>(key.size() * 37 + size_t{static_cast<uint8_t>(key.front())} * 11 +
                              static_cast<uint8_t>(key.back()));
}

}  // namespace

Json Json::operator[](std::string_view key) const {
  simdjson::dom::element value;
  return element_ && element_->at_key(key).get(value) == simdjson::SUCCESS ? Json(value) : Json();
}

std::vector<Json> Json::Children() const {
  std::vector<Json> children;
  if (!element_) return children;
  if (simdjson::dom::array array; element_->get(array) == simdjson::SUCCESS) {
    for (const simdjson::dom::element item : array) children.emplace_back(item);
  } else if (simdjson::dom::object object; element_->get(object) == simdjson::SUCCESS) {
    for (const simdjson::dom::key_value_pair member : object) children.emplace_back(member.value);
  }
  return children;
}

std::optional<simdjson::dom::object> Json::Object() const {
  simdjson::dom::object object;
  return element_ && element_->get(object) == simdjson::SUCCESS ? std::optional(object) : std::nullopt;
}

bool Json::IsTrue() const {
  bool value = false;
  return element_ && element_->get(value) == simdjson::SUCCESS && value;
}

std::string_view Json::Text() const {
  std::string_view text;
  return element_ && element_->get(text) == simdjson::SUCCESS ? text : std::string_view();
}

std::vector<std::string_view> Json::Words() const {
  std::vector<std::string_view> words;
  if (!Text().empty()) words.push_back(Text());
  for (const Json& child : Children()) words.push_back(child.Text());
  return words;
}

std::optional<int64_t> Json::Integer() const {
  if (!element_) return std::nullopt;
  if (int64_t number = 0; element_->get(number) == simdjson::SUCCESS) return number;
  const Json& self = *this;
  return self["set"].IsTrue() && !self["infinite"].IsTrue() ? self["number"].Integer() : std::nullopt;
}

std::optional<Time> Json::Timestamp() const {
  const int64_t seconds = Integer().value_or(0);
  return seconds > 0 && seconds < kLatestTimestamp ? std::optional(FromUnixSeconds(seconds)) : std::nullopt;
}

JsonRecord::JsonRecord(simdjson::dom::object object) {
  members_.reserve(object.size());
  uint32_t count = 0;
  for (auto place = object.begin(), end = object.end(); place != end; ++place) {
    Member& member = members_.emplace_back();
    member.place = place;
    member.earlier = std::exchange(latest_[BucketOf(place.key())], ++count);
  }
}

Json JsonRecord::operator[](std::string_view key) const {
  for (uint32_t number = latest_[BucketOf(key)]; number != 0; number = members_[number - 1].earlier) {
    const simdjson::dom::object::iterator& place = members_[number - 1].place;
    if (place.key() == key) return Json(place.value());
  }
  return {};
}

}  // namespace fleetlens::slurm
