#include "collect/host/mount_table.h"

#include <fcntl.h>
#include <poll.h>

#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

// The kernel writes blanks and backslashes in octal, as "\040".
std::string Unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.size() >= 4 && text[0] == '\\' && IsDigits(text.substr(1, 3))) {
      plain += static_cast<char>((text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0'));
      text.remove_prefix(4);
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

bool IsReadOnly(std::string_view options) { return Cut(options, ",").first == "ro"; }

// "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG]... - TYPE DEVICE OPTIONS"; the device can be empty.
std::optional<Mount> ParseMount(std::string_view line) {
  const auto [front, back] = Cut(line, " - ");
  const auto mount = Split(front, " ");
  const auto filesystem = Split(back, " ");
  if (mount.size() < 6 || filesystem.size() < 3 || !mount[4].starts_with('/')) return std::nullopt;
  return Mount{.device = Unescape(filesystem[1]),
               .point = Unescape(mount[4]),
               .type = std::string(filesystem[0]),
               .read_only = IsReadOnly(mount[5]) || IsReadOnly(filesystem[2])};
}

}  // namespace

bool MountTable::IsStale(Time now) const {
  pollfd change{.fd = file_.get(), .events = POLLPRI};
  return read_.IsOver(now) || poll(&change, 1, 0) > 0;
}

Status MountTable::Read(Time now, std::vector<Mount>& mounts) {
  read_.Start(now, kScanPeriod);
  file_ = UniqueFd();
  std::string path = JoinPath(procfs_, "1/mountinfo");
  Result<UniqueFd> file = OpenFile(path, O_RDONLY);
  if (!file) {
    path = JoinPath(procfs_, "self/mountinfo");
    file = OpenFile(path, O_RDONLY);
  }
  ASSIGN_OR_RETURN(file_, std::move(file));
  ASSIGN_OR_RETURN(const std::string_view text, buffer_.Read(file_, path));
  if (text.empty()) return Invalid("{} is empty", path);
  return KernelFile(path, buffer_).ForEachLineOf(text, [&](std::string_view line) {
    std::optional<Mount> mount = ParseMount(line);
    if (!mount) return false;
    mounts.push_back(*std::move(mount));
    return true;
  });
}

}  // namespace fleetlens
