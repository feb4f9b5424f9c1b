#include "collect/neuron/monitor.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <csignal>
#include <vector>

#include "base/periodic.h"
#include "base/process.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace fleetlens::neuron {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Duration kFirstPause = 1s;
constexpr Duration kLongestPause = 1min;
constexpr Duration kGrace = 2s;
constexpr int kStopCheckMillis = 250;
constexpr size_t kErrorBytesKept = 300;

// Returns the file's path.
Result<std::string> WriteConfig(const MonitorOptions& options) {
  if (!options.folder.empty()) {
    std::string path = JoinPath(options.folder, "neuron-monitor.generated.json");
    if (WriteFileAtomically(path, options.config, 0600)) return path;
  }
  const std::string folder = GetEnv("TMPDIR");
  std::string path =
      JoinPath(folder.empty() ? "/tmp" : folder, fmt::format("fleetlens-neuron-{}.json", RandomHex(8)));
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL));
  if (Status written = WriteAll(file.get(), options.config, path); !written) {
    (void)RemoveFile(path);
    return std::unexpected(std::move(written).error());
  }
  return path;
}

// The keys in our environment were given for our own targets.
std::vector<std::string> EnvironmentWithoutKeys() {
  std::vector<std::string> environment = Environment();
  std::erase_if(environment, [](std::string_view entry) {
    const std::string_view name = Cut(entry, "=").first;
    return name == "AWS_ACCESS_KEY_ID" || name == "AWS_SECRET_ACCESS_KEY" || name == "AWS_SESSION_TOKEN";
  });
  return environment;
}

// Passes the child's reports on until it ends, falls silent or we are stopped, and returns what became of it.
std::string Relay(Subprocess& child, Duration patience, Inbox& inbox, const std::stop_token& stop) {
  std::array<pollfd, 2> streams = {pollfd{child.output(), POLLIN, 0}, pollfd{child.errors(), POLLIN, 0}};
  auto& [output, errors] = streams;
  std::string bytes;
  std::string last_words;
  std::optional<int> status;
  auto deadline = SteadyClock::now() + patience;
  while (!stop.stop_requested() && SteadyClock::now() < deadline) {
    // What it wrote is read before its exit is noted, though a child of its own may keep the pipes open.
    if (poll(streams.data(), streams.size(), kStopCheckMillis) <= 0) {
      if (status) break;
      status = child.Wait(0s);
      continue;
    }
    bytes.clear();
    if (output.revents != 0 && !ReadSome(output.fd, bytes)) output.fd = -1;
    if (inbox.Append(bytes)) deadline = SteadyClock::now() + patience;
    if (errors.revents != 0 && !ReadSome(errors.fd, last_words)) errors.fd = -1;
    if (last_words.size() > kErrorBytesKept) last_words.erase(0, last_words.size() - kErrorBytesKept);
  }
  const std::string fate = status ? fmt::format("exited with status {}", *status)
                                  : fmt::format("gave no report for {}", FormatDuration(patience));
  return Trim(last_words).empty() ? fate : fmt::format("{}, saying '{}'", fate, Trim(last_words));
}

// It always ends in an error, as neuron-monitor is meant to run for ever.
Status RunOnce(const MonitorOptions& options, const std::string& config_file, Inbox& inbox,
               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Subprocess child,
                   Subprocess::Start({{options.program, "-c", config_file}, EnvironmentWithoutKeys()}));
  child.CloseInput();
  const std::string fate = Relay(child, options.patience, inbox, stop);
  inbox.EndStream();
  child.Signal(SIGTERM);
  child.Wait(kGrace);
  return Fail(ErrorCode::kUnavailable, "{} {}; it will be started again", options.program, fate);
}

}  // namespace

void SuperviseMonitor(const MonitorOptions& options, Inbox& inbox, const std::stop_token& stop) {
  for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const auto start = SteadyClock::now();
    // Written for each start, since cleaners remove old temporary files.
    if (const auto config_file = WriteConfig(options)) {
      inbox.SetFault(RunOnce(options, *config_file, inbox, stop).error());
      (void)RemoveFile(*config_file);
    } else {
      inbox.SetFault(config_file.error());
    }
    if (SteadyClock::now() - start > options.patience + kLongestPause) pause = kFirstPause;
    if (!SleepFor(pause, stop)) return;
    inbox.CountRestart();
  }
}

}  // namespace fleetlens::neuron
