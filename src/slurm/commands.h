// Runs Slurm's commands so that nothing in our own environment changes what they print.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/subprocess.h"
#include "base/time.h"

namespace fleetlens::slurm {

enum class Output : uint8_t {
  kText,  // With times in seconds since the epoch.
  kJson,
};

enum class Sudo : uint8_t {
  kNo,
  kYes,       // Through `sudo -n`, which keeps of the environment what its rules say.
  kWithConf,  // And asks it to keep SLURM_CONF.
};

struct Commands {
  std::string conf_path;
  std::string bin_folder;  // Empty to look on the PATH and in the usual places.
  Duration timeout{};
  Sudo sudo = Sudo::kNo;

  // What `program` prints. kUnavailable if it could not reach its daemon in time, which another way of
  // asking would not either.
  Result<std::string> Run(std::string_view program, std::vector<std::string> arguments, Output output,
                          const std::stop_token& stop) const;

  // The same for output that is too large to hold. What `sink` was given is void if this fails.
  Status Stream(std::string_view program, std::vector<std::string> arguments, Output output,
                const std::stop_token& stop, const OutputSink& sink) const;

  // The two halves of Run, for a caller that knows some of the program's complaints.
  Result<CommandOutput> Try(std::string_view program, std::vector<std::string> arguments, Output output,
                            const std::stop_token& stop, const OutputSink& sink = {}) const;
  std::unexpected<Error> Failure(std::string_view program, const CommandOutput& result) const;
};

// Says whose output it was that could not be parsed.
template <typename T>
Result<T> Blame(std::string_view program, Result<T> parsed) {
  if (!parsed) return Wrap(fmt::format("cannot use the output of {}", program), parsed.error());
  return parsed;
}

}  // namespace fleetlens::slurm
