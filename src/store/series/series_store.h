#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "base/bytes.h"
#include "base/record_file.h"
#include "store/series/batch.h"
#include "store/series/head.h"
#include "store/series/partitions.h"
#include "store/series/series_feed.h"

namespace fleetlens {

struct Retention {
  Duration age = 24h * 30;
  int64_t bytes = 10 * kGiB;
};

// The newest series stay whatever the retention says, since runs are still being summarised from them.
constexpr Duration kShortestRetention = 2h;

// The embedded series store. A sample goes to a log and to the head, and at the next checkpoint into a
// chunk. Of the values for one series and time, the first wins. After a restart, its changes are all that
// came since the last checkpoint.
//
// Thread-safe, but Checkpoint and Expire are for one thread.
class SeriesStore final : public SeriesFeed {
 public:
  // Replays the log that the last server left. The caller makes sure that no other uses the folder.
  static Result<std::unique_ptr<SeriesStore>> Open(const std::string& folder, Time now);

  // On success the samples survive the death of the process, and after the next Sync a loss of power.
  // Returns how many it dropped instead, for the head's limits.
  Result<int64_t> Append(std::span<const NodeBatch> batches);
  Status Sync();

  // Whether an Append would now do no more than copy into the page cache. A disk that stalls nearly always
  // holds up a Sync first, so this is false for as long as one lasts. It never waits.
  bool AppendsAtOnce() const;

  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override;

  // Whether the head has grown old or large.
  bool WantsCheckpoint(Time now) const;

  // Moves the head into chunks and drops its log. It reports the changes first, since only the log would
  // tell of them after a crash. A checkpoint that fails loses nothing, and the next one finishes it.
  Status Checkpoint(Time now, const std::function<Status(const SeriesChanges&)>& receive_changes);

  // Returns the bytes that the chunks still take.
  Result<int64_t> Expire(const Retention& retention, Time now);

 private:
  SeriesStore(const std::string& folder, Time now);
  Status Replay(uint64_t number);
  int64_t Remember(std::span<const NodeBatch> batches);  // As Append.
  Status Freeze(Time now);
  std::shared_ptr<const Head> TakeWritten();  // With the mutex held. Free the head without it.

  const std::string log_folder_;
  Partitions partitions_;

  std::atomic<int> syncs_under_way_ = 0;

  mutable std::mutex mutex_;           // Guards all below.
  std::shared_ptr<RecordWriter> log_;  // Opened by the first Append, so that a full disk still starts.
  uint64_t next_log_number_ = 1;
  int64_t log_bytes_ = 0;
  bool log_unsynced_ = false;
  Head head_;
  Time head_started_;
  bool warned_of_limits_ = false;       // Of this head.
  std::shared_ptr<const Head> frozen_;  // The head before this one, while it is being written.
  uint64_t frozen_logs_end_ = 0;        // The logs with lower numbers hold only what it does.
  // The head that was written last stays for a while, so that reads of the last minutes never decode chunks.
  std::shared_ptr<const Head> written_;
  Time horizon_;  // Every sample after this is in one of the three heads.
};

}  // namespace fleetlens
