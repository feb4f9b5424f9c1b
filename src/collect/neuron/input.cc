#include "collect/neuron/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/periodic.h"
#include "base/subprocess.h"

namespace fleetlens::neuron {
namespace {

constexpr Duration kPause = 250ms;

// Reads until the input ends, pauses or we are stopped, and says whether it has ended.
bool ReadAvailable(const UniqueFd& input, Inbox& inbox, const std::stop_token& stop) {
  std::string bytes;
  pollfd wanted{input.get(), POLLIN, 0};
  while (!stop.stop_requested() && poll(&wanted, 1, static_cast<int>(kPause.count())) > 0) {
    bytes.clear();
    if (!ReadSome(input.get(), bytes)) return true;
    inbox.Append(bytes);
  }
  return false;
}

// Whether more can come through `input` after its end. A FIFO's next writer finds it too, and closing it
// between two writers would lose what the second had written.
bool CanContinue(const std::string& path, const UniqueFd& input) {
  struct stat opened{};
  struct stat named{};
  if (fstat(input.get(), &opened) != 0 || stat(path.c_str(), &named) != 0) return false;
  const bool truncated = S_ISREG(opened.st_mode) && opened.st_size < lseek(input.get(), 0, SEEK_CUR);
  return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino && !truncated;
}

// Reports carry no time, so those in a file that nobody has written to lately would pass for current.
void SkipIfAbandoned(const UniqueFd& input) {
  struct stat facts{};
  if (fstat(input.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return;
  if (Now() - FromUnixSeconds(facts.st_mtime) > Patience(Duration::zero())) lseek(input.get(), 0, SEEK_END);
}

void Follow(const std::string& path, UniqueFd input, Inbox& inbox, const std::stop_token& stop) {
  SkipIfAbandoned(input);
  while (!stop.stop_requested()) {
    // Asked first, so that what was written before the file was replaced is still read.
    const bool replaced = !CanContinue(path, input);
    if (ReadAvailable(input, inbox, stop)) SleepFor(kPause, stop);
    if (!replaced) continue;
    if (auto next = OpenInput(path)) {
      inbox.EndStream();
      input = *std::move(next);
    } else {
      inbox.SetFault(next.error());
    }
  }
}

}  // namespace

Result<UniqueFd> OpenInput(const std::string& path) {
  if (path == "-") {
    UniqueFd copy(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!copy) return SystemError("read", "standard input");
    return copy;
  }
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDONLY | O_NONBLOCK));
  if (struct stat facts{}; fstat(file.get(), &facts) == 0 && S_ISDIR(facts.st_mode))
    return Invalid("{} is a folder", path);
  return file;
}

void ReadInput(const std::string& path, UniqueFd input, bool follow, Inbox& inbox,
               const std::stop_token& stop) {
  if (follow && path != "-") {
    Follow(path, std::move(input), inbox, stop);
  } else {
    for (bool ended = false; !ended && !stop.stop_requested();) ended = ReadAvailable(input, inbox, stop);
    inbox.EndStream();
    if (follow)
      inbox.SetFault({.message = "standard input has ended; restart the agent with neuron-monitor"});
  }
  inbox.Close();
}

}  // namespace fleetlens::neuron
