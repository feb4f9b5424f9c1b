// Whether Slurm answers what the server asks of it.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "setup/doctor/diagnosis.h"
#include "setup/doctor/slurm_files.h"
#include "slurm/client.h"

namespace fleetlens::doctor {

constexpr Topic kSlurm{"slurm"};
constexpr Topic kSlurmAccounting{"slurm_accounting"};

struct SlurmFacts {
  Result<slurm::ClusterSettings> settings;
  Result<int64_t> nodes;
  Status accounting;
  std::string server_user;  // Empty where there is no server.
  // That user's AdminLevel, where PrivateData makes it matter. Empty if accounting does not know them.
  std::optional<Result<std::string>> level;
};

// It makes RPCs.
SlurmFacts GatherSlurm(const slurm::Client::Options& options, const SlurmFiles& files,
                       std::string server_user, const std::stop_token& stop);
Diagnoses JudgeSlurm(const SlurmFacts& facts);

}  // namespace fleetlens::doctor
