#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"
#include "base/record_file.h"
#include "base/result.h"

namespace fleetlens {

// A bounded first-in, first-out queue that stays in memory while its reader keeps up, and otherwise
// spills to a folder, where it outlives the process. At a bound the oldest records go, and are counted.
// After a crash some records may be given out a second time. Not thread-safe.
class DiskQueue {
 public:
  struct Limits {
    int64_t memory_bytes = 2 * kMiB;
    int64_t disk_bytes = 256 * kMiB;
  };

  // Takes over what the folder holds, and locks it.
  static Result<DiskQueue> Open(const std::string& folder, Limits limits);

  // For a folder that cannot be had yet, as on a full disk. It is tried again whenever the disk is needed.
  static DiskQueue Deferred(const std::string& folder, Limits limits);

  // A queue for where no folder can be had.
  static DiskQueue InMemory(Limits limits);

  // Always takes the record. An error says that the disk could not relieve the memory.
  Status Push(std::string record);

  // Takes the record only if the disk does, within the bound and without dropping another.
  Status PushToDisk(const std::string& record);

  // Moves what is in memory to disk.
  Status Spill();

  // Copies of the oldest records: one if there is any, and more while they have fewer bytes than `enough` and
  // lie together.
  std::vector<std::string> Oldest(int64_t enough);

  // Removes the records that Oldest() gave, unless a bound has removed them since.
  void Pop();

  // Spills, and makes the records and the place of the front durable.
  Status Save();

  // The file that has grown since the last call, if any. Any thread may sync it, without holding up the
  // queue.
  std::shared_ptr<const RecordWriter> TakeUnsynced();

  int64_t bytes() const { return memory_bytes_ + disk_bytes_ - read_offset_; }
  int64_t dropped_bytes() const { return dropped_bytes_; }

 private:
  struct Segment {
    uint64_t number = 0;
    int64_t size = 0;
  };

  // How many of the oldest records in each place Pop is to remove.
  struct Given {
    size_t on_disk = 0;
    size_t in_memory = 0;
  };

  explicit DiskQueue(Limits limits) : limits_(limits) {}
  Status TakeFolder();  // On failure nothing has changed.
  Status AppendToDisk(const std::string& record);
  Result<RecordReader> OpenAtFront() const;
  bool PopFromDisk();
  void RemoveOldestSegment();
  void DropOldestSegment();
  void RemoveOldestInMemory();

  Limits limits_;
  std::string folder_;
  UniqueFd lock_;  // Held once the folder is taken.

  // Everything on disk is older than everything in memory.
  std::deque<Segment> segments_;
  std::deque<std::string> memory_;
  std::shared_ptr<RecordWriter> writer_;  // Of the last segment.
  bool unsynced_ = false;
  uint64_t next_number_ = 1;
  int64_t read_offset_ = 0;  // Of the front in the first segment.
  Given given_;

  int64_t memory_bytes_ = 0;
  int64_t disk_bytes_ = 0;
  int64_t dropped_bytes_ = 0;
};

}  // namespace fleetlens
