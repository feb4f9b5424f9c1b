#include "cli/config/setting.h"

#include <algorithm>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

namespace fleetlens {
namespace {

using Kind = YamlNode::Kind;

constexpr std::string_view kSectionValue = "SECTION";
constexpr std::string_view kBlockValue = "BLOCK";

std::string KeyOf(const Setting& setting) {
  std::string key = setting.flag.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

std::unexpected<Error> UnknownKey(std::span<const Setting> settings, const YamlNode& entry) {
  std::vector<std::string> keys;
  std::vector<std::string> section_keys;
  for (const Setting& setting : settings) {
    keys.push_back(KeyOf(setting));
    if (setting.flag.value_name == kSectionValue) section_keys.push_back(keys.back());
  }
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  const bool sections = settings.front().flag.value_name == kSectionValue;
  return Invalid(
      "line {}: unknown key '{}'; did you mean '{}'?{}", entry.line, entry.key, Nearest(entry.key, views),
      sections ? fmt::format(" Settings go, indented, under '{}:'", Join(section_keys, ":' or '")) : "");
}

Status ApplyEntry(const Setting& setting, const YamlNode& entry) {
  if (setting.flag.value_name == kSectionValue || setting.flag.value_name == kBlockValue)
    return setting.set(entry);
  if (entry.kind == Kind::kNull) return Invalid("it has no value; give it one, or remove the line");
  if (setting.flag.repeatable && entry.kind != Kind::kList) {
    return setting.set({.kind = Kind::kList, .line = entry.line, .children = {entry}});
  }
  if (!setting.flag.repeatable && entry.kind != Kind::kScalar) {
    return Invalid("it takes one value; put that in quotes if it starts with [ or {{");
  }
  return setting.set(entry);
}

std::string Located(const YamlNode& entry, std::string_view message) {
  if (message.starts_with("line ")) return std::string(message);  // From a map within.
  return fmt::format("line {}: {}{}{}", entry.line, entry.key, entry.key.empty() ? "" : ": ", message);
}

// With those that YAML's "<<" brings in from other maps. Of several with one key, the map's own wins, and
// then the first.
std::vector<const YamlNode*> EntriesOf(const YamlNode& map) {
  std::vector<const YamlNode*> entries;
  std::vector<const YamlNode*> sources;
  for (const YamlNode& entry : map.children) {
    if (entry.key == "<<" && entry.kind == Kind::kList) {
      for (const YamlNode& source : entry.children) sources.push_back(&source);
    } else {
      (entry.key == "<<" && entry.kind == Kind::kMap ? sources : entries).push_back(&entry);
    }
  }
  for (const YamlNode* source : sources) {
    for (const YamlNode* entry : EntriesOf(*source)) {
      if (std::ranges::find(entries, entry->key, &YamlNode::key) == entries.end()) entries.push_back(entry);
    }
  }
  return entries;
}

Status ApplyKey(std::span<const Setting> settings, const YamlNode& entry) {
  const auto setting = std::ranges::find(settings, entry.key, KeyOf);
  if (setting == settings.end()) return UnknownKey(settings, entry);
  const Status applied = ApplyEntry(*setting, entry);
  if (!applied) return Invalid("{}", Located(entry, applied.error().message));
  return {};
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
  // The system would take a path only up to there.
  if (text.contains('\0')) return Invalid("it cannot hold a NUL character");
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
  for (const YamlNode& entry : map.children) RETURN_IF_ERROR(ApplyKey(settings, entry));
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

void Problems::Add(const YamlNode& entry, std::string_view message) {
  messages_.push_back(Located(entry, message));
}

Status Problems::status() const {
  if (messages_.empty()) return {};
  return Invalid("{}", Join(messages_, ". Also "));
}

Status ApplyEveryKey(std::span<const Setting> settings, const YamlNode& map) {
  if (map.kind != Kind::kMap) return ApplyKeys(settings, map);
  Problems problems;
  for (const YamlNode* merged : EntriesOf(map)) {
    const YamlNode& entry = *merged;
    if (const Status applied = ApplyKey(settings, entry); !applied)
      problems.Add(entry, applied.error().message);
  }
  return problems.status();
}

Setting Block(std::string name, std::function<Status(const YamlNode&)> set) {
  return {{std::move(name), std::string(kBlockValue)}, std::move(set)};
}

Setting Unsupported(std::string name, std::string instead) {
  return Block(std::move(name), [instead = std::move(instead)](const YamlNode& entry) -> Status {
    if (entry.kind == Kind::kNull) return {};  // As in Prometheus, it is then not set.
    return Invalid("this is not supported; {}", instead);
  });
}

Setting OnlyAs(std::string name, std::string value, std::string instead) {
  return Block(std::move(name),
               [value = std::move(value), instead = std::move(instead)](const YamlNode& entry) -> Status {
                 if (ToLower(entry.text) == ToLower(value)) return {};
                 return Invalid("only '{}' is supported; {}", value, instead);
               });
}

Setting Ignored(std::string name, std::string reason) {
  return Block(std::move(name), [reason = std::move(reason)](const YamlNode& entry) -> Status {
    LogWarning("line {} of the config: {} is ignored: {}", entry.line, entry.key, reason);
    return {};
  });
}

}  // namespace fleetlens
