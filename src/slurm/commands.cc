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

std::unexpected<Error> Failure(std::string_view program, const CommandOutput& result) {
  const std::string said = Ellipsize(Printable(Trim(result.errors)), 300);
  const auto is_said = [&](std::string_view sign) { return result.errors.contains(sign); };
  if (std::ranges::any_of(kSignsOfOutage, is_said)) {
    return Fail(ErrorCode::kUnavailable, "{} got no answer ({}); check that {} is running", program, said,
                program == "sacct" ? "slurmdbd" : "slurmctld");
  }
  return Fail(ErrorCode::kFailed, "{} exited with status {} ({}); check that it works for user {}", program,
              result.exit_status, said, CurrentUserName());
}

}  // namespace

Result<std::string> Commands::Run(std::string_view program, std::vector<std::string> arguments, Output output,
                                  const std::stop_token& stop) const {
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
  arguments.insert(arguments.begin(), *path);
  const Command command{std::move(arguments), EnvironmentFor(conf_path, output)};
  ASSIGN_OR_RETURN(CommandOutput result, RunCommand(command, timeout, stop));
  if (result.exit_status != 0) return Failure(program, result);
  return std::move(result.output);
}

}  // namespace fleetlens::slurm
