#include <algorithm>
#include <array>
#include <set>

#include "collect/host/host.h"
#include "collect/host/mount_table.h"

namespace fleetlens {
namespace {

constexpr Metric kError = Gauge("node_filesystem_device_error", "1 if the mount gave an error or no answer.");
constexpr Metric kReadOnly = Gauge("node_filesystem_readonly", "1 if the mount is read-only.");
constexpr Metric kSize = Gauge("node_filesystem_size_bytes", "The size of the file system.");
constexpr Metric kFree = Gauge("node_filesystem_free_bytes", "Free space, with what is reserved for root.");
constexpr Metric kAvailable = Gauge("node_filesystem_avail_bytes", "Free space that any user may fill.");
constexpr Metric kFiles = Gauge("node_filesystem_files", "Inodes, used and free.");
constexpr Metric kFreeFiles = Gauge("node_filesystem_files_free", "Free inodes.");

// node_exporter's defaults. Debian's also leave out /mnt, where clusters keep scratch and shared storage.
constexpr auto kExcludedTypes = std::to_array<std::string_view>(
    {"autofs",    "binfmt_misc", "bpf",   "cgroup",  "cgroup2",   "configfs",   "debugfs",
     "devpts",    "devtmpfs",    "erofs", "fusectl", "hugetlbfs", "iso9660",    "mqueue",
     "nsfs",      "overlay",     "proc",  "procfs",  "pstore",    "rpc_pipefs", "securityfs",
     "selinuxfs", "squashfs",    "sysfs", "tracefs"});
constexpr auto kExcludedPoints = std::to_array<std::string_view>({"/dev", "/proc", "/sys"});
constexpr auto kExcludedBelow = std::to_array<std::string_view>(
    {"/dev/", "/proc/", "/sys/", "/run/credentials/", "/var/lib/docker/", "/var/lib/containers/storage/"});

// A kubelet and containerd make several for each pod, under names that never come again. They are known by
// their parts, since sites move both programs' folders. The last is the GPU Operator's container.
constexpr auto kExcludedParts =
    std::to_array<std::string_view>({"/volumes/kubernetes.io~", "/volume-subpaths/",
                                     "/plugins/kubernetes.io/", "/io.containerd.", "/run/nvidia/driver/"});

bool IsExcluded(const Mount& mount) {
  return std::ranges::count(kExcludedTypes, mount.type) > 0 ||
         std::ranges::any_of(kExcludedParts,
                             [&](std::string_view part) { return mount.point.contains(part); }) ||
         std::ranges::count(kExcludedPoints, mount.point) > 0 ||
         std::ranges::any_of(kExcludedBelow,
                             [&](std::string_view top) { return mount.point.starts_with(top); });
}

bool IsRemote(const Mount& mount) { return !mount.device.starts_with("/dev/") && mount.type != "tmpfs"; }

// These answer statfs from counters in memory, even when their disk is dead.
bool AnswersFromMemory(const Mount& mount) {
  return mount.type == "ext4" || mount.type == "xfs" || mount.type == "tmpfs";
}

// Whether the way to `point` leads through one of `others`, or one of them covers it.
bool IsAtOrBelow(const std::string& point, const std::vector<std::string>& others) {
  return std::ranges::any_of(
      others, [&](const std::string& other) { return (point + "/").starts_with(JoinPath(other, "")); });
}

void AddMount(const Mount& mount, const Result<MountUsage>& usage, MetricSet& out) {
  const auto labels =
      std::to_array<Label>({{"device", mount.device}, {"fstype", mount.type}, {"mountpoint", mount.point}});
  out.Add(kError, labels, usage ? 0 : 1);
  if (!usage) return;
  out.Add(kReadOnly, labels, mount.read_only || usage->read_only ? 1 : 0);
  out.Add(kSize, labels, usage->size_bytes);
  out.Add(kFree, labels, usage->free_bytes);
  out.Add(kAvailable, labels, usage->available_bytes);
  out.Add(kFiles, labels, usage->files);
  out.Add(kFreeFiles, labels, usage->free_files);
}

class FilesystemCollector final : public Collector {
 public:
  FilesystemCollector(const Roots& roots, ReadBuffer& buffer, MountProber::Options options)
      : rootfs_(roots.rootfs.substr(0, roots.rootfs.find_last_not_of('/') + 1)),
        table_(roots, buffer),
        prober_(std::move(options)) {}

  Status Collect(Time now, MetricSet& out) override {
    if (table_.IsStale(now)) ReadMounts(now);
    prober_.Ask(queries_);
    Status status = table_status_;
    for (size_t i = 0; i < mounts_.size(); ++i) {
      auto& answer = queries_[i].answer;
      // A container's view of the host is usually read-only, so there only the host's table can tell.
      if (answer && *answer && !rootfs_.empty()) (*answer)->read_only = false;
      if (answer) AddMount(mounts_[i], *answer, out);
      // A mount that is gone or closed to us has its error series, but is no fault of the collector's.
      const ErrorCode code = answer && !*answer ? answer->error().code : ErrorCode::kNotFound;
      if (status && code != ErrorCode::kNotFound && code != ErrorCode::kDenied)
        status = std::unexpected(answer->error());
      if (status && !answer)
        status = Fail(ErrorCode::kUnavailable, "{} was not measured, since other mounts do not answer",
                      mounts_[i].point);
    }
    return status;
  }

 private:
  void ReadMounts(Time now) {
    std::vector<Mount> all;
    table_status_ = table_.Read(now, all);
    mounts_.clear();
    queries_.clear();
    std::vector<std::string> may_block;
    for (const Mount& mount : all) {
      if (!AnswersFromMemory(mount)) may_block.push_back(mount.point);
    }
    std::set<std::array<std::string, 3>> seen;
    for (Mount& mount : all) {
      // In a container, the table can give the host's mounts as they lie below the root.
      if (mount.point == rootfs_) mount.point = "/";
      if (mount.point.starts_with(rootfs_ + "/")) mount.point.erase(0, rootfs_.size());
      if (IsExcluded(mount) || !seen.insert({mount.device, mount.point, mount.type}).second) continue;
      const bool instant = rootfs_.empty() && !IsAtOrBelow(mount.point, may_block);
      queries_.push_back({.path = rootfs_ + mount.point, .remote = IsRemote(mount), .instant = instant});
      mounts_.push_back(std::move(mount));
    }
  }

  std::string rootfs_;  // Without a slash at the end.
  MountTable table_;
  Status table_status_;
  std::vector<Mount> mounts_;
  std::vector<MountProber::Query> queries_;  // One for each mount.
  MountProber prober_;
};

}  // namespace

std::unique_ptr<Collector> MakeFilesystemCollector(const Roots& roots, ReadBuffer& buffer) {
  return MakeFilesystemCollectorWith(roots, buffer, {});
}

std::unique_ptr<Collector> MakeFilesystemCollectorWith(const Roots& roots, ReadBuffer& buffer,
                                                       MountProber::Options options) {
  return std::make_unique<FilesystemCollector>(roots, buffer, std::move(options));
}

}  // namespace fleetlens
