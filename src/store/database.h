// A thin layer over SQLite. Values reach SQL only as bound parameters.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/time.h"

struct sqlite3;
struct sqlite3_stmt;

namespace fleetlens {

struct Blob {
  std::string_view bytes;
};

// A parameter. It borrows text and blobs. Times and durations are stored in milliseconds.
struct SqlValue {
  // NOLINTBEGIN(google-explicit-constructor): parameters are written as a plain list.
  SqlValue(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  SqlValue(double number) : value(number) {}
  SqlValue(std::string_view text) : value(text) {}
  SqlValue(const std::string& text) : value(std::string_view(text)) {}
  SqlValue(Blob blob) : value(blob) {}
  SqlValue(Time time) : value(UnixMillis(time)) {}
  SqlValue(Duration duration) : value(duration.count()) {}
  template <typename T>
  SqlValue(const std::optional<T>& maybe) {
    if (maybe) value = SqlValue(*maybe).value;
  }
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::monostate, int64_t, double, std::string_view, Blob> value;
};

// One row of a result, read from left to right.
class SqlRow {
 public:
  explicit SqlRow(sqlite3_stmt* statement) : statement_(statement) {}

  template <typename... Targets>
  void Scan(Targets&... targets) {
    (Next(targets), ...);
  }

  template <typename T>
  T Get() {
    T target{};
    Next(target);
    return target;
  }

 private:
  void Next(int64_t& target);
  void Next(double& target);
  void Next(std::string& target);  // Text or a blob.
  void Next(int& target) { target = static_cast<int>(Get<int64_t>()); }
  void Next(bool& target) { target = Get<int64_t>() != 0; }
  void Next(Time& target) { target = FromUnixMillis(Get<int64_t>()); }
  void Next(Duration& target) { target = Duration(Get<int64_t>()); }
  template <typename T>
  void Next(std::optional<T>& target) {
    target = SkipIfNull() ? std::nullopt : std::optional(Get<T>());
  }
  bool SkipIfNull();

  sqlite3_stmt* statement_;
  int column_ = 0;
};

// What a file holds. Its version is the number of migrations that it has had.
struct Schema {
  int32_t application_id = 0;
  std::span<const std::string_view> migrations;  // Scripts. Append only: users' files have run the others.
};

// What long work returns once it has been asked to stop.
inline std::unexpected<Error> Interrupted() { return Fail(ErrorCode::kFailed, "it was interrupted"); }

// One connection. A damaged file gives kInvalid, a full disk kUnavailable. Not thread-safe.
class Database {
 public:
  enum class IfMissing : uint8_t { kCreate, kFail };
  enum class Scrutiny : uint8_t { kFirstPages, kWhole };

  // Opens the file and brings it up to date, each migration in a transaction. A file of another kind or
  // from a newer release is refused untouched. So is one that is damaged: in its first pages, or with
  // Scrutiny::kWhole anywhere.
  static Result<Database> Open(const std::string& path, const Schema& schema, IfMissing if_missing,
                               Scrutiny scrutiny = Scrutiny::kFirstPages);

  // From now on damage is kFailed, and its message ends in `advice`.
  void FailOnDamage(std::string advice) { damage_advice_ = std::move(advice); }

  // Copies the file at `path`, as of one moment and a few pages at a time, while others go on writing to it.
  // Nothing is migrated or synced. `copy` must not exist, and is returned open. It takes no locks, so it may
  // be on any file system, and nobody else may use it until it is closed.
  static Result<Database> Snapshot(const std::string& path, const std::string& copy,
                                   const std::stop_token& stop);

  // Reads the whole file. kInvalid if it is damaged.
  Status CheckIntegrity(const std::stop_token& stop);

  Status Script(const std::string& sql);
  Status Execute(const std::string& sql, const std::vector<SqlValue>& parameters = {});

  // `receive` may run other statements, but not this one.
  Status Query(const std::string& sql, const std::vector<SqlValue>& parameters,
               const std::function<void(SqlRow&)>& receive);

  // Commits if `body` succeeds. What it reads is one snapshot.
  Status Transaction(const std::function<Status()>& body);

  int64_t last_inserted_id() const;

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Database() = default;
  static Result<Database> Connect(const std::string& path, IfMissing if_missing, const char* vfs = nullptr);
  Status CopyPagesTo(Database& copy, const std::stop_token& stop);
  Status Migrate(const Schema& schema, Scrutiny scrutiny);
  Result<sqlite3_stmt*> Prepare(const std::string& sql);
  std::unexpected<Error> LastError() const;

  std::string path_;
  std::string damage_advice_;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

// A pattern that matches `text` alone, for LIKE with a backslash as its ESCAPE.
std::string EscapeForLike(std::string_view text);

// The rows of a query, each made by `convert`.
template <typename T>
Result<std::vector<T>> Select(
    Database& database, const std::string& sql, const std::vector<SqlValue>& parameters,
    T (*convert)(SqlRow&) = [](SqlRow& row) { return row.Get<T>(); }) {
  std::vector<T> rows;
  RETURN_IF_ERROR(database.Query(sql, parameters, [&](SqlRow& row) { rows.push_back(convert(row)); }));
  return rows;
}

}  // namespace fleetlens
