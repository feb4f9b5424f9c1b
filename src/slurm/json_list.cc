#include "slurm/json_list.h"

#include <cstring>

#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens::slurm {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n";
constexpr std::string_view kEndOfList = "]}";

// ToValidUtf8 for much text with a few bad bytes: only the pieces that need it take the slow way.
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

bool ConsumeToken(std::string_view& text, std::string_view token) {
  TakeWhile(text, kWhiteSpace);
  return ConsumePrefix(text, token);
}

// What follows the first `"KEY": [`, or nothing.
std::string_view AfterStartOfList(std::string_view text, std::string_view key) {
  const std::string quoted = fmt::format("\"{}\"", key);
  while (!text.empty()) {
    text = Cut(text, quoted).second;
    if (ConsumeToken(text, ":") && ConsumeToken(text, "[")) break;
  }
  return text;
}

// The `{"first_key"` that `list` starts with, or nothing.
std::string_view OpeningOfRecord(std::string_view list) {
  TakeWhile(list, kWhiteSpace);
  std::string_view rest = list;
  if (!ConsumeToken(rest, "{") || !ConsumeToken(rest, "\"") || !rest.contains('"')) return {};
  return list.substr(0, list.size() - Cut(rest, "\"").second.size());
}

// The place in `list` of the last comma that stands between a closing brace and `opening`.
std::optional<size_t> FindLastSeam(std::string_view list, std::string_view opening) {
  size_t at = list.size();
  while (const void* brace = memrchr(list.data(), '{', at)) {
    at = static_cast<size_t>(static_cast<const char*>(brace) - list.data());
    if (!list.substr(at).starts_with(opening)) continue;
    const std::string_view before = Trim(list.substr(0, at));
    if (before.ends_with(',') && Trim(before.substr(0, before.size() - 1)).ends_with('}'))
      return list.rfind(',', at);
  }
  return std::nullopt;
}

}  // namespace

void JsonListReader::Add(std::string_view piece) {
  text_ += piece;
  if (text_.size() < next_try_) return;
  if (!layout_) layout_ = FindLayout();
  if (layout_) TakeWholeRecords(*layout_);
  // So that the work stays linear while nothing can be taken.
  next_try_ = 2 * text_.size();
}

Status JsonListReader::Finish() {
  ASSIGN_OR_RETURN(const Json document, Parse(text_.size()));
  RETURN_IF_ERROR(CheckErrors(document));
  if (!document[key_].IsArray()) return Invalid("it has no list of {}", key_);
  HandOver(document[key_]);
  return received_;
}

std::optional<JsonListReader::Layout> JsonListReader::FindLayout() {
  const std::string_view list = AfterStartOfList(text_, key_);
  Layout layout{.head_size = text_.size() - list.size(), .opening = std::string(OpeningOfRecord(list))};
  if (layout.opening.empty()) return std::nullopt;
  const Json document = ParseWithListClosedAt(layout.head_size).value_or(Json());
  if (!document[key_].IsArray() || !document[key_].Children().empty()) return std::nullopt;
  layout.members = document.Children().size();
  return layout;
}

void JsonListReader::TakeWholeRecords(const Layout& layout) {
  const std::string_view text = text_;
  const std::optional<size_t> seam = FindLastSeam(text.substr(layout.head_size), layout.opening);
  if (!seam) return;
  const Result<Json> document = ParseWithListClosedAt(layout.head_size + *seam);
  // With more members, the seam is in a later list.
  if (!document || document->Children().size() != layout.members) return;
  HandOver((*document)[key_]);
  text_.erase(layout.head_size, *seam + 1);
}

Result<Json> JsonListReader::ParseWithListClosedAt(size_t end) {
  // In place, since a copy of all the output would cost a tenth of a poll.
  const std::string covered = text_.substr(end, kEndOfList.size());
  text_.replace(end, covered.size(), kEndOfList);
  Result<Json> document = Parse(end + kEndOfList.size());
  text_.replace(end, kEndOfList.size(), covered);
  return document;
}

Result<Json> JsonListReader::Parse(size_t size) {
  text_.reserve(size + simdjson::SIMDJSON_PADDING);  // The parser reads past the end.
  simdjson::dom::element root;
  simdjson::error_code error = parser_.parse(text_.data(), size, /*realloc_if_needed=*/false).get(root);
  if (error == simdjson::UTF8_ERROR) {
    // Slurm passes on whatever bytes a user put into a name.
    const std::string repaired = Repair(std::string_view(text_).substr(0, size));
    error = parser_.parse(repaired).get(root);
  }
  if (error != simdjson::SUCCESS) return Invalid("it is not JSON: {}", simdjson::error_message(error));
  return Json(root);
}

void JsonListReader::HandOver(Json list) {
  for (const Json& item : list.Children()) {
    if (!received_) return;
    const std::optional<simdjson::dom::object> object = item.Object();
    received_ = object ? receive_(JsonRecord(*object)) : Invalid("one of its {} is not an object", key_);
  }
}

Status ForEachRecord(std::string_view output, std::string_view key, JsonListReader::Receive receive) {
  constexpr size_t kPieceSize = 65536;  // The parser takes several times as much memory.
  JsonListReader reader(key, std::move(receive));
  for (size_t at = 0; at < output.size(); at += kPieceSize) reader.Add(output.substr(at, kPieceSize));
  return reader.Finish();
}

}  // namespace fleetlens::slurm
