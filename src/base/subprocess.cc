#include "base/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr int64_t kLargestOutput = 2 * kGiB;
constexpr int kStreamingPipeSize = kMiB;
constexpr int kStopCheckMillis = 100;

struct Pipe {
  UniqueFd read;
  UniqueFd write;
};

Result<Pipe> MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("create", "a pipe");
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> Spawn(const Command& command, const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);

  // We block the stop signals and ignore SIGPIPE; a child would inherit both.
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t pid = 0;
  const std::string& program = command.arguments.front();
  const int error =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, NullTerminated(command.arguments).data(),
                  NullTerminated(command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  errno = error;
  return SystemError("run", program);
}

// Passes on what one read(2) of `fd` gives. False once the other side has closed it.
template <typename Receive>
bool ReadPiece(int fd, Receive receive) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(fd, buffer.data(), buffer.size());
  if (count > 0) receive(std::string_view(buffer.data(), static_cast<size_t>(count)));
  return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

}  // namespace

Result<Subprocess> Subprocess::Start(const Command& command) {
  ASSIGN_OR_RETURN(Pipe input, MakePipe());
  ASSIGN_OR_RETURN(Pipe output, MakePipe());
  ASSIGN_OR_RETURN(Pipe errors, MakePipe());
  Subprocess child;
  ASSIGN_OR_RETURN(child.pid_, Spawn(command, {input.read.get(), output.write.get(), errors.write.get()}));
  child.input_ = std::move(input.write);
  child.output_ = std::move(output.read);
  child.errors_ = std::move(errors.read);
  return child;
}

Subprocess::Subprocess(Subprocess&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      exit_status_(other.exit_status_),
      input_(std::move(other.input_)),
      output_(std::move(other.output_)),
      errors_(std::move(other.errors_)) {}

Subprocess::~Subprocess() {
  Signal(SIGKILL);
  Wait(1s);
}

void Subprocess::Signal(int signal) const {
  if (pid_ != 0) kill(-pid_, signal);
}

std::optional<int> Subprocess::Wait(Duration patience) {
  const auto deadline = SteadyClock::now() + patience;
  while (pid_ != 0) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      pid_ = 0;
      exit_status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (SteadyClock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    } else {
      break;
    }
  }
  return exit_status_;
}

bool ReadSome(int fd, std::string& into) {
  return ReadPiece(fd, [&](std::string_view piece) { into += piece; });
}

Result<CommandOutput> RunCommand(const Command& command, Duration timeout, const std::stop_token& stop,
                                 const OutputSink& sink) {
  const auto deadline = SteadyClock::now() + timeout;
  const std::string_view name = BaseName(command.arguments.front());
  ASSIGN_OR_RETURN(Subprocess child, Subprocess::Start(command));
  child.CloseInput();

  // Otherwise the child and we would take turns at every 64 KiB. It is no matter if this is refused.
  if (sink) fcntl(child.output(), F_SETPIPE_SZ, kStreamingPipeSize);

  CommandOutput result;
  int64_t printed = 0;
  const auto take_output = [&](std::string_view piece) {
    printed += std::ssize(piece);
    if (sink) return sink(piece);
    result.output += piece;
  };
  std::array<pollfd, 2> streams = {pollfd{child.output(), POLLIN, 0}, pollfd{child.errors(), POLLIN, 0}};
  auto& [output, errors] = streams;
  while (SteadyClock::now() < deadline) {
    if (stop.stop_requested()) return Fail(ErrorCode::kUnavailable, "{} was stopped", name);
    if (output.fd < 0 && errors.fd < 0) {
      const auto status = child.Wait(Duration(kStopCheckMillis));
      if (!status) continue;
      result.exit_status = *status;
      return result;
    }
    if (poll(streams.data(), streams.size(), kStopCheckMillis) <= 0) continue;
    if (output.revents != 0 && !ReadPiece(output.fd, take_output)) output.fd = -1;
    if (errors.revents != 0 && !ReadSome(errors.fd, result.errors)) errors.fd = -1;
    if (printed + std::ssize(result.errors) > kLargestOutput)
      return Fail(ErrorCode::kFailed, "{} printed more than {}", name, FormatBytes(kLargestOutput));
  }
  return Fail(ErrorCode::kUnavailable, "{} did not finish within {}", name, FormatDuration(timeout));
}

std::optional<std::string> FindProgram(std::string_view name, std::string_view folders) {
  for (const std::string_view folder : Split(folders, ":")) {
    if (folder.empty()) continue;
    std::string path = JoinPath(folder, name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace fleetlens
