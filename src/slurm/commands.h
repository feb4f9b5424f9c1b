// Runs Slurm's commands so that nothing in our own environment changes what they print.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::slurm {

enum class Output : uint8_t {
  kText,  // With times in seconds since the epoch.
  kJson,
};

struct Commands {
  std::string conf_path;
  std::string bin_folder;  // Empty to look on the PATH and in the usual places.
  Duration timeout{};

  // What `program` prints. kUnavailable if it could not reach its daemon in time, which another way of
  // asking would not either.
  Result<std::string> Run(std::string_view program, std::vector<std::string> arguments, Output output,
                          const std::stop_token& stop) const;
};

}  // namespace fleetlens::slurm
