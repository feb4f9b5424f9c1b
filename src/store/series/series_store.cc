#include "store/series/series_store.h"

#include "base/file.h"
#include "base/log.h"
#include "store/series/buckets.h"

namespace fleetlens {
namespace {

constexpr std::string_view kLogFormat = "series log 1";

// Longer chunks compress better; these bound the memory, and the replay after a crash.
constexpr Duration kOldestHead = 30min;
constexpr int64_t kLargestHead = 64 * kMiB;
constexpr int64_t kLargestLog = 256 * kMiB;

// Longer than judges and the views of the present look back.
constexpr Duration kWrittenHeadKept = 10min;

// Reached only while checkpoints fail. Senders then keep their samples, instead of us.
constexpr int64_t kRefusingHead = 4 * kLargestHead;

}  // namespace

SeriesStore::SeriesStore(const std::string& folder, Time now)
    : log_folder_(JoinPath(folder, "log")), partitions_(folder), head_started_(now) {}

Result<std::unique_ptr<SeriesStore>> SeriesStore::Open(const std::string& folder, Time now) {
  std::unique_ptr<SeriesStore> store(new SeriesStore(folder, now));
  RETURN_IF_ERROR(CreateFolders(store->log_folder_));
  ASSIGN_OR_RETURN(store->horizon_, store->partitions_.Horizon());
  ASSIGN_OR_RETURN(const auto numbers, ListRecordFiles(store->log_folder_));
  for (const uint64_t number : numbers) RETURN_IF_ERROR(store->Replay(number));
  return store;
}

Status SeriesStore::Replay(uint64_t number) {
  const std::string path = RecordFilePath(log_folder_, number);
  ASSIGN_OR_RETURN(RecordReader reader, RecordReader::Open(path, kLogFormat));
  std::string record;
  while (true) {
    ASSIGN_OR_RETURN(const bool more, reader.Next(record));
    if (!more) break;
    const auto batches = DecodeBatches(record);
    if (!batches) return Wrap(path, batches.error());
    Remember(*batches);
  }
  if (const int64_t rest = FileSize(path).value_or(0) - reader.offset(); rest > 0) {
    LogWarning("{} ends in {} that are not a whole record, as a crash can leave; they are skipped", path,
               FormatBytes(static_cast<double>(rest)));
  }
  log_bytes_ += reader.offset();
  next_log_number_ = number + 1;
  return {};
}

Result<int64_t> SeriesStore::Append(std::span<const NodeBatch> batches) {
  if (batches.empty()) return 0;
  const std::string record = EncodeBatches(batches);
  const std::lock_guard lock(mutex_);
  if (head_.bytes() > kRefusingHead) {
    return Fail(ErrorCode::kUnavailable, "samples are coming faster than they can be written to disk");
  }
  if (!log_) {
    ASSIGN_OR_RETURN(RecordWriter log,
                     RecordWriter::Create(RecordFilePath(log_folder_, next_log_number_), kLogFormat));
    log_ = std::make_shared<RecordWriter>(std::move(log));
    ++next_log_number_;
  }
  RETURN_IF_ERROR(log_->Append(record));
  log_bytes_ += std::ssize(record);
  log_unsynced_ = true;
  return Remember(batches);
}

int64_t SeriesStore::Remember(std::span<const NodeBatch> batches) {
  int64_t dropped = 0;
  for (const NodeBatch& batch : batches) {
    const Head::Added added = head_.Append(batch);
    if (added.span.from < added.span.to) NoteChange(batch.node, added.span);
    dropped += added.dropped;
    if (added.dropped == 0 || std::exchange(warned_of_limits_, true)) continue;
    LogWarning(
        "dropping new series of node '{}': a node may have {}, and a server {} nodes; look for a label that "
        "keeps changing",
        batch.node, Head::kMostSeries, Head::kMostNodes);
  }
  return dropped;
}

Status SeriesStore::Sync() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(log_unsynced_, false) || !log_) return {};
  const std::shared_ptr<const RecordWriter> log = log_;
  lock.unlock();
  ++syncs_under_way_;
  Status synced = log->Sync();
  --syncs_under_way_;
  return synced;
}

