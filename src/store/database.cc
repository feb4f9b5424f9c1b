#include "store/database.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>

#include "base/file.h"

namespace fleetlens {
namespace {

constexpr int kBusyTimeoutMillis = 30'000;
constexpr int kHighestFormat = 255;  // Beyond it is a garbled header, and no newer release.
constexpr int kPagesInStep = 1024;
constexpr size_t kMostStatements = 512;  // A listing's filters and orders make far more than that.

struct Binder {
  sqlite3_stmt* statement;
  int index;

  // A null pointer, which an empty view may have, would bind NULL.
  static const char* Data(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  int operator()(std::monostate) const { return sqlite3_bind_null(statement, index); }
  int operator()(int64_t number) const { return sqlite3_bind_int64(statement, index, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, index, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, Data(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, Data(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
  }
};

// A garbled name in the schema's own page shows only as a statement that no longer fits it.
bool MeansDamage(int code, std::string_view cause) {
  if (code != SQLITE_ERROR) return code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  return cause.starts_with("no such table") || cause.starts_with("no such column") ||
         cause.contains("has no column") || cause == "unsupported file format";
}

// SQLite says SQLITE_FULL only of a write, and not when it cannot make or extend one of its files.
bool RanOutOfSpace(sqlite3* connection) {
  const int code = sqlite3_errcode(connection);
  const int cause = sqlite3_system_errno(connection);
  return sqlite3_extended_errcode(connection) == SQLITE_IOERR_SHMSIZE ||
         ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && (cause == ENOSPC || cause == EDQUOT));
}

}  // namespace

void SqlRow::Next(int64_t& target) { target = sqlite3_column_int64(statement_, column_++); }
void SqlRow::Next(double& target) { target = sqlite3_column_double(statement_, column_++); }

void SqlRow::Next(std::string& target) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  const auto size = static_cast<size_t>(sqlite3_column_bytes(statement_, column_++));
  target = std::string_view(data, size);
}

bool SqlRow::SkipIfNull() {
  const bool null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  if (null) ++column_;
  return null;
}

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Database> Database::Connect(const std::string& path, IfMissing if_missing, const char* vfs) {
  // Its statistics would take a lock, shared by all threads, at each allocation.
  [[maybe_unused]] static const int kConfigured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  Database database;
  database.path_ = path;
  const int create = if_missing == IfMissing::kCreate ? SQLITE_OPEN_CREATE : 0;
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | create, vfs);
  database.connection_.reset(connection);
  if (code != SQLITE_OK) return database.LastError();
  sqlite3_busy_timeout(connection, kBusyTimeoutMillis);
  return database;
}

Result<Database> Database::Open(const std::string& path, const Schema& schema, IfMissing if_missing,
                                Scrutiny scrutiny) {
  ASSIGN_OR_RETURN(Database database, Connect(path, if_missing));
  // Closing would otherwise move the log that a crash has left into a file that is refused.
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  RETURN_IF_ERROR(database.Migrate(schema, scrutiny));
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  return database;
}

Result<Database> Database::Snapshot(const std::string& path, const std::string& copy,
                                    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Database from, Connect(path, IfMissing::kFail));
  // A log that a crash has left stays as it is, since the file may be damaged, or a newer release's.
  if (FileSize(path + "-wal") > 0)
    sqlite3_db_config(from.connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  ASSIGN_OR_RETURN(Database to, Connect(copy, IfMissing::kCreate, "unix-none"));
  // The copy inherits a write-ahead log, which does without shared memory only in the exclusive mode.
  RETURN_IF_ERROR(
      to.Script("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF"));
  ASSIGN_OR_RETURN(const auto mode, Select<std::string>(from, "PRAGMA journal_mode", {}));
  // Outside a transaction, each commit of another makes the copying start again. With a write-ahead log
  // those are many, and a transaction holds up nobody. Without one they are few, and it would.
  const auto within_transaction = [&]() -> Status {
    RETURN_IF_ERROR(from.Execute("SELECT count(*) FROM sqlite_master"));
    return from.CopyPagesTo(to, stop);
  };
  RETURN_IF_ERROR(mode.front() == "wal" ? from.Transaction(within_transaction) : from.CopyPagesTo(to, stop));
  to.path_ = path;  // Any damage that is found in it came from there.
  return to;
}

Status Database::CopyPagesTo(Database& copy, const std::stop_token& stop) {
  sqlite3_backup* backup = sqlite3_backup_init(copy.connection_.get(), "main", connection_.get(), "main");
  if (backup == nullptr) return copy.LastError();
  int code = SQLITE_OK;
  while (code == SQLITE_OK && !stop.stop_requested()) code = sqlite3_backup_step(backup, kPagesInStep);
  const int cause = errno;
  sqlite3_backup_finish(backup);
  switch (code) {
    case SQLITE_DONE: return {};
    case SQLITE_OK: return Interrupted();
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return Invalid("{} is damaged: {}", path_, sqlite3_errstr(code));
    case SQLITE_FULL: return copy.LastError();
    default:
      return Fail(ErrorCode::kFailed, "cannot copy {} to {}: {}", path_, copy.path_,
                  code % 256 == SQLITE_IOERR ? std::generic_category().message(cause) : sqlite3_errstr(code));
  }
}

Status Database::CheckIntegrity(const std::stop_token& stop) {
  const std::stop_callback interrupt(stop, [this] { sqlite3_interrupt(connection_.get()); });
  const auto faults = Select<std::string>(*this, "PRAGMA quick_check(1)", {});
  if (stop.stop_requested()) return Interrupted();
  RETURN_IF_ERROR(faults);
  const std::string_view fault = faults->front();
  if (fault == "ok") return {};
  return Invalid("{} is damaged: {}", path_, fault.substr(fault.rfind('\n') + 1));  // After a heading.
}

Status Database::Migrate(const Schema& schema, Scrutiny scrutiny) {
  int32_t application_id = 0;
  int version = 0;
  bool has_tables = false;
  RETURN_IF_ERROR(
      Query("SELECT *, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id, pragma_user_version",
            {}, [&](SqlRow& row) { row.Scan(application_id, version, has_tables); }));
  if (version < 0 || version > kHighestFormat || (has_tables && application_id != schema.application_id)) {
    return Invalid("{} was not written by fleetlens", path_);
  }
  if (version > std::ssize(schema.migrations)) {
    return Fail(
        ErrorCode::kFailed,
        "{} has format {}, and this fleetlens knows formats up to {}; run the newer release that wrote it",
        path_, version, schema.migrations.size());
  }
  if (scrutiny == Scrutiny::kWhole) RETURN_IF_ERROR(CheckIntegrity({}));
  for (const std::string_view script : schema.migrations.subspan(static_cast<size_t>(version))) {
    ++version;
    RETURN_IF_ERROR(Transaction([&] {
      return Script(fmt::format("{}; PRAGMA application_id = {}; PRAGMA user_version = {}", script,
                                schema.application_id, version));
    }));
  }
  return {};
}

Status Database::Script(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    return LastError();
  return {};
}

Status Database::Execute(const std::string& sql, const std::vector<SqlValue>& parameters) {
  return Query(sql, parameters, [](SqlRow&) {});
}

Status Database::Query(const std::string& sql, const std::vector<SqlValue>& parameters,
                       const std::function<void(SqlRow&)>& receive) {
  ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> reset_at_exit(statement, sqlite3_reset);
  int index = 0;
  for (const SqlValue& parameter : parameters) {
    if (std::visit(Binder{statement, ++index}, parameter.value) != SQLITE_OK) return LastError();
  }
  int code = sqlite3_step(statement);
  for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
    SqlRow row(statement);
    receive(row);
  }
  if (code != SQLITE_DONE) return LastError();
  return {};
}

Status Database::Transaction(const std::function<Status()>& body) {
  // Not after the body, which may throw: an open transaction would make every later one fail.
  const auto roll_back = [](sqlite3* connection) {
    if (sqlite3_get_autocommit(connection) == 0)
      sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
  };
  RETURN_IF_ERROR(Execute("BEGIN"));
  const std::unique_ptr<sqlite3, decltype(roll_back)> unless_committed(connection_.get());
  RETURN_IF_ERROR(body());
  return Execute("COMMIT");
}

int64_t Database::last_inserted_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

Result<sqlite3_stmt*> Database::Prepare(const std::string& sql) {
  if (statements_.size() >= kMostStatements)
    std::erase_if(statements_, [](const auto& entry) { return sqlite3_stmt_busy(entry.second.get()) == 0; });
  auto& cached = statements_[sql];
  if (!cached) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
      return LastError();
    cached.reset(statement);
  }
  return cached.get();
}

std::unexpected<Error> Database::LastError() const {
  const std::string_view cause = sqlite3_errmsg(connection_.get());
  if (RanOutOfSpace(connection_.get()))
    return Fail(ErrorCode::kUnavailable, "{}: the disk is full; free some space", path_);
  const int code = sqlite3_errcode(connection_.get());
  if (MeansDamage(code, cause)) {
    if (damage_advice_.empty()) return Invalid("{} is damaged: {}", path_, cause);
    return Fail(ErrorCode::kFailed, "{} is damaged: {}; {}", path_, cause, damage_advice_);
  }
  switch (code) {
    case SQLITE_CANTOPEN:  // Where inodes have run out, errno does not tell.
      return Fail(ErrorCode::kFailed,
                  "{}: {}; check the rights to its folder, and free some space if the disk is full", path_,
                  cause);
    case SQLITE_FULL: return Fail(ErrorCode::kUnavailable, "{}: {}; free some space", path_, cause);
    case SQLITE_BUSY: return Fail(ErrorCode::kUnavailable, "{}: {}", path_, cause);
    default: return Fail(ErrorCode::kFailed, "{}: {}", path_, cause);
  }
}

std::string EscapeForLike(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace fleetlens
