#include "collect/host/mount_prober.h"

#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace fleetlens {

using SteadyClock = std::chrono::steady_clock;

Result<MountUsage> StatFilesystem(const std::string& path) {
  struct statfs about{};
  if (statfs(path.c_str(), &about) != 0) return SystemError("measure the mount", path);
  const auto block = static_cast<double>(about.f_bsize);
  return MountUsage{.size_bytes = static_cast<double>(about.f_blocks) * block,
                    .free_bytes = static_cast<double>(about.f_bfree) * block,
                    .available_bytes = static_cast<double>(about.f_bavail) * block,
                    .files = static_cast<double>(about.f_files),
                    .free_files = static_cast<double>(about.f_ffree),
                    .read_only = (about.f_flags & ST_RDONLY) != 0};
}

// Shared with a detached thread, which may outlive the prober.
struct MountProber::Worker {
  void Run(const decltype(Options::stat)& stat) {
    std::string path;
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return dismissed || !queries.empty(); });
      if (dismissed) return;
      path = queries.front()->path;
      asking_since = SteadyClock::now();
      lock.unlock();
      Result<MountUsage> answer = stat(path);
      lock.lock();
      if (dismissed) {
        late_answer = std::move(answer);
        return;
      }
      asking_since.reset();
      queries.front()->answer = std::move(answer);
      queries = queries.subspan(1);
      if (!queries.empty()) continue;
      lock.unlock();  // Or the caller would wake only to wait for the lock.
      changed.notify_all();
      lock.lock();
    }
  }

  std::mutex mutex;  // Guards all below.
  std::condition_variable changed;
  std::span<Query* const> queries;  // Still to be answered. Empty unless the caller waits.
  std::optional<Deadline> asking_since;
  bool dismissed = false;
  std::optional<Result<MountUsage>> late_answer;
};

MountProber::~MountProber() {
  if (!worker_) return;
  const std::lock_guard lock(worker_->mutex);
  worker_->dismissed = true;
  worker_->changed.notify_all();
}

void MountProber::Ask(std::span<Query> queries) {
  std::map<std::string, Result<MountUsage>> late;
  std::erase_if(stuck_, [&](const auto& entry) {
    const std::lock_guard lock(entry.second->mutex);
    if (entry.second->late_answer) late.emplace(entry.first, *entry.second->late_answer);
    return entry.second->late_answer.has_value();
  });

  for (Query& query : queries)
    query.answer = query.instant ? std::optional(options_.stat(query.path)) : std::nullopt;
  const Deadline end = SteadyClock::now() + options_.budget;
  do {
    waiting_.clear();
    for (Query& query : queries) {
      const bool crowded = query.remote && stuck_.size() >= options_.most_stuck;
      if (!query.answer && !crowded && !stuck_.contains(query.path)) waiting_.push_back(&query);
    }
  } while (!waiting_.empty() && !AskWaiting(end) && SteadyClock::now() < end);

  for (Query& query : queries) {
    if (query.answer) continue;
    if (const auto found = late.find(query.path); found != late.end()) {
      query.answer = found->second;
    } else if (stuck_.contains(query.path)) {
      query.answer =
          Fail(ErrorCode::kUnavailable, "the mount {} does not answer; check its server", query.path);
    }
  }
}

bool MountProber::StartWorker() {
  auto worker = std::make_shared<Worker>();
  try {
    std::thread([worker, stat = options_.stat] { worker->Run(stat); }).detach();
  } catch (const std::system_error&) {
    return false;  // The node is out of threads.
  }
  worker_ = std::move(worker);
  return true;
}

bool MountProber::AskWaiting(Deadline end) {
  if (!worker_ && !StartWorker()) return true;
  const std::shared_ptr<Worker> worker = worker_;
  std::unique_lock lock(worker->mutex);
  worker->queries = waiting_;
  lock.unlock();
  worker->changed.notify_all();
  lock.lock();

  // Time in which the worker waits for a CPU is not held against a mount.
  const auto deadline = [&] {
    return std::min(end, worker->asking_since.value_or(SteadyClock::now()) + options_.patience);
  };
  while (!worker->queries.empty()) {
    const Deadline until = deadline();
    if (SteadyClock::now() >= until) break;
    worker->changed.wait_until(lock, until);
  }
  const auto unanswered = std::exchange(worker->queries, {});
  if (!worker->asking_since) return true;
  worker->dismissed = true;
  stuck_.emplace(unanswered.front()->path, std::move(worker_));
  return false;
}

}  // namespace fleetlens
