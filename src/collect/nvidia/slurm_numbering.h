#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "collect/cooldown.h"
#include "collect/nvidia/report.h"
#include "slurm/gres_conf.h"

namespace fleetlens {

// The numbers that Slurm gives this node's GPUs, from its files alone. They are reread now and then, as
// Slurm may be set up after us, and on another thread, as they often lie on NFS. Not thread-safe.
class SlurmNumbering {
 public:
  // An empty `slurm_conf` means the usual places.
  SlurmNumbering(std::string slurm_conf, std::string node)
      : slurm_conf_(std::move(slurm_conf)), node_(std::move(node)) {}

  // Slurm's index of each GPU in the report, where it is known.
  std::vector<std::optional<int>> Indices(const GpuReport& report, Time now);

 private:
  void Refresh(Time now);

  std::string slurm_conf_;
  std::string node_;
  std::optional<slurm::GpuOrder> order_;
  std::future<Result<slurm::GpuOrder>> pending_;
  Cooldown reread_;
  OutcomeLog log_{"finding Slurm's GPU numbers"};
};

}  // namespace fleetlens
