#include <algorithm>

#include "base/text.h"
#include "cli/config/sections.h"

namespace fleetlens {
namespace {

Result<int> ParseCount(std::string_view text) {
  const int count = ParseNumber<int>(Trim(text)).value_or(0);
  if (count < 1) return Invalid("'{}' is not a whole number from 1 on", text);
  return count;
}

Result<Duration> ParseWait(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration wait, ParseDuration(text));
  if (wait < 1s || wait > 24h * 30) return Invalid("it must be from 1s to 30d");
  return wait;
}

// Without its full stop, as the table has them.
Result<std::string> ParseSentence(std::string_view text) {
  text = Trim(text);
  if (text.ends_with('.')) text.remove_suffix(1);
  return ParseText(text);
}

Setting WaitSetting(std::string name, Duration& wait) {
  return ScalarSetting({std::move(name), "DURATION"}, wait, ParseWait);
}

Setting RatioSetting(std::string name, double& ratio) {
  return ScalarSetting({std::move(name), "RATIO"}, ratio, ParseRatio);
}

// "63: fatal", or "63: {class: fatal, text: ..., action: ...}". What is left out stays as built in.
Status AddXid(const YamlNode& entry, NodeRules& rules) {
  const auto code = ParseCount(entry.key);
  if (!code)
    return Invalid("line {}: '{}' is not an Xid; write one like '63: warning'", entry.line, entry.key);
  XidMeaning& meaning = rules.xids[*code] = FindXid(*code).value_or(UnlistedXid(XidClass::kWarning));
  if (entry.kind == YamlNode::Kind::kMap) {
    const std::vector<Setting> keys = {ScalarSetting({"class", "CLASS"}, meaning.kind, ParseXidClass),
                                       ScalarSetting({"text", "TEXT"}, meaning.text, ParseSentence),
                                       ScalarSetting({"action", "TEXT"}, meaning.action, ParseSentence)};
    return ApplyKeys(keys, entry);
  }
  const auto kind = ParseXidClass(entry.text);
  if (!kind) return Invalid("line {}: {}", entry.line, kind.error().message);
  meaning.kind = *kind;
  return {};
}

// A section whose keys are the codes.
Setting XidSection(NodeRules& rules) {
  Setting section = Section("xids", {});
  section.set = [&rules](const YamlNode& map) -> Status {
    if (map.kind != YamlNode::Kind::kMap && map.kind != YamlNode::Kind::kNull)
      return Invalid("expected lines like '63: warning'");
    for (const YamlNode& entry : map.children) RETURN_IF_ERROR(AddXid(entry, rules));
    return {};
  };
  return section;
}

// `used` alone may be below the default of `until`, which then gives way.
Setting FilesystemSection(NodeRules& rules) {
  Setting section = Section("filesystem-full",
                            {RatioSetting("used", rules.full_at), RatioSetting("until", rules.full_until)});
  section.set = [&rules, apply = std::move(section.set)](const YamlNode& map) -> Status {
    RETURN_IF_ERROR(apply(map));
    const auto until = std::ranges::find(map.children, "until", &YamlNode::key);
    if (until == map.children.end() || rules.full_until <= rules.full_at) return {};
    return Invalid(
        "line {}: until: it is where a full file system stops being so, and must be at most used, {:g}%",
        until->line, rules.full_at * 100);
  };
  return section;
}

}  // namespace

std::vector<Setting> NodeRuleSettings(NodeRules& rules) {
  return {
      Section(
          "hardware-fault",
          {WaitSetting("hold", rules.fault_hold), WaitSetting("burst", rules.fault_burst),
           ScalarSetting({"fabric-errors", "N"}, rules.fabric_errors, ParseCount),
           ScalarSetting({"unlisted-xids", "CLASS"}, rules.unlisted_xids, ParseXidClass), XidSection(rules)}),
      Section("node-silent",
              {WaitSetting("for", rules.silent_for), WaitSetting("forget-after", rules.forget_after)}),
      Section("scheduler-unreachable", {WaitSetting("for", rules.unreachable_for)}),
      Section("series-unreachable", {WaitSetting("for", rules.series_unreachable_for)}),
      Section("output-failing", {WaitSetting("for", rules.output_failing_for)}),
      Section("wrong-clock",
              {WaitSetting("by", rules.wrong_clock_by), WaitSetting("for", rules.wrong_clock_for)}),
      FilesystemSection(rules),
      Section("stray-process", {RatioSetting("utilization", rules.stray_utilization),
                                WaitSetting("for", rules.stray_for), WaitSetting("epilog", rules.epilog)})};
}

}  // namespace fleetlens
