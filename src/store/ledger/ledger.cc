#include "store/ledger/ledger.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "base/file.h"
#include "store/ledger/schema.h"

namespace fleetlens {
namespace {

// To read all of a larger one would make a restart slow. Each backup does.
constexpr int64_t kLargestCheckedLedger = 64 * kMiB;

// The write-ahead log grows for as long as a backup reads, and would otherwise keep that size.
constexpr int64_t kLargestIdleLog = 16 * kMiB;

constexpr const char* kIfLedgerIsDamaged = "stop the server and restore a backup";

}  // namespace

Result<std::unique_ptr<Ledger>> Ledger::Open(const std::string& path) {
  // SQLite would make it readable by all, and it may hold what Slurm keeps private.
  RETURN_IF_ERROR(OpenFile(path, O_RDWR | O_CREAT, 0600));
  const auto scrutiny =
      FileSize(path) <= kLargestCheckedLedger ? Database::Scrutiny::kWhole : Database::Scrutiny::kFirstPages;
  auto writer = Database::Open(path, LedgerSchema(), Database::IfMissing::kFail, scrutiny);
  if (!writer && writer.error().code == ErrorCode::kInvalid) {
    return Fail(ErrorCode::kFailed,
                "{}; it is untouched: restore a backup, or move it away to start a new ledger",
                writer.error().message);
  }
  if (!writer) return std::unexpected(writer.error());
  writer->FailOnDamage(kIfLedgerIsDamaged);
  RETURN_IF_ERROR(
      writer->Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"));
  RETURN_IF_ERROR(writer->Script(fmt::format("PRAGMA journal_size_limit = {}", kLargestIdleLog)));
  return std::unique_ptr<Ledger>(new Ledger(path, *std::move(writer)));
}

Result<Database*> Ledger::OwnReader() const {
  const std::lock_guard lock(readers_mutex_);
  const std::thread::id thread = std::this_thread::get_id();
  if (!readers_.contains(thread)) {
    ASSIGN_OR_RETURN(Database reader, Database::Open(path_, LedgerSchema(), Database::IfMissing::kFail));
    reader.FailOnDamage(kIfLedgerIsDamaged);
    // Every commit empties a reader's cache, so a larger one would only hold memory.
    RETURN_IF_ERROR(reader.Script("PRAGMA query_only = ON; PRAGMA cache_size = -512"));
    readers_.emplace(thread, std::move(reader));
  }
  return &readers_.at(thread);
}

Status Ledger::Write(const std::function<Status(Database&)>& body) {
  const std::lock_guard lock(writer_mutex_);
  return writer_.Transaction([&] { return body(writer_); });
}

Result<std::optional<int64_t>> GetFact(Database& database, std::string_view name) {
  std::optional<int64_t> value;
  RETURN_IF_ERROR(database.Query("SELECT value FROM facts WHERE name = ?", {name},
                                 [&](SqlRow& row) { row.Scan(value); }));
  return value;
}

Status SetFact(Database& database, std::string_view name, int64_t value) {
  return database.Execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", {name, value});
}

}  // namespace fleetlens
