// What each NeuronCore does, over all runtimes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "collect/neuron/report.h"

namespace fleetlens::neuron {

struct CoreUse {
  std::optional<double> utilization;
  std::optional<double> memory_bytes;
  std::vector<uint32_t> pids;  // Of the runtimes that work on it, or have memory or a model there.
};

// An entry for each core of the hardware, and for any other that a runtime lists. A core that no runtime uses
// is idle only if the report is `unfiltered`, and no runtime has failed to say what it uses.
std::map<int, CoreUse> UseOfCores(const Report& report, const std::optional<Hardware>& hardware,
                                  bool unfiltered);

}  // namespace fleetlens::neuron
