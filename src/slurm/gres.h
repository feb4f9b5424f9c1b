// The strings in which Slurm counts GPUs and other resources. What cannot be read is absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/job.h"

namespace fleetlens::slurm {

struct Tres {
  std::optional<int> cpus;
  std::optional<int64_t> memory_bytes;
  std::optional<int> nodes;
  std::optional<int> gpus;  // Listed only where AccountingStorageTRES asks for it.
};

// "cpu=2,mem=256M,node=2,gres/gpu=4,gres/gpu:h100=4".
Tres ParseTres(std::string_view text);

// The GPUs that a node has ("gpu:a100:4(S:0-1)") or has handed out ("gpu:a100:2(IDX:0,3)"), or that a job
// asks for ("gres/gpu:2"). Absent if GPUs are not mentioned.
std::optional<int> CountGpus(std::string_view gres);

struct HeldGpus {
  std::optional<int> count;      // Absent for a part of a GPU whose size is not given.
  std::vector<GpuGrant> grants;  // By index. Empty unless all are known.

  bool operator==(const HeldGpus&) const = default;
};

// What a job holds on one node: "gpu:h100:2(IDX:0-1)", "gpu(CNT:2)", "shard:3(2/8,1/8)", or no GPU.
HeldGpus ParseHeldGpus(std::string_view gres_detail);

// "0-2,5" gives 0, 1, 2 and 5.
std::optional<std::vector<int>> ParseIndices(std::string_view ranges);

}  // namespace fleetlens::slurm
