#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/utf8.h"

namespace fleetlens {
namespace {

bool IsFolder(DIR* parent, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  struct stat status{};
  return fstatat(dirfd(parent), entry.d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace

UniqueFd& UniqueFd::operator=(UniqueFd&& other) noexcept {
  const UniqueFd previous(std::exchange(fd_, std::exchange(other.fd_, -1)));
  return *this;
}

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += folder;
  if (!path.ends_with('/')) path += '/';
  path += name;
  return path;
}

std::string_view ParentPath(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Result<UniqueFd> OpenFile(const std::string& path, int flags, mode_t mode) {
  UniqueFd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) return SystemError("open", path);
  return fd;
}

Result<std::string> ReadFile(const std::string& path) {
  ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(path, O_RDONLY));
  std::string content;
  std::array<char, 16384> buffer;
  while (true) {
    const ssize_t count = read(fd.get(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count > 0) content.append(buffer.data(), static_cast<size_t>(count));
    if (count < 0 && errno != EINTR) return SystemError("read", path);
  }
}

Result<std::string> ReadTextFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return DecodeText(bytes);
}

Status WriteAll(int fd, std::string_view data, std::string_view name) {
  while (!data.empty()) {
    const ssize_t count = write(fd, data.data(), data.size());
    if (count >= 0) data.remove_prefix(static_cast<size_t>(count));
    if (count < 0 && errno != EINTR) return SystemError("write", name);
  }
  return {};
}

Status WriteFileAtomically(const std::string& path, std::string_view content, mode_t mode) {
  const std::string temporary = path + ".tmp";
  RETURN_IF_ERROR(RemoveFile(temporary));
  ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(temporary, O_WRONLY | O_CREAT | O_EXCL, mode));
  RETURN_IF_ERROR(WriteAll(fd.get(), content, temporary));
  if (fsync(fd.get()) != 0) return SystemError("sync", temporary);
  if (rename(temporary.c_str(), path.c_str()) != 0) return SystemError("replace", path);
  return SyncFolder(std::string(ParentPath(path)));
}

Status CreateFolders(const std::string& path) {
  const std::string parent(ParentPath(path));
  if (parent != path && !PathExists(parent)) RETURN_IF_ERROR(CreateFolders(parent));
  if (mkdir(path.c_str(), 0700) == 0) return SyncFolder(parent);
  if (errno != EEXIST) return SystemError("create the folder", path);
  return {};
}

Status SyncFolder(const std::string& path) {
  ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(path, O_RDONLY | O_DIRECTORY));
  if (fsync(fd.get()) != 0) return SystemError("sync", path);
  return {};
}

Result<std::vector<std::string>> ListFolder(const std::string& path, Entries entries) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return SystemError("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (entries == Entries::kAll || IsFolder(folder.get(), *entry)) names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

Status RemoveFile(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) return SystemError("remove", path);
  return {};
}

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::optional<int64_t> FileSize(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status.st_size;
}

Result<UniqueFd> LockFile(const std::string& path) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(path, O_RDWR | O_CREAT));
  if (flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return fd;
  if (errno == EWOULDBLOCK) return Fail(ErrorCode::kInUse, "another process has locked {}", path);
  return SystemError("lock", path);
}

}  // namespace fleetlens
