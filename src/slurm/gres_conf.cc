#include "slurm/gres_conf.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "slurm/conf.h"
#include "slurm/conf_file.h"

namespace fleetlens::slurm {
namespace {

using Rule = GpuOrder::Rule;

struct GpuFile {
  std::string type;  // In lower case.
  int minor = 0;
};

// What the lines about one node add up to.
struct Findings {
  std::string detection_for_all;
  std::string detection_for_node;
  std::vector<GpuFile> files;
};

Result<bool> IsAbout(const ConfLine& line, std::string_view node) {
  if (line["nodename"].empty()) return true;
  ASSIGN_OR_RETURN(const auto nodes, ExpandHostlist(line["nodename"]));
  return std::ranges::find(nodes, node) != nodes.end();
}

Status AddFiles(const ConfLine& line, std::vector<GpuFile>& files) {
  ASSIGN_OR_RETURN(const auto paths, ExpandHostlist(line["file"].empty() ? line["files"] : line["file"]));
  for (const std::string_view path : paths) {
    const auto minor = ParseNumber<int>(path.substr(path.find_last_not_of("0123456789") + 1));
    if (!minor) return Invalid("cannot tell which GPU '{}' is, as its name does not end in a number", path);
    files.push_back({ToLower(line["type"]), *minor});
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
  return AddFiles(line, findings.files);
}

// The node's Gres= in slurm.conf, like "gpu:a100:2,gpu:t4:2", in lower case.
Result<std::string> ConfiguredGres(const std::string& slurm_conf_path, std::string_view node) {
  ASSIGN_OR_RETURN(const std::vector<ConfLine> lines, ReadConfLines(slurm_conf_path));
  std::string_view by_default;
  for (const ConfLine& line : lines) {
    if (line["nodename"].empty()) continue;
    const std::string_view gres = line["gres"].empty() ? by_default : line["gres"];
    if (ToLower(line["nodename"]) == "default") by_default = gres;
    ASSIGN_OR_RETURN(const bool relevant, IsAbout(line, node));
    if (relevant) return ToLower(gres);
  }
  return Invalid("{} has no node {}", slurm_conf_path, node);
}

// Slurm goes through the types that slurm.conf gives the node, and takes the files of each in turn.
Status GroupByType(std::vector<GpuFile>& files, const std::string& slurm_conf_path, std::string_view node) {
  const auto is_like_first = [&](const GpuFile& file) { return file.type == files.front().type; };
  if (std::ranges::all_of(files, is_like_first)) return {};
  const Result<std::string> gres = ConfiguredGres(slurm_conf_path, node);
  if (!gres) return Fail(ErrorCode::kFailed, "cannot order the types of GPUs: {}", gres.error().message);
  std::multimap<size_t, GpuFile> by_place;
  for (const GpuFile& file : files) by_place.emplace(gres->find("gpu:" + file.type + ":"), file);
  files.clear();
  for (const auto& [place, file] : by_place) files.push_back(file);
  return {};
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
  if (rule == Rule::kAsListed) {
    if (findings.files.empty()) return Fail(ErrorCode::kNotFound, "{} names no GPUs of node {}", path, node);
    RETURN_IF_ERROR(GroupByType(findings.files, slurm_conf_path, node));
  }
  GpuOrder order{.rule = rule};
  for (const GpuFile& file : findings.files) order.minors.push_back(file.minor);
  return order;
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
