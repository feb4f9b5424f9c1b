#include "net/disk_queue.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kFormat = "queue 1";

// A segment is what one overflow drops, and the most that a crash sends twice.
constexpr int64_t kLargestSegment = 1 * kMiB;
constexpr int64_t kFewestSegments = 8;

std::string CursorPath(const std::string& folder) { return JoinPath(folder, "cursor"); }

}  // namespace

DiskQueue DiskQueue::InMemory(Limits limits) { return DiskQueue(limits); }

DiskQueue DiskQueue::Deferred(const std::string& folder, Limits limits) {
  DiskQueue queue(limits);
  queue.folder_ = folder;
  return queue;
}

Result<DiskQueue> DiskQueue::Open(const std::string& folder, Limits limits) {
  DiskQueue queue = Deferred(folder, limits);
  RETURN_IF_ERROR(queue.TakeFolder());
  return queue;
}

Status DiskQueue::TakeFolder() {
  if (lock_) return {};
  RETURN_IF_ERROR(CreateFolders(folder_));
  ASSIGN_OR_RETURN(UniqueFd lock, LockFile(JoinPath(folder_, "lock")));
  ASSIGN_OR_RETURN(const auto numbers, ListRecordFiles(folder_));
  for (const uint64_t number : numbers)
    RETURN_IF_ERROR(RecordReader::Open(RecordFilePath(folder_, number), kFormat));
  const std::string cursor = ReadFile(CursorPath(folder_)).value_or("");
  // Numbers start again once the folder is empty, and an old cursor would then skip new records.
  RETURN_IF_ERROR(RemoveFile(CursorPath(folder_)));

  lock_ = std::move(lock);
  if (numbers.empty()) return {};
  for (const uint64_t number : numbers) {
    segments_.push_back({number, FileSize(RecordFilePath(folder_, number)).value_or(0)});
    disk_bytes_ += segments_.back().size;
  }
  next_number_ = numbers.back() + 1;
  given_ = {};  // What was given out is no longer the front.
  if (const auto [segment, offset] = Cut(Trim(cursor), " ");
      ParseNumber<uint64_t>(segment) == numbers.front())
    read_offset_ = std::clamp<int64_t>(ParseNumber<int64_t>(offset).value_or(0), 0, segments_[0].size);
  return {};
}

Status DiskQueue::Push(std::string record) {
  memory_bytes_ += std::ssize(record);
  memory_.push_back(std::move(record));
  if (segments_.empty() && memory_bytes_ <= limits_.memory_bytes) return {};
  Status spilled = Spill();
  while (memory_bytes_ > limits_.memory_bytes && memory_.size() > 1) {
    dropped_bytes_ += std::ssize(memory_.front());
    if (given_.in_memory > 0) --given_.in_memory;
    RemoveOldestInMemory();
  }
  return spilled;
}

Status DiskQueue::PushToDisk(const std::string& record) {
  if (folder_.empty()) return Fail(ErrorCode::kFailed, "it has no folder");
  // An empty queue takes even a record that is larger than the bound, which could otherwise never pass.
  if (bytes() > 0 && disk_bytes_ + memory_bytes_ + std::ssize(record) > limits_.disk_bytes)
    return Fail(ErrorCode::kUnavailable, "it is full, at {}; --queue-size sets that",
                FormatBytes(static_cast<double>(limits_.disk_bytes)));
  RETURN_IF_ERROR(Spill());
  return AppendToDisk(record);
}

Status DiskQueue::Spill() {
  while (!folder_.empty() && !memory_.empty()) {
    RETURN_IF_ERROR(AppendToDisk(memory_.front()));
    RemoveOldestInMemory();
    if (given_.in_memory > 0) given_ = {given_.on_disk + 1, given_.in_memory - 1};
    while (disk_bytes_ > limits_.disk_bytes && segments_.size() > 1) DropOldestSegment();
  }
  return {};
}

