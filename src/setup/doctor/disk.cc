#include "setup/doctor/disk.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <map>

#include "base/bytes.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace fleetlens::doctor {
namespace {

constexpr int64_t kLeastRoom = 64 * kMiB;
constexpr double kLedgerNearlyFull = 0.8;
constexpr double kLedgerFull = 0.99;
constexpr int kDeepestData = 4;
constexpr int64_t kStatBlock = 512;

std::optional<int64_t> BytesBelow(const std::string& folder, int depth) {
  const auto names = ListFolder(folder);
  if (!names) return names.error().code == ErrorCode::kNotFound ? std::optional<int64_t>(0) : std::nullopt;
  int64_t bytes = 0;
  for (const std::string& name : *names) {
    const std::string path = JoinPath(folder, name);
    struct stat entry{};
    if (lstat(path.c_str(), &entry) != 0) continue;
    bytes += entry.st_blocks * kStatBlock;
    if (S_ISDIR(entry.st_mode) && depth > 0) bytes += BytesBelow(path, depth - 1).value_or(0);
  }
  return bytes;
}

// Their paths by name, which is the order in which systemd applies them. Each name counts only once.
std::map<std::string, std::string> ServersDropIns(const std::string& rootfs) {
  std::map<std::string, std::string> paths;
  for (const std::string_view top : {"etc", "run", "usr/local/lib", "usr/lib"}) {
    const std::string folder =
        JoinPath(rootfs, fmt::format("{}/systemd/system/fleetlens-server.service.d", top));
    for (const std::string& name : ListFolder(folder).value_or(std::vector<std::string>())) {
      if (name.ends_with(".conf")) paths.emplace(name, JoinPath(folder, name));
    }
  }
  return paths;
}

std::string BytesText(int64_t bytes) { return FormatBytes(static_cast<double>(bytes)); }

}  // namespace

Result<DiskFacts> GatherDisk(const std::string& folder) {
  std::string existing = folder;
  while (!PathExists(existing) && ParentPath(existing) != existing)
    existing = std::string(ParentPath(existing));
  struct statvfs disk{};
  if (statvfs(existing.empty() ? "." : existing.c_str(), &disk) != 0) return SystemError("measure", folder);
  return DiskFacts{.available_bytes = static_cast<int64_t>(disk.f_bavail * disk.f_frsize),
                   .read_only = (disk.f_flag & ST_RDONLY) != 0,
                   .out_of_inodes = disk.f_files > 0 && disk.f_favail == 0,
                   .used_bytes = BytesBelow(folder, kDeepestData)};
}

Diagnosis JudgeDisk(const DiskNeed& need, const Result<DiskFacts>& facts) {
  const Topic topic{kDisk, need.folder};
  if (!facts) return topic.Unchecked("we " + facts.error().message, "Run it as root, and check the mount");
  const std::string move = "or move the folder to another volume with 'data:'";
  if (facts->read_only)
    return topic.Failing("Its file system is read-only", "Look in dmesg and mount it for writing, " + move);
  if (facts->out_of_inodes)
    return topic.Failing("Its file system has no inode left", "Remove files, " + move);
  const std::string free = BytesText(facts->available_bytes);
  if (facts->available_bytes < kLeastRoom)
    return topic.Failing(fmt::format("Only {} is free", free), "Free some space, " + move);

  const int64_t growth = std::max<int64_t>(need.most_bytes - facts->used_bytes.value_or(0), 0);
  if (facts->available_bytes >= growth + kLeastRoom)
    return topic.Ok(fmt::format("{} is free, and its limits allow {} more", free, BytesText(growth)));
  if (!facts->used_bytes)
    return topic.Unchecked(fmt::format("this user may not see what it holds; {} is free", free),
                           "Run it as root");
  return topic.Warning(
      fmt::format("Its limits allow {} more, which would fill the {} that is free", BytesText(growth), free),
      fmt::format("Lower {}, {}", need.limits, move));
}

std::optional<int64_t> ServersFileLimit(const std::string& rootfs) {
  std::optional<int64_t> limit;
  for (const auto& [name, path] : ServersDropIns(rootfs)) {
    const std::string text = ReadTextFile(path).value_or("");
    for (const std::string_view line : Split(text, "\n")) {
      const auto [key, value] = Cut(line, "=");
      if (Trim(key) != "LimitFSIZE") continue;
      const Result<int64_t> soft = ParseBytes(Trim(Cut(value, ":").first));
      limit = soft ? std::optional(*soft) : std::nullopt;  // As for "infinity".
    }
  }
  return limit;
}

Diagnosis JudgeLedger(const std::string& path, std::optional<int64_t> bytes, int64_t limit) {
  const Topic topic{kDisk, path};
  if (!bytes) return topic.Unchecked("it is not there, or this user may not see it", "Run it as root");
  std::string detail = fmt::format("It has {} of the {} that the server's unit allows a file",
                                   BytesText(*bytes), BytesText(limit));
  const double share = static_cast<double>(*bytes) / static_cast<double>(limit);
  if (share < kLedgerNearlyFull) return topic.Ok(std::move(detail));
  const std::string fix =
      "Run 'install.sh install' with a larger --data-size, or raise the unit's LimitFSIZE";
  return share < kLedgerFull ? topic.Warning(std::move(detail), fix) : topic.Failing(std::move(detail), fix);
}

std::string OwnerOf(const std::string& path) {
  struct stat entry{};
  return stat(path.c_str(), &entry) == 0 ? UserName(entry.st_uid) : "";
}

}  // namespace fleetlens::doctor
