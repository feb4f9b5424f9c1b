#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/log.h"
#include "base/time.h"
#include "net/disk_queue.h"
#include "prom/output_status.h"
#include "prom/push_target.h"

namespace fleetlens {

// An agent's clock as it sends, in Unix milliseconds. With it, a server can tell a slow clock from a backlog.
constexpr std::string_view kSenderTimeHeader = "x-fleetlens-time";

// What a target takes. A fleetlens server says in its answers that it needs the signals, and whether it
// forwards, in which case it takes the rest too.
enum class Appetite : uint8_t { kUnknown, kSignals, kExported, kBoth };

// One collection as a request body, in the forms that its target may want. Either can be empty.
struct PushBodies {
  std::string_view signals;
  std::string_view exported;
};

enum class PushRole : uint8_t {
  kAgent,   // Sends each collection at once, and uses the disk only while its target fails.
  kServer,  // Has acknowledged what it sends, so that goes to disk first; and joins requests.
};

struct PushStatistics {
  int64_t sent = 0;      // Requests that the target took.
  int64_t failed = 0;    // Tries that will be repeated.
  int64_t rejected = 0;  // Requests that the target will never take, and that were dropped.
  int64_t queued_bytes = 0;
  int64_t dropped_bytes = 0;  // Lost to the queue's bounds.
  Withheld withheld;
  bool failing = false;  // The last try failed, or was rejected.
};

// Sends remote write requests to one target, each series in order, from a thread of its own. Thread-safe.
//
// A request is repeated, with a growing delay, until the target takes it or says that the request itself
// is bad. An error of address or of credentials keeps the queue.
class Pusher {
 public:
  // `url` is what its metrics call the target, and so holds no secret.
  Pusher(PushTarget target, std::string url, PushRole role, std::unique_ptr<RemoteClient> client,
         DiskQueue queue);

  // Saves what has not been sent, for the next start.
  ~Pusher();

  // A full queue drops its oldest.
  void Push(PushBodies bodies);

  // Success means that it is on disk, and that nothing was dropped for it.
  Status PushOrRefuse(PushBodies bodies);

  // Makes what is on disk survive a loss of power.
  Status Sync();

  // For the end: it tries again at once, and from now on waits for no request to join.
  void Hurry();

  // After Hurry, returns when the queue is empty, a try fails or the time has come.
  void AwaitEmpty(Time deadline);

  PushStatistics statistics() const;
  OutputStatus status() const;

  // Unknown until the target has answered once; until then, push both forms.
  Appetite appetite() const { return appetite_; }

  const std::string& url() const { return url_; }
  const std::string& name() const { return target_.name; }

 private:
  struct Answer {
    Status status;  // kInvalid means that repeating the request cannot help.
    Duration retry_after{};
  };

  void Run(const std::stop_token& stop);
  bool Deliver(const std::vector<std::string>& records, const std::stop_token& stop);
  bool Persist(const std::function<std::optional<Duration>()>& attempt, const std::stop_token& stop);
  std::optional<Duration> AskAppetite(const std::stop_token& stop);
  Status Deal(PushBodies bodies);
  std::optional<Duration> SendAllShards(const std::stop_token& stop);
  std::optional<Duration> SendShard(Shard& shard, const std::stop_token& stop);
  Answer Send(std::string body, const std::stop_token& stop);
  void Note(const Status& outcome);
  void NoteDisk(const Status& outcome);  // With the mutex held.

  const PushTarget target_;
  const std::string url_;
  const PushRole role_;
  const std::string title_;  // For people.
  const std::unique_ptr<RemoteClient> client_;
  std::atomic<Appetite> appetite_;
  std::vector<Shard> shards_;  // The thread's own.

  mutable std::mutex mutex_;  // Guards all below. It is not held while sending.
  std::condition_variable_any changed_;
  DiskQueue queue_;
  PushStatistics statistics_;
  OutputStatus status_;
  std::optional<int64_t> failed_when_hurried_;
  bool skip_pause_ = false;
  bool dropping_ = false;  // The queue has overflowed since it was last empty.
  OutcomeLog send_log_;
  OutcomeLog queue_log_;

  std::jthread thread_;
};

}  // namespace fleetlens
