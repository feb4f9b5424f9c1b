#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/file.h"
#include "collect/jobs/job_finder.h"
#include "collect/kernel_file.h"

namespace fleetlens {

// What one cgroup told at one time. What it could not tell is absent.
struct JobReading {
  Time time;
  std::optional<double> cpu_seconds;
  std::optional<double> memory_bytes;
  std::optional<double> peak_bytes;
  std::optional<double> oom_kills;

  bool empty() const { return !cpu_seconds && !memory_bytes && !oom_kills; }
};

// One job's folder in one hierarchy, from its creation to its removal. Not thread-safe.
class JobCgroup {
 public:
  // `buffer` must outlive it.
  static Result<JobCgroup> Open(const JobFolder& folder, ReadBuffer& buffer);

  // False once the folder is gone, even if another has taken its path, as after a requeue.
  bool Exists() const;

  // Fills in what it can. A missing file is no error: the controller is off, or the job has just ended.
  // On v1, counting OOM kills takes a walk through every step and task; without `recount_kills` the last
  // count stands.
  Status Read(bool recount_kills, JobReading& reading);

  // The job's id, from the title of one of its step daemons. Only v2 gives those folders of their own.
  std::optional<std::string> FindJobId(const std::string& procfs) const;

 private:
  JobCgroup(const JobFolder& folder, ReadBuffer& buffer)
      : hierarchy_(folder.hierarchy), path_(folder.path), buffer_(&buffer) {}

  // The sum of the numbers under `keys` in a file, or with no keys the file's only number.
  // A failure other than a missing file is kept in status_.
  std::optional<double> ReadSum(const char* file, std::initializer_list<std::string_view> keys);

  void RecountKills();
  void CountKillsBelow(const std::string& folder, int depth);

  Hierarchy hierarchy_;
  std::string path_;
  ReadBuffer* buffer_;
  UniqueFd folder_;  // While it is open, no other folder can get its inode number.
  ino_t inode_ = 0;

  Status status_;  // Of the reading under way.
  std::optional<double> peak_bytes_;
  std::optional<double> kills_;
  std::map<std::string, double> kills_by_folder_;  // Only those with any, including those that are gone.
};

}  // namespace fleetlens
