// The ledger is the permanent record: runs, what they used, and what stood behind each node's name.
// The *_table.h files beside this one hold its queries; migrations/ has its tables.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "store/database.h"

namespace fleetlens {

// Thread-safe. Reads see the last commit, and wait neither for a write nor for each other.
class Ledger {
 public:
  // Creates the file if it is missing. One that is damaged, or newer than we are, is refused untouched.
  static Result<std::unique_ptr<Ledger>> Open(const std::string& path);

  // Runs `body` in a transaction, which is on disk when this returns.
  Status Write(const std::function<Status(Database&)>& body);

  // Runs `body` on one snapshot, and returns its result. A thread always gets the same connection.
  template <typename Body>
  auto Read(Body body) const -> std::invoke_result_t<Body, Database&> {
    ASSIGN_OR_RETURN(Database* const reader, OwnReader());
    std::optional<std::invoke_result_t<Body, Database&>> result;
    RETURN_IF_ERROR(reader->Transaction([&] {
      result = body(*reader);
      return Status();
    }));
    return *std::move(result);
  }

 private:
  Ledger(std::string path, Database writer) : path_(std::move(path)), writer_(std::move(writer)) {}

  Result<Database*> OwnReader() const;

  const std::string path_;
  std::mutex writer_mutex_;
  Database writer_;
  mutable std::mutex readers_mutex_;
  mutable std::map<std::thread::id, Database> readers_;  // A server's threads last as long as it does.
};

// Small facts that outlive a restart, such as how far accounting has been read.
Result<std::optional<int64_t>> GetFact(Database& database, std::string_view name);
Status SetFact(Database& database, std::string_view name, int64_t value);

}  // namespace fleetlens
