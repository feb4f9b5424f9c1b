#include "base/process.h"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "base/file.h"
#include "base/text.h"

namespace fleetlens {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> Environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

std::string ShortHostName() {
  utsname system{};
  uname(&system);
  return std::string(Cut(system.nodename, ".").first);
}

std::string CurrentUserName() { return UserName(getuid()); }

std::string UserName(unsigned uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer;
  getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? std::to_string(uid) : found->pw_name;
}

std::string DefaultDataFolder() {
  if (std::string named = GetEnv("FLEETLENS_DATA"); !named.empty()) return named;
  if (geteuid() == 0) return "/var/lib/fleetlens";
  const std::string state = GetEnv("XDG_STATE_HOME");
  return JoinPath(state.empty() ? JoinPath(GetEnv("HOME"), ".local/state") : state, "fleetlens");
}

std::string RandomHex(size_t bytes) {
  std::vector<uint8_t> random(bytes);
  // A guessable token is worse than no server; the call fails only on kernels before 3.17.
  if (getentropy(random.data(), random.size()) != 0) std::abort();
  std::string hex;
  for (const uint8_t byte : random) hex += fmt::format("{:02x}", byte);
  return hex;
}

void BlockStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void WaitForStopSignal() {
  const sigset_t signals = StopSignals();
  int signal = 0;
  sigwait(&signals, &signal);
}

}  // namespace fleetlens
