#include "setup/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

namespace fleetlens::setup {
namespace {

// Grafana and Prometheus run as other users, so CreateFolders will not do.
Status CreateOpenFolders(const std::string& path) {
  if (PathExists(path)) return {};
  if (const std::string parent(ParentPath(path)); parent != path) RETURN_IF_ERROR(CreateOpenFolders(parent));
  if (mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) return SystemError("create the folder", path);
  return {};
}

bool IsRegularFile(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

std::string YamlString(std::string_view text) {
  // YAML takes JSON's strings, but for these characters, which it forbids or reads as ends of lines.
  std::string quoted = ReplaceAll(JsonString(text), "\x7f", "\\x7f");
  for (int code = 0x80; code < 0xa0; ++code)
    quoted = ReplaceAll(quoted, std::string{'\xc2', static_cast<char>(code)}, fmt::format("\\x{:x}", code));
  for (const auto& [character, escaped] : {std::pair{"\u2028", "\\u2028"},
                                           {"\u2029", "\\u2029"},
                                           {"\ufeff", "\\ufeff"},
                                           {"\xef\xbf\xbe", "\\ufffe"},
                                           {"\xef\xbf\xbf", "\\uffff"}}) {
    quoted = ReplaceAll(quoted, character, escaped);
  }
  return quoted;
}

Result<std::vector<std::string>> WriteFiles(std::span<const File> files, bool force) {
  std::vector<const File*> due;
  std::vector<std::string> differing;
  for (const File& file : files) {
    if (PathExists(file.path)) {
      if (!IsRegularFile(file.path))
        return Invalid("{} is not a plain file; choose another --output", file.path);
      ASSIGN_OR_RETURN(const std::string old, ReadFile(file.path));
      // As two strings, GCC 12 sees a read beyond the end that is not there.
      if (std::string_view(old) == file.content) continue;
      if (!old.empty()) differing.push_back(file.path);
    }
    due.push_back(&file);
  }
  if (!force && !differing.empty()) {
    return Fail(
        ErrorCode::kFailed,
        "nothing was written, since there is other content in {}; choose another --output to compare, "
        "or add --force to replace it",
        Join(differing, ", "));
  }
  std::vector<std::string> written;
  for (const File* file : due) {
    RETURN_IF_ERROR(CreateOpenFolders(std::string(ParentPath(file->path))));
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(file->path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
    RETURN_IF_ERROR(WriteAll(fd.get(), file->content, file->path));
    written.push_back(file->path);
  }
  return written;
}

}  // namespace fleetlens::setup
