#include "store/database.h"

#include <sqlite3.h>

namespace fleetlens {
namespace {

constexpr int kBusyTimeoutMillis = 30'000;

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

Result<Database> Database::Open(const std::string& path, const Schema& schema, IfMissing if_missing) {
  Database database;
  database.path_ = path;
  const int create = if_missing == IfMissing::kCreate ? SQLITE_OPEN_CREATE : 0;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &connection,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | create, nullptr);
  database.connection_.reset(connection);
  if (code != SQLITE_OK) return database.LastError();
  sqlite3_busy_timeout(connection, kBusyTimeoutMillis);
  RETURN_IF_ERROR(database.Migrate(schema));
  return database;
}

Status Database::Migrate(const Schema& schema) {
  int32_t application_id = 0;
  int version = 0;
  bool has_tables = false;
  RETURN_IF_ERROR(
      Query("SELECT *, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id, pragma_user_version",
            {}, [&](SqlRow& row) { row.Scan(application_id, version, has_tables); }));
  if (version < 0 || (has_tables && application_id != schema.application_id)) {
    return Invalid("{} was not written by fleetlens", path_);
  }
  if (version > std::ssize(schema.migrations)) {
    return Fail(
        ErrorCode::kFailed,
        "{} has format {}, and this fleetlens knows formats up to {}; run the newer release that wrote it",
        path_, version, schema.migrations.size());
  }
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
  switch (sqlite3_errcode(connection_.get())) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return Invalid("{} is damaged: {}", path_, cause);
    case SQLITE_FULL: return Fail(ErrorCode::kUnavailable, "{}: {}; free some space", path_, cause);
    case SQLITE_BUSY: return Fail(ErrorCode::kUnavailable, "{}: {}", path_, cause);
    default: return Fail(ErrorCode::kFailed, "{}: {}", path_, cause);
  }
}

}  // namespace fleetlens
