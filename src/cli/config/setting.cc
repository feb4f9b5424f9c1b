#include "cli/config/setting.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace fleetlens {
namespace {

using Kind = YamlNode::Kind;

constexpr std::string_view kSectionValue = "SECTION";

std::string KeyOf(const Setting& setting) {
  std::string key = setting.flag.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

std::unexpected<Error> UnknownKey(std::span<const Setting> settings, const YamlNode& entry) {
  std::vector<std::string> keys;
  for (const Setting& setting : settings) keys.push_back(KeyOf(setting));
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  const bool sections = settings.front().flag.value_name == kSectionValue;
  return Invalid("line {}: unknown key '{}'; did you mean '{}'?{}", entry.line, entry.key,
                 Nearest(entry.key, views),
                 sections ? fmt::format(" Settings go, indented, under '{}:'", Join(keys, ":' or '")) : "");
}

Status ApplyEntry(const Setting& setting, const YamlNode& entry) {
  if (setting.flag.value_name == kSectionValue) return setting.set(entry);
  if (entry.kind == Kind::kNull) return Invalid("it has no value; give it one, or remove the line");
  if (setting.flag.repeatable && entry.kind != Kind::kList) {
    return setting.set({.kind = Kind::kList, .line = entry.line, .children = {entry}});
  }
  if (!setting.flag.repeatable && entry.kind != Kind::kScalar) {
    return Invalid("it takes one value; put that in quotes if it starts with [ or {{");
  }
  return setting.set(entry);
}

}  // namespace

Setting NamesSetting(Flag flag, std::vector<std::string>& names) {
  flag.repeatable = true;
  return {std::move(flag), [&names](const YamlNode& list) -> Status {
            names.clear();
            for (const YamlNode& item : list.children) {
              RETURN_IF_ERROR(ParseText(item.text));
              for (const std::string_view name : Split(item.text, ",")) names.emplace_back(Trim(name));
            }
            return {};
          }};
}

Result<std::string> ParseText(std::string_view text) {
  if (Trim(text).empty()) return Invalid("it cannot be empty");
  return std::string(text);
}

Result<bool> ParseSwitch(std::string_view text) {
  const std::string word = ToLower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return Invalid("'{}' is neither true nor false", text);
}

Status ApplyFlags(std::span<const Setting> settings, const Arguments& arguments) {
  for (const Setting& setting : settings) {
    const auto given = arguments.flags.find(setting.flag.name);
    if (given == arguments.flags.end()) continue;
    YamlNode list{.kind = Kind::kList};
    for (const std::string& text : given->second)
      list.children.push_back({.kind = Kind::kScalar, .text = text});
    const Status applied = setting.set(setting.flag.repeatable ? list : list.children.back());
    if (!applied) return Invalid("--{}: {}", setting.flag.name, applied.error().message);
  }
  return {};
}

Status ApplyKeys(std::span<const Setting> settings, const YamlNode& map) {
  if (map.kind == Kind::kNull) return {};
  if (map.kind != Kind::kMap)
    return Invalid("line {}: expected lines like 'key: value', with a space after the colon", map.line);
  for (const YamlNode& entry : map.children) {
    const auto setting = std::ranges::find(settings, entry.key, KeyOf);
    if (setting == settings.end()) return UnknownKey(settings, entry);
    Status applied = ApplyEntry(*setting, entry);
    if (applied) continue;
    if (applied.error().message.starts_with("line ")) return applied;  // From a map within.
    return Invalid("line {}: {}: {}", entry.line, entry.key, applied.error().message);
  }
  return {};
}

Status ApplyFile(std::span<const Setting> settings, const std::string& path) {
  const auto text = ReadTextFile(path);
  if (!text) return Invalid("{}", text.error().message);
  const auto root = ParseYaml(*text);
  const Status applied = root ? ApplyKeys(settings, *root) : std::unexpected(root.error());
  if (!applied) return Wrap(path, applied.error());
  return {};
}

Setting Section(std::string name, std::vector<Setting> settings) {
  return {{std::move(name), std::string(kSectionValue)},
          [settings = std::move(settings)](const YamlNode& map) { return ApplyKeys(settings, map); }};
}

}  // namespace fleetlens
