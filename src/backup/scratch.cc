#include "backup/scratch.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/process.h"

namespace fleetlens::backup {
namespace {

constexpr size_t kRandomBytes = 6;

void RemoveIfPossible(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

Result<Scratch> Scratch::Create(const std::string& stem) {
  const std::string parent(ParentPath(stem));
  const std::string prefix = fmt::format("{}.partial-", BaseName(stem));
  for (const std::string& name : ListFolder(parent, Entries::kFolders).value_or(std::vector<std::string>())) {
    if (name.starts_with(prefix) && name.size() == prefix.size() + 2 * kRandomBytes)
      RemoveIfPossible(JoinPath(parent, name));
  }
  std::string path = JoinPath(parent, prefix + RandomHex(kRandomBytes));
  if (mkdir(path.c_str(), 0700) != 0) return SystemError("write in", parent);
  return Scratch(std::move(path));
}

Scratch::~Scratch() {
  if (!path_.empty()) RemoveIfPossible(path_);
}

}  // namespace fleetlens::backup
