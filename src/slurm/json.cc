#include "slurm/json.h"

#include <algorithm>

#include "base/utf8.h"

namespace fleetlens::slurm {
namespace {

// Later than any job, and far from overflowing a Time.
constexpr int64_t kLatestTimestamp = int64_t{1} << 40;

// ToValidUtf8 for a hundred megabytes with a few bad bytes: only the pieces that need it take the slow way.
std::string Repair(std::string_view text) {
  constexpr size_t kPieceSize = 4096;
  std::string repaired;
  repaired.reserve(text.size() + kPieceSize);
  while (!text.empty()) {
    // A quote is never part of a longer character.
    const std::string_view piece = text.substr(0, text.find('"', kPieceSize));
    text.remove_prefix(piece.size());
    if (simdjson::validate_utf8(piece)) {
      repaired += piece;
    } else {
      repaired += ToValidUtf8(piece);
    }
  }
  return repaired;
}

Status CheckErrors(Json document) {
  const std::vector<Json> errors = document["errors"].Children();
  if (errors.empty()) return {};
  return Fail(ErrorCode::kUnavailable, "it reports '{}' ({}); check that slurmctld is running",
              errors.front()["description"].Text(), errors.front()["error"].Text());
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
  for (const simdjson::dom::key_value_pair member : object) members_.push_back(member);
}

Json JsonRecord::operator[](std::string_view key) const {
  const auto found = std::ranges::find(members_, key, &simdjson::dom::key_value_pair::key);
  return found == members_.end() ? Json() : Json(found->value);
}

Status ForEachRecord(std::string output, std::string_view key,
                     const std::function<Status(const JsonRecord&)>& receive) {
  // Slurm passes on whatever bytes a user put into a name.
  if (!simdjson::validate_utf8(output)) output = Repair(output);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (const simdjson::error_code error = parser.parse(output).get(root); error != simdjson::SUCCESS) {
    return Invalid("it is not JSON: {}", simdjson::error_message(error));
  }
  RETURN_IF_ERROR(CheckErrors(Json(root)));
  simdjson::dom::array list;
  if (root[key].get(list) != simdjson::SUCCESS) return Invalid("it has no list of {}", key);
  for (const simdjson::dom::element item : list) {
    simdjson::dom::object object;
    if (item.get(object) != simdjson::SUCCESS) return Invalid("one of its {} is not an object", key);
    RETURN_IF_ERROR(receive(JsonRecord(object)));
  }
  return {};
}

}  // namespace fleetlens::slurm
