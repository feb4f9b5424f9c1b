#include "setup/grafana_json.h"

#include <nlohmann/json.hpp>

#include "base/json_limits.h"

namespace fleetlens::setup {
namespace {

// Its members are sorted, so that their order makes no difference.
using SortedJson = nlohmann::json;

SortedJson ObjectOf(std::string_view text) {
  if (!CheckJsonLimits(text)) return SortedJson::object();
  SortedJson json = SortedJson::parse(text, nullptr, /*allow_exceptions=*/false);
  return json.is_object() ? json : SortedJson::object();
}

bool HasMember(const SortedJson& object, const char* name, std::string_view text) {
  const auto found = object.find(name);
  return found != object.end() && found->is_string() && found->get_ref<const std::string&>() == text;
}

void BindParts(SortedJson& part, const DataSource& source) {
  if (!part.is_structured()) return;
  if (HasMember(part, "type", kCoreType)) part["type"] = source.type;
  if (HasMember(part, "type", "datasource") && HasMember(part, "query", kCoreType)) {
    part["query"] = source.type;
    if (!source.uid.empty()) part["current"] = {{"text", source.name}, {"value", source.uid}};
  }
  for (SortedJson& inner : part) BindParts(inner, source);
}

std::string Dump(const SortedJson& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, SortedJson::error_handler_t::replace);
}

}  // namespace

std::string BindDashboard(std::string_view dashboard, const DataSource& source) {
  SortedJson model = ObjectOf(dashboard);
  BindParts(model, source);
  return Dump(model, 2) + "\n";
}

bool HoldsDashboard(std::string_view answer, std::string_view dashboard) {
  SortedJson theirs = ObjectOf(answer)["dashboard"];
  SortedJson ours = ObjectOf(dashboard);
  if (!theirs.is_object()) return false;
  for (const char* name : {"id", "version"}) {
    theirs.erase(name);
    ours.erase(name);
  }
  return theirs == ours;
}

std::string Patched(std::string_view original, std::string_view patch) {
  SortedJson json = ObjectOf(original);
  json.merge_patch(ObjectOf(patch));
  return Dump(json, -1);
}

}  // namespace fleetlens::setup