bool SeriesStore::AppendsAtOnce() const {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && log_ && syncs_under_way_ == 0;
}

Status SeriesStore::Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const {
  const ColumnFilter wanted = FilterFor(query);
  Partitions::Reader chunks(partitions_, query.span);
  for (const std::string& node : query.nodes) {
    // Memory is read before the disk: a checkpoint in between then shows a sample twice, and never hides it.
    Columns recent;
    bool all_in_memory = false;
    {
      const std::lock_guard lock(mutex_);
      all_in_memory = query.span.from > horizon_;
      if (all_in_memory && written_) written_->Read(node, wanted, query.span.from, recent);
      if (frozen_) frozen_->Read(node, wanted, query.span.from, recent);
      head_.Read(node, wanted, query.span.from, recent);
    }
    Columns columns;
    if (!all_in_memory) RETURN_IF_ERROR(chunks.Read(node, wanted, columns));
    columns.merge(recent);  // Leaves those that the chunks have too.
    for (const auto& [id, points] : recent)
      columns[id].insert(columns[id].end(), points.begin(), points.end());
    for (Series& series : ToSeries(node, std::move(columns), query)) receive(std::move(series));
  }
  return {};
}

bool SeriesStore::WantsCheckpoint(Time now) const {
  const std::lock_guard lock(mutex_);
  return frozen_ || now - head_started_ >= kOldestHead || head_.bytes() > kLargestHead ||
         log_bytes_ > kLargestLog;
}

Status SeriesStore::Freeze(Time now) {
  std::unique_lock lock(mutex_);
  if (frozen_) return {};
  frozen_ = std::make_shared<const Head>(std::exchange(head_, {}));
  frozen_logs_end_ = next_log_number_;
  head_started_ = now;
  warned_of_limits_ = false;
  log_bytes_ = 0;
  const std::shared_ptr<const RecordWriter> log = std::exchange(log_, nullptr);
  lock.unlock();
  return log ? log->Sync() : Status();
}

Status SeriesStore::Checkpoint(Time now, const std::function<Status(const SeriesChanges&)>& receive_changes) {
  RETURN_IF_ERROR(Freeze(now));
  RETURN_IF_ERROR(ReportChanges(receive_changes));

  // Only this thread replaces frozen_, and nothing changes what it points to.
  Partitions::Writer writer(partitions_);
  for (const std::string& node : frozen_->Nodes()) {
    Columns columns;
    frozen_->Read(node, [](uint16_t, std::string_view) { return true; }, Time::min(), columns);
    for (auto& [id, points] : columns) SortKeepingFirst(points);
    RETURN_IF_ERROR(writer.Add(node, columns));
  }
  RETURN_IF_ERROR(writer.Finish());

  ASSIGN_OR_RETURN(const auto numbers, ListRecordFiles(log_folder_));
  for (const uint64_t number : numbers) {
    if (number < frozen_logs_end_) RETURN_IF_ERROR(RemoveFile(RecordFilePath(log_folder_, number)));
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Head> older = TakeWritten();
  written_ = std::exchange(frozen_, nullptr);
  lock.unlock();
  return {};
}

std::shared_ptr<const Head> SeriesStore::TakeWritten() {
  if (written_) horizon_ = std::max(horizon_, written_->horizon());
  return std::exchange(written_, nullptr);
}

Result<int64_t> SeriesStore::Expire(const Retention& retention, Time now) {
  std::unique_lock lock(mutex_);
  // It must not go on showing what has expired either.
  const bool needless = now - head_started_ > kWrittenHeadKept || horizon_ < now - kShortestRetention;
  const std::shared_ptr<const Head> written = needless ? TakeWritten() : nullptr;
  lock.unlock();
  return partitions_.Expire(now - retention.age, retention.bytes, now - kShortestRetention);
}

}  // namespace fleetlens
