// What `doctor` reads before it checks anything: the config, Slurm's files, and what this machine is for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/config/config.h"
#include "setup/doctor/diagnosis.h"
#include "setup/doctor/place.h"
#include "setup/doctor/slurm_files.h"

namespace fleetlens {

struct Survey {
  doctor::Place place;
  doctor::Diagnosis config;

  // Nothing where that service does not belong, or its settings cannot be read.
  std::optional<ServerOptions> server;
  std::optional<AgentOptions> agent;

  std::string rootfs;      // Below which the config and the units are.
  CollectOptions collect;  // The agent's, or else those of the flags.
  slurm::Client::Options slurm;
  std::optional<Result<doctor::SlurmFiles>> slurm_files;  // Nothing where there is no Slurm.
};

// Those of the agent's and the server's flags that say where things are.
std::vector<Flag> SurveyFlags();

// It reads files and nothing else, and so hangs only with a mount. An error is a mistake in the flags: a
// config that is wrong is a diagnosis.
Result<Survey> SurveyMachine(const Arguments& arguments);

}  // namespace fleetlens
