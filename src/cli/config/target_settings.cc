#include "cli/config/target_settings.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/config/access_settings.h"
#include "cli/config/remote_settings.h"
#include "prom/exposition_parser.h"
#include "prom/pushers.h"

namespace fleetlens {
namespace {

constexpr int64_t kMostShards = 8;

// One item may stand for a list of one.
std::span<const YamlNode> ItemsOf(const YamlNode& list) {
  if (list.kind == YamlNode::Kind::kList || list.kind == YamlNode::Kind::kNull) return list.children;
  return {&list, 1};
}

Result<int64_t> ParsePositive(std::string_view text) {
  const auto count = ParseNumber<int64_t>(Trim(text));
  if (!count || *count < 1) return Invalid("'{}' is not a whole number above 0", text);
  return *count;
}

Result<int> ParseShards(std::string_view text) {
  ASSIGN_OR_RETURN(const int64_t most, ParsePositive(text));
  return static_cast<int>(std::min(most, kMostShards));
}

Result<Duration> ParseDurationOrZero(std::string_view text) {
  return text == "0" ? Duration() : ParseDuration(text);
}

Result<Duration> ParseWait(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration wait, ParseDurationOrZero(text));
  if (wait < 1ms) return Invalid("it must be 1ms or more");
  return wait;
}

Result<std::optional<Duration>> ParseAgeLimit(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration limit, ParseDurationOrZero(text));
  return limit == 0ms ? std::nullopt : std::optional(limit);
}

// Unlike other values, these may be empty.
Setting AnyText(std::string key, std::string& target) {
  return Block(std::move(key), [&target](const YamlNode& entry) -> Status {
    if (entry.kind == YamlNode::Kind::kList || entry.kind == YamlNode::Kind::kMap)
      return Invalid("it takes one value; put that in quotes if it starts with [ or {{");
    target = entry.text;
    return {};
  });
}

Result<std::string> ParseSourceLabel(std::string_view text) {
  if (text.contains(',')) return Invalid("'{0}' is one name; write several as [{0}]", text);
  return ParseText(text);
}

Result<RelabelRule> ParseRelabelRule(const YamlNode& item) {
  RelabelConfig config;
  std::string action = "replace";
  std::string unused;  // Prometheus prints these in every rule, and keep and drop do not look at them.
  const std::vector<Setting> keys = {
      ListSetting({"source-labels", "job"}, config.source_labels, ParseSourceLabel),
      AnyText("separator", config.separator),
      AnyText("regex", config.regex),
      ScalarSetting({"action"}, action, ParseText),
      AnyText("replacement", unused),
      AnyText("target-label", unused),
      AnyText("modulus", unused)};
  RETURN_IF_ERROR(ApplyEveryKey(keys, item));
  const auto line_of = [&](std::string_view key) {
    const auto entry = std::ranges::find(item.children, key, &YamlNode::key);
    return entry == item.children.end() ? item.line : entry->line;
  };
  action = ToLower(action);
  if (action != "keep" && action != "drop") {
    return Invalid("line {}: the action '{}' is not supported, only keep and drop{}", line_of("action"),
                   action, action == "replace" ? "; 'labels:' beside the url adds fixed labels" : "");
  }
  config.keep = action == "keep";
  Result<RelabelRule> rule = RelabelRule::Compile(std::move(config));
  if (!rule) return Invalid("line {}: regex: {}", line_of("regex"), rule.error().message);
  return rule;
}

template <typename T, typename Parse>
Status ParseEach(const YamlNode& list, std::vector<T>& parsed, Parse parse) {
  parsed.clear();
  Problems problems;
  for (const YamlNode& item : ItemsOf(list)) {
    if (Result<T> one = parse(item)) {
      parsed.push_back(*std::move(one));
    } else if (item.line == 0) {  // It is a flag's value.
      return std::unexpected(one.error());
    } else {
      problems.Add(item, one.error().message);
    }
  }
  return problems.status();
}

Status SetTargetLabels(NameValuePairs& labels, const YamlNode& map) {
  if (map.kind != YamlNode::Kind::kMap)
    return Invalid("write each on a line of its own, like 'team: vision'");
  Problems problems;
  for (const YamlNode& entry : map.children) {
    if (!IsLabelName(entry.key) || entry.key.starts_with("__")) {
      problems.Add(entry, "a label's name is of letters, digits and _, and starts with no digit and no __");
    } else if (entry.text.empty() || !IsValidUtf8(entry.text)) {
      problems.Add(entry, "give the label one value");
    } else {
      labels.emplace_back(entry.key, entry.text);
    }
  }
  return problems.status();
}

