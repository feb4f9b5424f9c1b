#include "base/hostlist.h"
#include "base/text.h"
#include "cli/config/sections.h"

namespace fleetlens {
namespace {

// `earlier` counts those of other exemptions: YAML can repeat a large list many times in a few lines.
Setting HostsSetting(std::string name, std::vector<std::string>& hosts, size_t earlier) {
  return {{std::move(name), "NODES", "", true}, [&hosts, earlier](const YamlNode& list) -> Status {
            for (const YamlNode& item : list.children) {
              RETURN_IF_ERROR(ParseText(item.text));
              ASSIGN_OR_RETURN(const auto names, ExpandHostlist(item.text));
              if (earlier + hosts.size() + names.size() > kMostHosts)
                return Invalid("the exemptions name over {} nodes in all; name partitions instead",
                               kMostHosts);
              hosts.insert(hosts.end(), names.begin(), names.end());
            }
            return {};
          }};
}

Result<Exemption> ParseExemption(const YamlNode& node, size_t earlier_nodes) {
  Exemption exemption;
  const std::vector<Setting> keys = {ListSetting({"kinds", "KIND"}, exemption.kinds, ParseFindingKind),
                                     NamesSetting({"users", "NAMES"}, exemption.users),
                                     NamesSetting({"accounts", "NAMES"}, exemption.accounts),
                                     NamesSetting({"partitions", "NAMES"}, exemption.partitions),
                                     NamesSetting({"qos", "NAMES"}, exemption.qos),
                                     ListSetting({"job-names", "NAME"}, exemption.job_names, ParseText),
                                     HostsSetting("nodes", exemption.nodes, earlier_nodes)};
  RETURN_IF_ERROR(ApplyKeys(keys, node));
  const auto empty = [](const YamlNode& entry) {
    return entry.kind == YamlNode::Kind::kList && entry.children.empty();
  };
  if (node.children.empty() || std::ranges::any_of(node.children, empty)) {
    return Invalid(
        "line {}: an empty exemption or list would cover everything; name kinds, users, partitions or nodes",
        node.line);
  }
  return exemption;
}

Setting SeveritySection(std::map<FindingKind, Severity>& severities) {
  std::vector<Setting> keys;
  for (const FindingKind kind : AllFindingKinds()) {
    keys.push_back(
        {{std::string(NameOf(kind)), "SEVERITY"}, [&severities, kind](const YamlNode& node) -> Status {
           ASSIGN_OR_RETURN(severities[kind], ParseSeverity(node.text));
           return {};
         }});
  }
  return Section("severity", std::move(keys));
}

}  // namespace

std::vector<Setting> PolicySettings(FindingPolicy& policy) {
  const Setting exempt{{"exempt", "EXEMPTION", "", true}, [&policy](const YamlNode& list) -> Status {
                         size_t nodes = 0;
                         for (const YamlNode& item : list.children) {
                           ASSIGN_OR_RETURN(policy.exemptions.emplace_back(), ParseExemption(item, nodes));
                           nodes += policy.exemptions.back().nodes.size();
                         }
                         return {};
                       }};
  return {exempt, SeveritySection(policy.severities)};
}

Result<double> ParseRatio(std::string_view text) {
  std::string_view number = Trim(text);
  const bool percent = number.ends_with('%');
  if (percent) number = Trim(number.substr(0, number.size() - 1));
  const double ratio = ParseNumber<double>(number).value_or(-1) / (percent ? 100 : 1);
  if (ratio >= 0 && ratio <= 1) return ratio;
  return Invalid("'{}' is not a ratio from 0 to 1; write it like 0.25 or 25%", text);
}

}  // namespace fleetlens
