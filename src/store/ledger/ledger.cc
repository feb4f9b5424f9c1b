#include "store/ledger/ledger.h"

#include <fcntl.h>

#include "base/file.h"
#include "store/ledger/schema.h"

namespace fleetlens {

Result<std::unique_ptr<Ledger>> Ledger::Open(const std::string& path) {
  // SQLite would make it readable by all, and it may hold what Slurm keeps private.
  RETURN_IF_ERROR(OpenFile(path, O_RDWR | O_CREAT, 0600));
  auto writer = Database::Open(path, LedgerSchema(), Database::IfMissing::kFail);
  if (!writer && writer.error().code == ErrorCode::kInvalid) {
    return Fail(ErrorCode::kFailed,
                "{}; it is untouched: restore a backup, or move it away to start a new ledger",
                writer.error().message);
  }
  if (!writer) return std::unexpected(writer.error());
  RETURN_IF_ERROR(
      writer->Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"));

  ASSIGN_OR_RETURN(Database reader, Database::Open(path, LedgerSchema(), Database::IfMissing::kFail));
  RETURN_IF_ERROR(reader.Script("PRAGMA query_only = ON"));
  return std::unique_ptr<Ledger>(new Ledger(*std::move(writer), std::move(reader)));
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
