// Other programs, started without a shell and never waited for without a deadline.
#pragma once

#include <sys/types.h>

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

struct Command {
  std::vector<std::string> arguments;    // The first is the program's path.
  std::vector<std::string> environment;  // All of it, as NAME=value.
};

// A running child with a pipe on each standard stream, in a process group of its own. Not thread-safe.
class Subprocess {
 public:
  static Result<Subprocess> Start(const Command& command);

  Subprocess(Subprocess&& other) noexcept;
  Subprocess& operator=(Subprocess&&) = delete;

  // Kills the group. A child that is stuck in the kernel is left behind, not waited for.
  ~Subprocess();

  int input() const { return input_.get(); }
  int output() const { return output_.get(); }
  int errors() const { return errors_.get(); }
  void CloseInput() { input_ = UniqueFd(); }

  // Sends a signal to the group, unless the child has been seen to exit.
  void Signal(int signal) const;

  // The exit status (128 + N for signal N), if the child exits within `patience`.
  std::optional<int> Wait(Duration patience);

 private:
  Subprocess() = default;

  pid_t pid_ = 0;
  std::optional<int> exit_status_;
  UniqueFd input_;
  UniqueFd output_;
  UniqueFd errors_;
};

struct CommandOutput {
  int exit_status = 0;
  std::string output;
  std::string errors;
};

// Takes a command's output as it comes, in pieces that may end anywhere.
using OutputSink = std::function<void(std::string_view piece)>;

// Runs a command to its end. A non-zero exit is no error here; running past `timeout` is kUnavailable.
// With a `sink`, the output goes there instead of into the result.
Result<CommandOutput> RunCommand(const Command& command, Duration timeout, const std::stop_token& stop = {},
                                 const OutputSink& sink = {});

// Appends what one read(2) of `fd` gives. False once the other side has closed it.
bool ReadSome(int fd, std::string& into);

// The path of the executable `name` in the first of the colon-separated folders that has it.
std::optional<std::string> FindProgram(std::string_view name, std::string_view folders);

}  // namespace fleetlens
