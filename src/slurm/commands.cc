#include "slurm/commands.h"

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/process.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens::slurm {
namespace {

// Variables like SQUEUE_STATES filter the output without a word, so only these are passed on.
constexpr auto kKeptVariables = std::to_array<const char*>(
    {"PATH", "HOME", "USER", "LOGNAME", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "SLURM_JWT", "SLURM_SACK_SOCKET"});

constexpr auto kSignsOfOutage =
    std::to_array<std::string_view>({"Unable to contact", "timed out", "Connection refused", "Zero Bytes",
                                     "persistent connection", "in standby mode", "temporarily unavailable"});

std::vector<std::string> EnvironmentFor(const std::string& conf_path, Output output) {
  // Without the second, long lists of array tasks are cut.
  std::vector<std::string> environment = {"SLURM_CONF=" + conf_path, "SLURM_BITSTR_LEN=0"};
  // With it, 22.05 can leave its JSON empty.
  if (output == Output::kText) environment.emplace_back("SLURM_TIME_FORMAT=%s");
  // It halves the output of the releases that know it.
  if (output == Output::kJson) environment.emplace_back("SLURM_JSON=compact");
  for (const char* name : kKeptVariables) {
    if (const std::string value = GetEnv(name); !value.empty()) {
      environment.push_back(fmt::format("{}={}", name, value));
    }
  }
  return environment;
}

std::string SearchPath(const Commands& commands) {
  if (!commands.bin_folder.empty()) return commands.bin_folder;
  const std::string path = GetEnv("PATH");
  return fmt::format("{}:/opt/slurm/bin:{}", path.empty() ? "/usr/bin" : path,
                     JoinPath(ParentPath(ParentPath(commands.conf_path)), "bin"));
}

// sudo words its refusals in many ways, and warns in the same manner while it goes ahead. But Slurm's
// commands say "error" when they fail.
bool IsRefusalBySudo(std::string_view errors) {
  return (errors.contains("sudo") || errors.contains("not allowed")) && !errors.contains("error: ");
}

// What starts the command line of `path`. A rule in sudoers names a program by its full path.
Result<std::vector<std::string>> Launcher(const Commands& commands, const std::string& path) {
  if (commands.sudo == Sudo::kNo) return std::vector{path};
  if (!path.starts_with('/'))
    return Fail(ErrorCode::kDenied, "sudo is not given '{}'; put its folder on the PATH in full", path);
  const auto sudo = FindProgram("sudo", fmt::format("{}:{}:/usr/bin", SearchPath(commands), GetEnv("PATH")));
  if (!sudo)
    return Fail(ErrorCode::kDenied, "cannot find sudo; install it, or run this as root without --sudo");
  if (commands.sudo == Sudo::kYes) return std::vector<std::string>{*sudo, "-n", path};
  return std::vector<std::string>{*sudo, "-n", "--preserve-env=SLURM_CONF", path};
}

}  // namespace

std::unexpected<Error> Commands::Failure(std::string_view program, const CommandOutput& result) const {
  const std::string said = Ellipsize(Printable(Trim(result.errors)), 300);
  const auto is_said = [&](std::string_view sign) { return result.errors.contains(sign); };
  if (std::ranges::any_of(kSignsOfOutage, is_said)) {
    return Fail(ErrorCode::kUnavailable, "{} got no answer ({}); check that {} is running", program, said,
                program == "sacct" ? "slurmdbd" : "slurmctld");
  }
  if (sudo != Sudo::kNo) {
    return Fail(
        IsRefusalBySudo(result.errors) ? ErrorCode::kDenied : ErrorCode::kFailed,
        "{0} failed under sudo ({1}); sudoers needs a rule like '{2} ALL=(root) NOPASSWD:{3} {4}', and "
        "{0} must find slurm.conf there",
        program, said, CurrentUserName(), sudo == Sudo::kWithConf ? "SETENV:" : "",
        FindProgram(program, SearchPath(*this)).value_or(std::string(program)));
  }
  return Fail(ErrorCode::kFailed, "{} exited with status {} ({}); check that it works for user {}", program,
              result.exit_status, said, CurrentUserName());
}

Result<std::string> Commands::Run(std::string_view program, std::vector<std::string> arguments, Output output,
                                  const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(CommandOutput result, Try(program, std::move(arguments), output, stop));
  if (result.exit_status != 0) return Failure(program, result);
  return std::move(result.output);
}

Status Commands::Stream(std::string_view program, std::vector<std::string> arguments, Output output,
                        const std::stop_token& stop, const OutputSink& sink) const {
  ASSIGN_OR_RETURN(const CommandOutput result, Try(program, std::move(arguments), output, stop, sink));
  if (result.exit_status != 0) return Failure(program, result);
  return {};
}

Result<CommandOutput> Commands::Try(std::string_view program, std::vector<std::string> arguments,
                                    Output output, const std::stop_token& stop,
                                    const OutputSink& sink) const {
  // Given no file, Slurm's commands would look for some cluster in the DNS.
  if (!PathExists(conf_path)) {
    return Fail(ErrorCode::kNotFound, "there is no slurm.conf at '{}'; set SLURM_CONF to it", conf_path);
  }
  const std::string folders = SearchPath(*this);
  const std::optional<std::string> path = FindProgram(program, folders);
  if (!path) {
    return Fail(ErrorCode::kNotFound, "cannot find {} in {}; install Slurm's commands, or name their folder",
                program, folders);
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> launcher, Launcher(*this, *path));
  arguments.insert(arguments.begin(), launcher.begin(), launcher.end());
  return RunCommand({std::move(arguments), EnvironmentFor(conf_path, output)}, timeout, stop, sink);
}

}  // namespace fleetlens::slurm
