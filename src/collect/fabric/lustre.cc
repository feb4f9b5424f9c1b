#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collect/cooldown.h"
#include "collect/fabric/fabric.h"
#include "collect/host/node_total.h"

namespace fleetlens {
namespace {

constexpr Duration kRescanPeriod = 1min;

struct Direction {
  std::string_view row;
  Metric bytes;
  Metric calls;
  Metric total;
};

constexpr auto kDirections = std::to_array<Direction>({
    {"read_bytes", Counter("lustre_read_bytes_total", "Bytes read."),
     Counter("lustre_read_samples_total", "Reads."),
     Counter("fleetlens_node_lustre_read_bytes_total", "Bytes read from Lustre since the agent started.")},
    {"write_bytes", Counter("lustre_write_bytes_total", "Bytes written."),
     Counter("lustre_write_samples_total", "Writes."),
     Counter("fleetlens_node_lustre_written_bytes_total",
             "Bytes written to Lustre since the agent started.")},
});
constexpr Metric kOperations = Counter("lustre_stats_total", "Calls of this operation.");

struct Row {
  std::string_view name;
  uint64_t count = 0;
  uint64_t sum = 0;
};

bool IsTraffic(std::string_view name) { return std::ranges::count(kDirections, name, &Direction::row) > 0; }

// "NAME COUNT samples [UNIT] MIN MAX SUM SUM_OF_SQUARES", where only rows of bytes are sure to have a sum.
std::optional<Row> ParseRow(std::string_view line) {
  const std::string_view name = TakeWord(line);
  const auto count = ParseNumber<uint64_t>(TakeWord(line));
  if (!count || TakeWord(line) != "samples" || !TakeWord(line).ends_with(']')) return std::nullopt;
  if (!IsTraffic(name)) return Row{name, *count};
  std::array<uint64_t, 3> columns;
  if (ParseColumns(line, columns).size() < columns.size()) return std::nullopt;
  return Row{name, *count, columns[2]};
}

class LustreCollector final : public Collector {
 public:
  LustreCollector(const Roots& roots, ReadBuffer& buffer)
      : folders_{JoinPath(roots.procfs, "fs/lustre/llite"),
                 JoinPath(roots.sysfs, "kernel/debug/lustre/llite")},
        public_folder_(JoinPath(roots.sysfs, "fs/lustre/llite")),
        buffer_(buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    if (rescan_.Renew(now, kRescanPeriod)) scanned_ = Scan();
    Status status = scanned_;
    for (auto& [target, mount] : mounts_) {
      Status added = AddMount(target, mount.file, out);
      if (added) continue;
      if (!PathExists(mount.path)) {
        rescan_ = {};  // It was unmounted, which is no fault.
      } else if (status) {
        status = std::move(added);
      }
    }
    for (size_t i = 0; i < kDirections.size(); ++i) {
      if (const auto total = totals_[i].EndReading()) out.Add(kDirections[i].total, *total);
    }
    return status;
  }

 private:
  struct Mount {
    std::string path;
    KernelFile file;
  };

  Status Scan() {
    mounts_.clear();
    for (const std::string& folder : folders_) {
      for (const std::string& target : ListFolder(folder).value_or(std::vector<std::string>())) {
        const std::string path = JoinPath(JoinPath(folder, target), "stats");
        if (PathExists(path)) mounts_.emplace(target, Mount{path, KernelFile(path, buffer_)});
      }
    }
    if (!mounts_.empty()) return {};
    // debugfs is closed to users on every machine, so that alone does not show that anything is missed.
    if (const auto mounted = ListFolder(public_folder_, Entries::kFolders); mounted && !mounted->empty()) {
      return Fail(
          ErrorCode::kDenied,
          "Lustre is mounted, but its counters in {} cannot be read; run as root, with debugfs mounted",
          folders_.back());
    }
    return Fail(ErrorCode::kNotFound, "no Lustre file system is mounted");
  }

  Status AddMount(std::string_view target, KernelFile& file, MetricSet& out) {
    rows_.clear();
    Status status = file.ForEachLine([&](std::string_view line) {
      if (line.starts_with("snapshot_time") || line.starts_with("start_time") ||
          line.starts_with("elapsed_time"))
        return true;
      const auto row = ParseRow(line);
      if (!row || std::ranges::count(rows_, row->name, &Row::name) > 0) return false;
      rows_.push_back(*row);
      return true;
    });

    const Label client{"component", "client"};
    const Label mount{"target", target};
    for (size_t i = 0; i < kDirections.size(); ++i) {
      const auto found = std::ranges::find(rows_, kDirections[i].row, &Row::name);
      // The kernel leaves out a row whose count is 0, but a damaged file may have lost it.
      if (found == rows_.end() && !status) continue;
      const Row row = found == rows_.end() ? Row() : *found;
      out.Add(kDirections[i].bytes, {client, mount}, static_cast<double>(row.sum));
      out.Add(kDirections[i].calls, {client, mount}, static_cast<double>(row.count));
      totals_[i].Observe(target, row.sum);
    }
    for (const Row& row : rows_) {
      if (IsTraffic(row.name)) continue;
      out.Add(kOperations, {client, {"operation", row.name}, mount}, static_cast<double>(row.count));
    }
    return status;
  }

  std::array<std::string, 2> folders_;  // Up to Lustre 2.10, and from 2.12.
  std::string public_folder_;
  ReadBuffer& buffer_;
  std::map<std::string, Mount> mounts_;  // By name, so that one that is in both folders counts once.
  Status scanned_;
  Cooldown rescan_;
  std::vector<Row> rows_;
  std::array<NodeTotal, kDirections.size()> totals_;
};

}  // namespace

std::unique_ptr<Collector> MakeLustreCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<LustreCollector>(roots, buffer);
}

}  // namespace fleetlens