Status DiskQueue::AppendToDisk(const std::string& record) {
  RETURN_IF_ERROR(TakeFolder());
  unsynced_ = true;
  if (writer_ && writer_->size() < std::min(kLargestSegment, limits_.disk_bytes / kFewestSegments)) {
    RETURN_IF_ERROR(writer_->Append(record));
    disk_bytes_ += writer_->size() - std::exchange(segments_.back().size, writer_->size());
    return {};
  }
  if (writer_) RETURN_IF_ERROR(writer_->Sync());
  const std::string path = RecordFilePath(folder_, next_number_);
  ASSIGN_OR_RETURN(RecordWriter writer, RecordWriter::Create(path, kFormat));
  if (Status appended = writer.Append(record); !appended) {
    (void)RemoveFile(path);  // No segment is ever empty.
    return appended;
  }
  segments_.push_back({next_number_++, writer.size()});
  disk_bytes_ += writer.size();
  writer_ = std::make_shared<RecordWriter>(std::move(writer));
  return {};
}

std::vector<std::string> DiskQueue::Oldest(int64_t enough) {
  std::vector<std::string> records;
  const auto wants_more = [&] { return records.empty() || enough > 0; };
  while (!segments_.empty() && records.empty()) {
    auto reader = OpenAtFront();
    for (std::string record; reader && wants_more() && reader->Next(record).value_or(false);)
      enough -= std::ssize(records.emplace_back(record));
    if (records.empty()) DropOldestSegment();  // What is left of it was cut by a crash, or is damaged.
  }
  for (size_t i = 0; segments_.empty() && i < memory_.size() && wants_more(); ++i)
    enough -= std::ssize(records.emplace_back(memory_[i]));
  given_ = segments_.empty() ? Given{.in_memory = records.size()} : Given{.on_disk = records.size()};
  return records;
}

void DiskQueue::Pop() {
  const Given given = std::exchange(given_, {});
  for (size_t i = 0; i < given.on_disk; ++i) {
    if (!PopFromDisk()) return;
  }
  for (size_t i = 0; i < given.in_memory; ++i) RemoveOldestInMemory();
}

// The front may have been spilled since it was given out, so its end is found afresh.
bool DiskQueue::PopFromDisk() {
  std::string record;
  auto reader = OpenAtFront();
  if (!reader || !reader->Next(record).value_or(false)) return false;
  read_offset_ = reader->offset();
  if (read_offset_ >= segments_.front().size) RemoveOldestSegment();
  return true;
}

std::shared_ptr<const RecordWriter> DiskQueue::TakeUnsynced() {
  return std::exchange(unsynced_, false) ? writer_ : nullptr;
}

Status DiskQueue::Save() {
  RETURN_IF_ERROR(Spill());
  if (writer_) RETURN_IF_ERROR(writer_->Sync());
  if (segments_.empty()) return {};
  return WriteFileAtomically(CursorPath(folder_), fmt::format("{} {}\n", segments_[0].number, read_offset_),
                             0600);
}

Result<RecordReader> DiskQueue::OpenAtFront() const {
  ASSIGN_OR_RETURN(RecordReader reader,
                   RecordReader::Open(RecordFilePath(folder_, segments_[0].number), kFormat));
  reader.SkipTo(read_offset_);
  return reader;
}

void DiskQueue::RemoveOldestSegment() {
  if (const Status removed = RemoveFile(RecordFilePath(folder_, segments_[0].number)); !removed) {
    LogWarning("{}", removed.error().message);
  }
  disk_bytes_ -= segments_.front().size;
  read_offset_ = 0;
  segments_.pop_front();
  if (segments_.empty()) writer_.reset();
}

void DiskQueue::DropOldestSegment() {
  dropped_bytes_ += segments_.front().size - read_offset_;
  given_ = {};
  RemoveOldestSegment();
}

void DiskQueue::RemoveOldestInMemory() {
  memory_bytes_ -= std::ssize(memory_.front());
  memory_.pop_front();
}

}  // namespace fleetlens
