// For LD_PRELOAD: kills the process at moment number $KILL_AT_MOMENT of the operations that match the
// extended glob $KILL_AT, and says where on standard error.
//
// An operation is "write PATH", "sync PATH", "unlink PATH", "rename PATH" or "sql STATEMENT". Its moments are
// before and after it, and the middle of a write. A statement that matches stands for the rest of its
// transaction too, with the writes of the commit.

#include <dlfcn.h>
#include <fnmatch.h>
#include <sqlite3.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

thread_local bool in_matching_transaction = false;

std::string PathOf(int fd) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(fd);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

bool Matches(const std::string& operation) {
  const char* glob = std::getenv("KILL_AT");
  return in_matching_transaction || (glob != nullptr && fnmatch(glob, operation.c_str(), FNM_EXTMATCH) == 0);
}

bool IsFatalMoment() {
  static std::atomic<long> seen = 0;
  const char* fatal = std::getenv("KILL_AT_MOMENT");
  return fatal != nullptr && ++seen == std::strtol(fatal, nullptr, 10);
}

void Die(const char* when, const std::string& operation) {
  const std::string line = std::string("killed ") + when + " " + operation + "\n";
  syscall(SYS_write, STDERR_FILENO, line.data(), line.size());
  kill(getpid(), SIGKILL);
}

template <typename Action>
auto Perform(const std::string& operation, Action action) {
  if (!Matches(operation)) return action();
  if (IsFatalMoment()) Die("before", operation);
  const auto outcome = action();
  if (IsFatalMoment()) Die("after", operation);
  return outcome;
}

template <typename Write>
ssize_t PerformWrite(int fd, size_t size, Write write) {
  const std::string operation = "write " + PathOf(fd);
  if (Matches(operation) && IsFatalMoment()) {
    write(size / 2);
    Die("amid", operation);
  }
  return Perform(operation, [&] { return write(size); });
}

template <typename Function>
Function* Real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library uses reserved names.
extern "C" {

ssize_t write(int fd, const void* bytes, size_t size) {
  return PerformWrite(fd, size, [&](size_t part) { return Real(write, "write")(fd, bytes, part); });
}

ssize_t pwrite64(int fd, const void* bytes, size_t size, off64_t offset) {
  return PerformWrite(fd, size,
                      [&](size_t part) { return Real(pwrite64, "pwrite64")(fd, bytes, part, offset); });
}

int fsync(int fd) {
  return Perform("sync " + PathOf(fd), [&] { return Real(fsync, "fsync")(fd); });
}

int fdatasync(int fd) {
  return Perform("sync " + PathOf(fd), [&] { return Real(fdatasync, "fdatasync")(fd); });
}

int unlink(const char* path) noexcept {
  return Perform(std::string("unlink ") + path, [&] { return Real(unlink, "unlink")(path); });
}

int rename(const char* from, const char* to) noexcept {
  return Perform(std::string("rename ") + from, [&] { return Real(rename, "rename")(from, to); });
}

int sqlite3_step(sqlite3_stmt* statement) {
  const char* sql = sqlite3_sql(statement);
  const std::string operation = std::string("sql ") + (sql != nullptr ? sql : "");
  in_matching_transaction = Matches(operation);
  const int outcome = Perform(operation, [&] { return Real(sqlite3_step, "sqlite3_step")(statement); });
  if (sqlite3_get_autocommit(sqlite3_db_handle(statement)) != 0) in_matching_transaction = false;
  return outcome;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
