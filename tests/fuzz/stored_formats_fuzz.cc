// What the server and the agent store: chunks, records of the series log, the ledger's usage and hours,
// zstd's frames, record files, a queue's folder, and the names of partitions. The first line says which the
// rest is.
#include <zlib.h>

#include <filesystem>

#include "analysis/summary.h"
#include "analysis/track.h"
#include "base/file.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "net/disk_queue.h"
#include "store/compression.h"
#include "store/ledger/hour_table.h"
#include "store/ledger/schema.h"
#include "store/ledger/usage_codec.h"
#include "store/series/buckets.h"
#include "store/series/head.h"
#include "store/series/partitions.h"

namespace fleetlens {
namespace {

const SeriesQuery kLastHour{.span = {kFuzzNow - 1h, kFuzzNow}, .step = 1min};

std::string EmptyFolder() {
  std::string folder = JoinPath(ScratchFolder(), "folder");
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  return folder;
}

void FuzzChunk(std::string_view bytes) {
  Columns columns;
  if (!Accepted(DecodeChunk(Compress(bytes), FilterFor(kLastHour), columns))) return;
  Columns again;
  Require(DecodeChunk(EncodeChunk(columns), FilterFor(kLastHour), again) && again == columns,
          "a chunk makes the round trip");
  ToSeries("n1", std::move(columns), kLastHour);
}

void FuzzBatches(std::string_view record) {
  const auto batches = DecodeBatches(record);
  if (!Accepted(batches)) return;
  Require(DecodeBatches(EncodeBatches(*batches)) == *batches, "batches make the round trip");
  Head head;
  for (const NodeBatch& batch : *batches) head.Append(batch);
  for (const std::string& node : head.Nodes()) {
    Columns columns;
    head.Read(node, FilterFor(kLastHour), kLastHour.span.from, columns);
    ToSeries(node, std::move(columns), kLastHour);
  }
}

void FuzzUsage(std::string_view bytes) {
  const auto usage = DecodeUsage(Compress(bytes));
  if (!Accepted(usage)) return;
  Require(DecodeUsage(EncodeUsage(*usage)).has_value(), "a usage can be stored again");
  Usage joined = *usage;
  Extend(joined, *usage);
  Job job{.job_id = "7", .phase = JobPhase::kActive, .start = kFuzzNow - 1h};
  job.shares = {{.node = "n1", .cpus = 4, .gpus = 1}, {.node = "n2", .whole = true}};
  HeadlineOf(Summarize(job, joined, kFuzzNow));
}

Database LedgerOfOneHour() {
  Database ledger =
      Database::Open(WriteScratch("ledger.db", ""), LedgerSchema(), Database::IfMissing::kFail).value();
  const waste::NodeHour hour{.start = kLastHour.span.from,
                             .uses = {{.machine = {.node = "n1"}, .slices = {{.span = kLastHour.span}}}}};
  Require(SaveNodeHour(ledger, "n1", hour, false) && ledger.Script("PRAGMA synchronous = OFF"),
          "the ledger can be written");
  return ledger;
}

void FuzzHour(std::string_view bytes) {
  static Database ledger = LedgerOfOneHour();
  Require(ledger.Execute("UPDATE machine_hours SET slices = ?", {Blob{bytes}}).has_value(),
          "the hour can be replaced");
  Accepted(LoadMachineHours(
      ledger, kLastHour.span, [](const waste::Machine&, std::span<const waste::Slice> slices) {
        for (const waste::Slice& slice : slices)
          Require(slice.amount >= 0 && !NameOf(slice.use).empty(), "a slice is of an amount and a use");
      }));
}

// With a true frame for each line, so that the input need not find checksums.
std::string AsRecords(std::string_view lines) {
  std::string bytes = "fleetlens queue 1\n";
  for (const std::string_view line : Split(lines, "\n")) {
    const auto checksum = crc32_z(line.size() + 1, reinterpret_cast<const Bytef*>(line.data()), line.size());
    const std::array frame = {static_cast<uint32_t>(line.size()), static_cast<uint32_t>(checksum)};
    bytes.append(reinterpret_cast<const char*>(frame.data()), sizeof frame).append(line);
  }
  return bytes;
}

// The parts are the cursor, records, the bytes after them, and a whole second file.
void FuzzQueue(std::string_view text) {
  const std::vector<std::string> parts = Parts(text, 4);
  const std::string folder = EmptyFolder();
  WriteScratch("folder/cursor", parts[0]);
  WriteScratch("folder/000000000001.log", AsRecords(parts[1]) + parts[2]);
  WriteScratch("folder/000000000002.log", parts[3]);
  auto queue = DiskQueue::Open(folder, {});
  if (!Accepted(queue)) return;
  Require(queue->Push("the newest").has_value(), "a damaged queue still takes records");
  std::string last;
  for (auto records = queue->Oldest(100); !records.empty(); records = queue->Oldest(100)) {
    last = records.back();
    queue->Pop();
  }
  Require(last == "the newest" && queue->bytes() == 0, "a damaged queue drains");
}

// A file's name, and then its content.
void FuzzPartition(std::string_view text) {
  const std::string_view name = TakeLine(text);
  if (name.empty() || name.size() > 100 || name.starts_with('.') || name.contains('/') || name.contains('\0'))
    return;
  Partitions partitions(EmptyFolder());
  WriteScratch(JoinPath("folder", name), text);
  Accepted(partitions.Horizon());
  Columns columns;
  Accepted(Partitions::Reader(partitions, kLastHour.span).Read("n1", FilterFor(kLastHour), columns));
  Accepted(partitions.Expire(kFuzzNow, 0, kFuzzNow));
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string_view format = TakeLine(input);
  if (format == "chunk") FuzzChunk(input);
  if (format == "batches") FuzzBatches(input);
  if (format == "usage") FuzzUsage(input);
  if (format == "hour") FuzzHour(input);
  if (format == "zstd") Accepted(Decompress(input));
  if (format == "queue") FuzzQueue(input);
  if (format == "partition") FuzzPartition(input);
}

}  // namespace fleetlens