Status SetQueueConfig(PushTarget& target, const YamlNode& map) {
  const std::vector<Setting> keys = {
      ScalarSetting({"max-samples-per-send"}, target.shaping.most_samples, ParsePositive),
      ScalarSetting({"batch-send-deadline"}, target.batch_deadline, ParseDurationOrZero),
      ScalarSetting({"max-shards"}, target.shards, ParseShards),
      ScalarSetting({"min-backoff"}, target.min_backoff, ParseWait),
      ScalarSetting({"max-backoff"}, target.max_backoff, ParseWait),
      ScalarSetting({"retry-on-http-429"}, target.retry_on_429, ParseSwitch),
      ScalarSetting({"sample-age-limit"}, target.shaping.age_limit, ParseAgeLimit),
      Ignored("capacity", "the queue is on disk, and --queue-size bounds it"),
      Ignored("min-shards", "max_shards alone sets their number"),
      Ignored("max-retries", "a request is repeated for as long as the queue holds it")};
  RETURN_IF_ERROR(ApplyEveryKey(keys, map));
  // Either may have been left at its default.
  if (std::ranges::find(map.children, "max_backoff", &YamlNode::key) == map.children.end())
    target.max_backoff = std::max(target.max_backoff, target.min_backoff);
  target.min_backoff = std::min(target.min_backoff, target.max_backoff);
  return {};
}

std::vector<Setting> TargetSettings(PushTarget& target) {
  Shaping& shaping = target.shaping;
  std::vector<Setting> keys = {
      ScalarSetting({"name"}, target.name, ParseText),
      ScalarSetting({"remote-timeout"}, target.timeout, ParseWait),
      Block("queue-config", [&target](const YamlNode& map) { return SetQueueConfig(target, map); }),
      Block("write-relabel-configs",
            [&shaping](const YamlNode& list) { return ParseEach(list, shaping.rules, ParseRelabelRule); }),
      Block("labels", [&shaping](const YamlNode& map) { return SetTargetLabels(shaping.labels, map); }),
      ScalarSetting({"send-exemplars"}, shaping.exemplars, ParseSwitch),
      ScalarSetting({"send-native-histograms"}, shaping.histograms, ParseSwitch),
      TokenSetting("token-file", target.remote, target.remote.token_file),
      ScalarSetting({"ca-file"}, target.remote.ca_file, ParseCaFile),
      OnlyAs("protobuf-message", "prometheus.WriteRequest", "fleetlens speaks remote write 1.0"),
      Ignored("metadata-config", "the types and help texts of metrics are not sent"),
      Ignored("round-robin-dns", "a connection stays with one address")};
  std::ranges::move(RemoteSettings(target.remote), std::back_inserter(keys));
  return keys;
}

// A URL, or a map of keys.
Result<PushTarget> ParseTarget(const YamlNode& node) {
  PushTarget target;
  if (node.kind == YamlNode::Kind::kMap) {
    RETURN_IF_ERROR(ApplyEveryKey(TargetSettings(target), node));
    if (target.remote.url.empty()) return Invalid("line {}: this target has no url", node.line);
  } else {
    ASSIGN_OR_RETURN(target.remote.url, ParseRemoteUrl(node.text));
  }
  RETURN_IF_ERROR(CheckRemote(target.remote));
  ASSIGN_OR_RETURN(const Url url, ParseUrl(target.remote.url));
  if (!WorkspaceRegion(url.display).empty() && !url.path.ends_with("/api/v1/remote_write"))
    return Invalid("'{}' is not where a workspace takes samples, which ends in /api/v1/remote_write",
                   WithoutQuery(url.display));
  return target;
}

Result<PushTarget> ParsePushTarget(const YamlNode& node) {
  ASSIGN_OR_RETURN(PushTarget target, ParseTarget(node));
  ASSIGN_OR_RETURN(const Url url, ParseUrl(target.remote.url));
  if (url.path == "/")
    return Invalid("'{}' has no path; a fleetlens server's URL ends in /api/v1/write",
                   WithoutQuery(url.display));
  return target;
}

}  // namespace

Setting PushSetting(std::vector<PushTarget>& targets) {
  return {{"push", "URL", "Send samples to this remote write URL; may be repeated", true},
          [&targets](const YamlNode& list) { return ParseEach(list, targets, ParsePushTarget); }};
}

Setting RemoteWriteSetting(std::vector<PushTarget>& targets) {
  return Block("remote-write",
               [&targets](const YamlNode& list) { return ParseEach(list, targets, ParseTarget); });
}

Status CheckTargets(std::span<const PushTarget> targets) {
  std::set<std::string> keys;
  for (const PushTarget& target : targets) {
    ASSIGN_OR_RETURN(const Url url, ParseUrl(target.remote.url));
    const std::string_view shown = WithoutQuery(url.display);
    if (const Status fits = CheckRemote(target.remote); !fits) return Wrap(shown, fits.error());
    if (keys.insert(QueueKey(target)).second) continue;
    if (!target.name.empty()) return Invalid("two targets have the name '{}'; rename one", target.name);
    return Invalid("one URL is given twice, {}; remove one, or give each target a name", shown);
  }
  return {};
}

}  // namespace fleetlens
