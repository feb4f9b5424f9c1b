#include "collect/neuron/selection.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>

#include "base/text.h"
#include "base/yaml.h"

namespace fleetlens::neuron {
namespace {

// With rarer reports, the use of a core would be put down to the job that came next.
constexpr Duration kLongestMonitorPeriod = 15s;

enum class Scope : uint8_t { kRuntime, kSystem };

struct GroupName {
  std::string_view name;
  std::string_view old_name;  // Before Neuron 2.5.
  Group group;
  Scope scope;
};

constexpr auto kGroups = std::to_array<GroupName>({
    {"neuroncore_counters", "", Group::kCoreCounters, Scope::kRuntime},
    {"memory_used", "", Group::kMemoryUsed, Scope::kRuntime},
    {"neuron_runtime_vcpu_usage", "", Group::kRuntimeVcpus, Scope::kRuntime},
    {"execution_stats", "inference_stats", Group::kExecutions, Scope::kRuntime},
    {"vcpu_usage", "", Group::kVcpus, Scope::kSystem},
    {"memory_info", "", Group::kMemoryInfo, Scope::kSystem},
    {"neuron_hw_counters", "hw_counters", Group::kEcc, Scope::kSystem},
});

const YamlNode* Find(const YamlNode& object, std::string_view key) {
  const auto found = std::ranges::find(object.children, key, &YamlNode::key);
  return found == object.children.end() || found->kind == YamlNode::Kind::kNull ? nullptr : &*found;
}

Status CheckObject(const YamlNode& node, const std::vector<std::string_view>& keys,
                   std::string_view example) {
  if (node.kind != YamlNode::Kind::kMap)
    return Invalid("line {}: write an object like {}", std::max(node.line, 1), example);
  for (const YamlNode& member : node.children) {
    if (std::ranges::count(keys, member.key) == 0) {
      return Invalid("line {}: there is no key '{}' here; did you mean '{}'?", member.line, member.key,
                     Nearest(member.key, keys));
    }
  }
  return {};
}

Result<std::span<const YamlNode>> ListAt(const YamlNode& object, std::string_view key) {
  const YamlNode* list = Find(object, key);
  if (!list) return {};
  if (list->kind != YamlNode::Kind::kList)
    return Invalid("line {}: '{}' is a list; put it in [ ]", list->line, key);
  return list->children;
}

Result<Duration> PeriodOf(const YamlNode& object, Duration outer) {
  const YamlNode* node = Find(object, "period");
  if (!node) return outer;
  const auto period = ParseDuration(node->text);
  if (period && *period > 0s) return period;
  return Invalid(R"(line {}: '{}' is no period; write one like "5s")", node->line, node->text);
}

Result<GroupName> GroupOf(const YamlNode& metric, Scope scope) {
  const YamlNode* type = Find(metric, "type");
  if (!type || type->text.empty())
    return Invalid(R"(line {}: add a type, like "type": "memory_used")", metric.line);
  std::vector<std::string_view> names;
  for (const GroupName& known : kGroups) {
    if (known.scope == scope) names.push_back(known.name);
    // The hardware's counters used to be listed with a runtime.
    if (type->text == known.old_name && known.group == Group::kEcc) return known;
    if (type->text != known.name && type->text != known.old_name) continue;
    if (known.scope == scope) return known;
    return Invalid(
        "line {}: move '{}' to {}", type->line, type->text,
        scope == Scope::kRuntime ? "system_metrics" : "the metrics of an entry of neuron_runtimes");
  }
  return Invalid("line {}: there is no metric group '{}'; did you mean '{}'?", type->line, type->text,
                 Nearest(type->text, names));
}

Result<Selection::Rule> RuleOf(const YamlNode& runtime) {
  const YamlNode* filter = Find(runtime, "tag_filter");
  if (filter && filter->kind != YamlNode::Kind::kScalar) {
    return Invalid(R"(line {}: tag_filter is one regular expression, like "a|b")", filter->line);
  }
  const auto pattern = std::make_shared<const RE2>(filter ? filter->text : "", RE2::Quiet);
  if (filter && !pattern->ok()) {
    return Invalid(R"(line {}: tag_filter '{}' is no regular expression ({}); ".*" takes every runtime)",
                   filter->line, filter->text, pattern->error());
  }
  return Selection::Rule{
      [pattern](std::string_view tag) { return RE2::PartialMatch({tag.data(), tag.size()}, *pattern); }};
}

// Adds a runtime's groups to the last rule, and the others to the system's.
Status AddMetrics(std::span<const YamlNode> metrics, Scope scope, Duration outer, Selection& selection) {
  for (const YamlNode& metric : metrics) {
    RETURN_IF_ERROR(CheckObject(metric, {"type", "period"}, R"({"type": "memory_used"})"));
    ASSIGN_OR_RETURN(const GroupName known, GroupOf(metric, scope));
    ASSIGN_OR_RETURN(const Duration period, PeriodOf(metric, outer));
    (known.scope == Scope::kSystem ? selection.system : selection.runtimes.back().groups).insert(known.group);
    selection.period = std::min(selection.period, period);
  }
  return {};
}

std::string FormatGroups(const Groups& groups) {
  std::vector<std::string> entries;
  for (const GroupName& known : kGroups) {
    if (groups.contains(known.group)) entries.push_back(fmt::format(R"({{"type": "{}"}})", known.name));
  }
  return Join(entries, ", ");
}

}  // namespace

Selection Selection::Everything() {
  Selection all{.runtimes = {{[](std::string_view) { return true; }}}};
  for (const GroupName& known : kGroups) {
    (known.scope == Scope::kSystem ? all.system : all.runtimes.back().groups).insert(known.group);
  }
  return all;
}

Groups Selection::GroupsOf(std::string_view tag) const {
  Groups groups;
  for (const Rule& rule : runtimes) {
    if (rule.matches(tag)) groups.insert(rule.groups.begin(), rule.groups.end());
  }
  return groups;
}

Result<Selection> ParseSelection(std::string_view text) {
  // JSON with these comments is YAML, whose reader knows line numbers. Only tabs mean more to it.
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  const auto root = ParseYaml(spaced);
  if (!root)
    return Invalid("{}; check the commas, quotes and brackets up to there, and start comments with #",
                   root.error().message);
  RETURN_IF_ERROR(CheckObject(*root, {"period", "neuron_runtimes", "system_metrics"},
                              R"({"period": "5s", "neuron_runtimes": [...]})"));
  ASSIGN_OR_RETURN(const Duration period, PeriodOf(*root, Selection().period));

  Selection selection{.period = Duration::max()};
  ASSIGN_OR_RETURN(const auto runtimes, ListAt(*root, "neuron_runtimes"));
  for (const YamlNode& runtime : runtimes) {
    RETURN_IF_ERROR(CheckObject(runtime, {"tag_filter", "metrics", "period", "address"},
                                R"({"tag_filter": ".*", "metrics": [...]})"));
    ASSIGN_OR_RETURN(selection.runtimes.emplace_back(), RuleOf(runtime));
    ASSIGN_OR_RETURN(const Duration runtime_period, PeriodOf(runtime, period));
    ASSIGN_OR_RETURN(const auto metrics, ListAt(runtime, "metrics"));
    RETURN_IF_ERROR(AddMetrics(metrics, Scope::kRuntime, runtime_period, selection));
  }
  ASSIGN_OR_RETURN(const auto system, ListAt(*root, "system_metrics"));
  RETURN_IF_ERROR(AddMetrics(system, Scope::kSystem, period, selection));
  if (selection.period == Duration::max()) selection.period = period;
  return selection;
}

std::string MonitorConfig(const Selection& selection) {
  Groups groups = {Group::kCoreCounters, Group::kMemoryUsed};
  for (const Selection::Rule& rule : selection.runtimes)
    groups.insert(rule.groups.begin(), rule.groups.end());
  return fmt::format(
      R"({{"period": "{}s", "neuron_runtimes": [{{"tag_filter": ".*", "metrics": [{}]}}], "system_metrics": [{}]}})",
      Seconds(std::min(selection.period, kLongestMonitorPeriod)), FormatGroups(groups),
      FormatGroups(selection.system));
}

}  // namespace fleetlens::neuron
