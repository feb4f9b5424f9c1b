#include "collect/jobs/job_cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

namespace fleetlens {
namespace {

// Slurm makes two levels, for steps and tasks. A container in a job may add more.
constexpr int kDeepestDescendant = 6;

std::optional<double> ParseSum(std::string_view text, std::initializer_list<std::string_view> keys) {
  if (keys.size() == 0) return text.ends_with('\n') ? ParseNumber<uint64_t>(Trim(text)) : std::nullopt;
  double sum = 0;
  for (const std::string_view key : keys) {
    const auto number = FindKeyedNumber(text, key);
    if (!number) return std::nullopt;
    sum += static_cast<double>(*number);
  }
  return sum;
}

std::vector<std::string> Subfolders(const std::string& path) {
  return ListFolder(path, Entries::kFolders).value_or(std::vector<std::string>());
}

}  // namespace

Result<JobCgroup> JobCgroup::Open(const JobFolder& folder, ReadBuffer& buffer) {
  JobCgroup cgroup(folder, buffer);
  ASSIGN_OR_RETURN(cgroup.folder_, OpenFile(folder.path, O_PATH | O_DIRECTORY));
  struct stat status{};
  if (fstat(cgroup.folder_.get(), &status) != 0) return SystemError("examine", folder.path);
  cgroup.inode_ = status.st_ino;
  return cgroup;
}

bool JobCgroup::Exists() const {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) return errno != ENOENT && errno != ENOTDIR;
  return status.st_ino == inode_;
}

Status JobCgroup::Read(bool recount_kills, JobReading& reading) {
  // The kernel's own usage and peak figures include the page cache, which fills any limit in a job that
  // reads much. Shared memory is cache too, but cannot be reclaimed.
  switch (hierarchy_) {
    case Hierarchy::kCpuV1:
      if (const auto nanos = ReadSum("cpuacct.usage", {})) reading.cpu_seconds = *nanos / 1e9;
      break;
    case Hierarchy::kMemoryV1:
      reading.memory_bytes = ReadSum("memory.stat", {"total_rss", "total_shmem"});
      if (recount_kills || !kills_) RecountKills();
      if (recount_kills || reading.memory_bytes) reading.oom_kills = kills_;
      break;
    case Hierarchy::kUnified:
      if (const auto micros = ReadSum("cpu.stat", {"usage_usec"})) reading.cpu_seconds = *micros / 1e6;
      reading.memory_bytes = ReadSum("memory.stat", {"anon", "shmem"});
      reading.oom_kills = ReadSum("memory.events", {"oom_kill"});
      break;
  }
  reading.peak_bytes = peak_bytes_ = std::max(peak_bytes_, reading.memory_bytes);
  return std::exchange(status_, {});
}

std::optional<double> JobCgroup::ReadSum(const char* file, std::initializer_list<std::string_view> keys) {
  const auto text = buffer_->ReadAt(folder_, file);
  if (!text) {
    if (text.error().code != ErrorCode::kNotFound) status_ = Wrap(path_, text.error());
    return std::nullopt;
  }
  const auto sum = ParseSum(*text, keys);
  if (!sum) status_ = Invalid("{}/{} is garbled or cut short", path_, file);
  return sum;
}

// On v1 a kill counts only in the victim's own cgroup, and that goes when its step ends.
void JobCgroup::RecountKills() {
  kills_ = ReadSum("memory.oom_control", {"oom_kill"});
  if (!kills_) return;
  CountKillsBelow("", kDeepestDescendant);
  for (const auto& [folder, kills] : kills_by_folder_) *kills_ += kills;
}

void JobCgroup::CountKillsBelow(const std::string& folder, int depth) {
  for (const std::string& name : Subfolders(JoinPath(path_, folder))) {
    const std::string child = folder + name + '/';
    const auto kills = ReadSum((child + "memory.oom_control").c_str(), {"oom_kill"});
    if (kills > 0) kills_by_folder_[child] = std::max(kills_by_folder_[child], *kills);
    if (depth > 1) CountKillsBelow(child, depth - 1);
  }
}

std::optional<std::string> JobCgroup::FindJobId(const std::string& procfs) const {
  for (const std::string& step : Subfolders(path_)) {
    const std::string pids = ReadFile(fmt::format("{}/{}/slurm/cgroup.procs", path_, step)).value_or("");
    for (const std::string_view pid : Split(pids, "\n")) {
      if (!IsDigits(pid)) continue;
      const std::string title = ReadFile(fmt::format("{}/{}/cmdline", procfs, pid)).value_or("");
      if (const auto id = JobIdOfStepTitle(title)) return std::string(*id);
    }
  }
  return std::nullopt;
}

}  // namespace fleetlens
