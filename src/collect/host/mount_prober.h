#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

struct MountUsage {
  double size_bytes = 0;
  double free_bytes = 0;
  double available_bytes = 0;
  double files = 0;
  double free_files = 0;
  bool read_only = false;
};

// statfs(2), which on a dead network mount may never return.
Result<MountUsage> StatFilesystem(const std::string& path);

// Asks mounts for their usage on another thread. A thread that gets no answer in time is left with its mount,
// which is not asked again until that call returns. Nothing ever waits for such a thread. Not thread-safe.
class MountProber {
 public:
  struct Options {
    std::function<Result<MountUsage>(const std::string& path)> stat = StatFilesystem;
    Duration patience = 250ms;  // For one mount.
    Duration budget = 1s;       // For all.
    size_t most_stuck = 32;     // With this many stuck, no remote mount is asked.
  };

  struct Query {
    std::string path;
    bool remote = false;
    bool instant = false;                      // It cannot block, and is not worth waking a thread for.
    std::optional<Result<MountUsage>> answer;  // kUnavailable if it is stuck; empty if it was not asked.
  };

  explicit MountProber(Options options) : options_(std::move(options)) {}
  MountProber(const MountProber&) = delete;
  MountProber& operator=(const MountProber&) = delete;
  ~MountProber();

  // Sets the answers. A mount that is slow but alive gets the one that came too late for the last call.
  void Ask(std::span<Query> queries);

 private:
  struct Worker;
  using Deadline = std::chrono::steady_clock::time_point;

  bool StartWorker();
  // Whether all of `waiting_` were answered or given up on. If not, one has got stuck.
  bool AskWaiting(Deadline end);

  Options options_;
  std::shared_ptr<Worker> worker_;
  std::map<std::string, std::shared_ptr<Worker>> stuck_;  // By path.
  std::vector<Query*> waiting_;
};

}  // namespace fleetlens
