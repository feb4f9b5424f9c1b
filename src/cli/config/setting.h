// A setting is one flag and one key of the config file.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/yaml.h"
#include "cli/command_line.h"

namespace fleetlens {

struct Setting {
  Flag flag;  // The key is its name with underscores for dashes. Without help, it is a key alone.

  // Takes the value: a scalar, or for a repeatable setting a list, which replaces any earlier one.
  // A flag's value has no line.
  std::function<Status(const YamlNode&)> set;
};

// A setting of one value. `parse` turns text into a Result of it.
template <typename T, typename Parse>
Setting ScalarSetting(Flag flag, T& target, Parse parse) {
  return {std::move(flag), [&target, parse](const YamlNode& node) -> Status {
            ASSIGN_OR_RETURN(target, parse(node.text));
            return {};
          }};
}

// A repeatable setting of values that `parse` takes one by one.
template <typename T, typename Parse>
Setting ListSetting(Flag flag, std::vector<T>& targets, Parse parse) {
  flag.repeatable = true;
  return {flag, [&targets, parse, example = flag.value_name](const YamlNode& list) -> Status {
            targets.clear();
            for (const YamlNode& item : list.children) {
              if (item.kind != YamlNode::Kind::kScalar)
                return Invalid("write each as one text like {}, in quotes", example);
              ASSIGN_OR_RETURN(T target, parse(item.text));
              targets.push_back(std::move(target));
            }
            return {};
          }};
}

// A repeatable setting whose values may also be several between commas.
Setting NamesSetting(Flag flag, std::vector<std::string>& names);

Result<std::string> ParseText(std::string_view text);
Result<bool> ParseSwitch(std::string_view text);

// Applies those of `settings` that were given as flags.
Status ApplyFlags(std::span<const Setting> settings, const Arguments& arguments);

// Applies the entries of a map. A key that no setting has is an error, with the nearest that one has.
Status ApplyKeys(std::span<const Setting> settings, const YamlNode& map);

// Reads a config file and applies it. Errors name the file and the line.
Status ApplyFile(std::span<const Setting> settings, const std::string& path);

// A setting whose value is a map of others.
Setting Section(std::string name, std::vector<Setting> settings);

// The rest is for text that is pasted from another program's config, where several things may be wrong at
// once.

// Gathers errors, to give them as one.
class Problems {
 public:
  // Unless the message starts with a line of its own, it gets the entry's line and key.
  void Add(const YamlNode& entry, std::string_view message);
  Status status() const;

 private:
  std::vector<std::string> messages_;
};

// Like ApplyKeys, but it goes on after an error, and names them all. It also follows merge keys.
Status ApplyEveryKey(std::span<const Setting> settings, const YamlNode& map);

// A key whose value `set` gets as it is, whatever its kind.
Setting Block(std::string name, std::function<Status(const YamlNode&)> set);

// A key that is an error, since to ignore it would change what happens.
Setting Unsupported(std::string name, std::string instead);

// A key that is an error unless it has this value.
Setting OnlyAs(std::string name, std::string value, std::string instead);

// A key that is harmless, and only logged.
Setting Ignored(std::string name, std::string reason);

}  // namespace fleetlens
