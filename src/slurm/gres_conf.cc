#include "slurm/gres_conf.h"

#include <algorithm>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "slurm/conf.h"
#include "slurm/conf_file.h"

namespace fleetlens::slurm {
namespace {

using Rule = GpuOrder::Rule;

// What the lines about one node add up to.
struct Findings {
  std::string detection_for_all;
  std::string detection_for_node;
  std::vector<int> minors;
};

Result<bool> IsAbout(const ConfLine& line, std::string_view node) {
  if (line["nodename"].empty()) return true;
  ASSIGN_OR_RETURN(const auto nodes, ExpandHostlist(line["nodename"]));
  return std::ranges::find(nodes, node) != nodes.end();
}

Status AddFiles(std::string_view files, std::vector<int>& minors) {
  ASSIGN_OR_RETURN(const auto paths, ExpandHostlist(files));
  for (const std::string_view path : paths) {
    const auto minor = ParseNumber<int>(path.substr(path.find_last_not_of("0123456789") + 1));
    if (!minor) return Invalid("cannot tell which GPU '{}' is, as its name does not end in a number", path);
    minors.push_back(*minor);
  }
  return {};
}

Status AddLine(const ConfLine& line, std::string_view node, Findings& findings) {
  ASSIGN_OR_RETURN(const bool relevant, IsAbout(line, node));
  if (!relevant) return {};
  if (const std::string_view detection = line["autodetect"]; !detection.empty()) {
    const bool for_all = line["nodename"].empty() && line["name"].empty();
    (for_all ? findings.detection_for_all : findings.detection_for_node) = ToLower(detection);
  }
  if (ToLower(line["name"]) != "gpu") return {};
  if (!line["multiplefiles"].empty()) {
    return Fail(ErrorCode::kFailed, "with MultipleFiles, Slurm's indices count MIG slices and not GPUs");
  }
  return AddFiles(line["file"].empty() ? line["files"] : line["file"], findings.minors);
}

Rule RuleOf(std::string_view detection) {
  if (detection.empty() || detection == "off") return Rule::kAsListed;
  return detection == "nvml" ? Rule::kByPci : Rule::kByMinor;
}

// The minor numbers in the order of Slurm's indices.
std::vector<int> Arrange(const GpuOrder& order, std::span<const int> minors_in_pci_order) {
  if (order.rule == Rule::kAsListed) return order.minors;
  std::vector<int> arranged;
  for (const int minor : minors_in_pci_order) {
    if (order.minors.empty() || std::ranges::count(order.minors, minor) > 0) arranged.push_back(minor);
  }
  if (order.rule == Rule::kByMinor) std::ranges::sort(arranged);
  return arranged;
}

}  // namespace

Result<GpuOrder> ReadGpuOrder(const std::string& slurm_conf_path, std::string_view node) {
  // The name matters only to an Include with %c, which says so if it is missing.
  const std::string cluster = ReadConf(slurm_conf_path).value_or(ClusterSettings{}).name;
  const std::string path = JoinPath(ParentPath(slurm_conf_path), "gres.conf");
  ASSIGN_OR_RETURN(const std::vector<ConfLine> lines, ReadConfLines(path, cluster));

  Findings findings;
  for (const ConfLine& line : lines) {
    if (const Status added = AddLine(line, node, findings); !added) return Wrap(line.place, added.error());
  }
  const Rule rule =
      RuleOf(findings.detection_for_node.empty() ? findings.detection_for_all : findings.detection_for_node);
  if (rule == Rule::kAsListed && findings.minors.empty()) {
    return Fail(ErrorCode::kNotFound, "{} names no GPU files for node {}", path, node);
  }
  return GpuOrder{.rule = rule, .minors = std::move(findings.minors)};
}

std::vector<std::optional<int>> SlurmIndices(const GpuOrder& order,
                                             std::span<const int> minors_in_pci_order) {
  const std::vector<int> arranged = Arrange(order, minors_in_pci_order);
  std::vector<std::optional<int>> indices;
  for (const int minor : minors_in_pci_order) {
    const auto found = std::ranges::find(arranged, minor);
    indices.emplace_back();
    if (found != arranged.end()) indices.back() = static_cast<int>(found - arranged.begin());
  }
  return indices;
}

}  // namespace fleetlens::slurm
