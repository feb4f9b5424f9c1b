// Storage and fabric across the cluster as they are now, and FSx over time.
#include <algorithm>

#include "analysis/charts/charts.h"
#include "analysis/latest.h"
#include "server/api/cluster_now.h"
#include "server/api/handlers.h"
#include "server/api/json.h"

namespace fleetlens {
namespace {

using enum Signal;

constexpr size_t kMostLocalFilesystems = 100;
constexpr int kFsxChartPoints = 300;

struct Filesystem {
  LatestMount mount;
  std::string node;  // Empty if it is shared.
  int node_count = 0;
};

Result<Json> RatesJson(std::span<const PresentNode> nodes, const std::vector<Signal>& signals,
                       const Call& call) {
  Json items = Json::array();
  for (const PresentNode& node : nodes) {
    ASSIGN_OR_RETURN(const LatestReadings latest,
                     ReadLatest(node.record.hosts, signals, call.services.series, call.now));
    if (!latest.time) continue;
    Json json = {{"name", node.record.name}, {"jobs", TenantsJson(node)}};
    for (const Signal signal : signals) json[LineName(signal)] = ToJson(ValueOf(latest.node, signal));
    items.push_back(std::move(json));
  }
  return items;
}

// One that makes inodes as it needs them reports none.
std::optional<double> UsedShare(const LatestMount& mount, Signal free_signal, Signal total_signal) {
  const auto free = ValueOf(mount.values, free_signal);
  const double total = ValueOf(mount.values, total_signal).value_or(0);
  return free && total > 0 ? std::optional(1 - *free / total) : std::nullopt;
}

std::optional<double> Fullness(const LatestMount& mount) {
  return std::max(UsedShare(mount, kFilesystemAvailable, kFilesystemSize),
                  UsedShare(mount, kFilesystemFilesFree, kFilesystemFiles));
}

// The fullest first. A shared one is as the node that finds it fullest sees it.
Result<std::vector<Filesystem>> ReadFilesystemsOf(std::span<const PresentNode> nodes, const Call& call) {
  std::map<std::pair<std::string, std::string>, Filesystem> by_place;
  for (const PresentNode& node : nodes) {
    ASSIGN_OR_RETURN(const auto mounts, ReadLatestMounts(node.record.hosts, call.services.series, call.now));
    for (const LatestMount& mount : mounts) {
      const std::string owner = mount.shared ? "" : node.record.name;
      Filesystem& known = by_place.try_emplace({owner, mount.point}, mount, owner).first->second;
      if (Fullness(mount) > Fullness(known.mount)) known.mount = mount;
      ++known.node_count;
    }
  }
  std::vector<Filesystem> all;
  all.reserve(by_place.size());
  for (auto& [place, filesystem] : by_place) all.push_back(std::move(filesystem));
  std::ranges::stable_sort(all, std::greater(), [](const Filesystem& one) { return Fullness(one.mount); });
  return all;
}

Json FilesystemJson(const Filesystem& filesystem) {
  const LatestMount& mount = filesystem.mount;
  return {{"mount_point", mount.point},
          {"type", ToJson(mount.type)},
          {"shared", mount.shared},
          {"node", ToJson(filesystem.node)},
          {"node_count", filesystem.node_count},
          {"size_bytes", ToJson(ValueOf(mount.values, kFilesystemSize))},
          {"available_bytes", ToJson(ValueOf(mount.values, kFilesystemAvailable))},
          {"used", ToJson(UsedShare(mount, kFilesystemAvailable, kFilesystemSize))},
          {"inodes_used", ToJson(UsedShare(mount, kFilesystemFilesFree, kFilesystemFiles))}};
}

Result<ChartGrid> FsxGrid(const Call& call) {
  ASSIGN_OR_RETURN(const auto from, call.parameters.Moment("from", call.now));
  ASSIGN_OR_RETURN(const auto to, call.parameters.Moment("to", call.now));
  const TimeSpan range{from.value_or(to.value_or(call.now) - 24h), to.value_or(call.now)};
  if (range.length() == 0s) return Invalid("from: it must be before 'to'");
  return GridFor(range, kFsxChartPoints, aws::kFsxPeriod);
}

Json FsxJson(const FsxWatcher& fsx, const FsxNow& current, const ChartGrid& grid) {
  Json json = {
      {"file_system_id", current.id}, {"time", ToJson(current.time)}, {"error", ToJson(current.error)}};
  Json lines;
  for (const FsxFigure& figure : kFsxFigures) {
    const std::string name(figure.name);
    json[name] = ToJson(current.figures.*figure.member);
    lines[name] =
        ToArray(fsx.History(current.id, figure, grid), [](const auto& mean) { return ToJson(mean); });
  }
  json["history"] = {{"from", ToJson(grid.from)},
                     {"to", ToJson(grid.span().to)},
                     {"step_seconds", ToJson(grid.step)},
                     {"steps", grid.size},
                     {"lines", std::move(lines)}};
  return json;
}

}  // namespace

Result<HttpResponse> GetStorage(const Call& call) {
  ASSIGN_OR_RETURN(const ChartGrid grid, FsxGrid(call));
  const FsxWatcher& fsx = call.services.cloud.fsx();
  ASSIGN_OR_RETURN(const std::vector<PresentNode> nodes, LoadPresentNodes(call));
  ASSIGN_OR_RETURN(const std::vector<Filesystem> filesystems, ReadFilesystemsOf(nodes, call));
  Json listed = Json::array();
  size_t local = 0;
  for (const Filesystem& one : filesystems) {
    if (one.mount.shared || ++local <= kMostLocalFilesystems) listed.push_back(FilesystemJson(one));
  }
  const size_t omitted = filesystems.size() - listed.size();
  ASSIGN_OR_RETURN(
      Json rates,
      RatesJson(nodes, {kDiskReadBytes, kDiskWrittenBytes, kLustreReadBytes, kLustreWrittenBytes}, call));
  return JsonReply(
      {{"time", ToJson(call.now)},
       {"filesystems", std::move(listed)},
       {"filesystems_omitted", omitted},
       {"fsx", ToArray(fsx.Current(call.now), [&](const FsxNow& one) { return FsxJson(fsx, one, grid); })},
       {"nodes", std::move(rates)}});
}

Result<HttpResponse> GetFabric(const Call& call) {
  ASSIGN_OR_RETURN(const std::vector<PresentNode> nodes, LoadPresentNodes(call));
  const std::vector signals = {kFabricReceivedBytes, kFabricSentBytes, kFabricErrors, kNetworkReceivedBytes,
                               kNetworkSentBytes};
  ASSIGN_OR_RETURN(Json rates, RatesJson(nodes, signals, call));
  return JsonReply({{"time", ToJson(call.now)}, {"nodes", std::move(rates)}});
}

}  // namespace fleetlens
