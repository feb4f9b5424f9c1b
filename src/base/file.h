// Files and folders, by path. Errors name the path.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace fleetlens {

// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept;
  ~UniqueFd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

std::string JoinPath(std::string_view folder, std::string_view name);
std::string_view ParentPath(std::string_view path);
std::string_view BaseName(std::string_view path);

// open(2), always with O_CLOEXEC.
Result<UniqueFd> OpenFile(const std::string& path, int flags, mode_t mode = 0600);

Result<std::string> ReadFile(const std::string& path);

// A file that a person saved, as DecodeText makes it.
Result<std::string> ReadTextFile(const std::string& path);

// Writes all of `data`. `name` is for the error.
Status WriteAll(int fd, std::string_view data, std::string_view name);

// After a crash the file has its old or its new content, never a part.
Status WriteFileAtomically(const std::string& path, std::string_view content, mode_t mode);

// Creates `path` and its missing parents, for the owner alone.
Status CreateFolders(const std::string& path);

// Makes the creation and removal of the folder's entries durable.
Status SyncFolder(const std::string& path);

enum class Entries : uint8_t { kAll, kFolders };

// The names in a folder, sorted. A link counts as what it points to.
Result<std::vector<std::string>> ListFolder(const std::string& path, Entries entries = Entries::kAll);

// A file that is already gone is no error.
Status RemoveFile(const std::string& path);

bool PathExists(const std::string& path);
std::optional<int64_t> FileSize(const std::string& path);

// An exclusive lock that lasts until the descriptor is closed or the process dies.
// kInUse if someone else holds it.
Result<UniqueFd> LockFile(const std::string& path);

}  // namespace fleetlens
