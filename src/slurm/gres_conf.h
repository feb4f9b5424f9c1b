// Which GPU each of Slurm's indices on a node stands for, as gres.conf has it. Reading it makes no RPC.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace fleetlens::slurm {

struct GpuOrder {
  enum class Rule : uint8_t {
    kAsListed,  // No AutoDetect: by type as slurm.conf has them, then as the files are written.
    kByPci,     // AutoDetect=nvml.
    kByMinor,   // Any other AutoDetect.
  };

  Rule rule = Rule::kAsListed;
  std::vector<int> minors;  // From File=, in that order. Empty for all GPUs.

  bool operator==(const GpuOrder&) const = default;
};

// Reads the gres.conf beside slurm.conf. kNotFound if there is none, or it says nothing about the GPUs of
// `node`. Any other error, as for MIG slices, means that there is an order and it is unknown.
Result<GpuOrder> ReadGpuOrder(const std::string& slurm_conf_path, std::string_view node);

// Slurm's index of each GPU; nothing for one that Slurm does not hand out.
std::vector<std::optional<int>> SlurmIndices(const GpuOrder& order, std::span<const int> minors_in_pci_order);

}  // namespace fleetlens::slurm
