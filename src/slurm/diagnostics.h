// What sdiag says of the controller's own work.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace fleetlens::slurm {

// A figure that sdiag did not print is absent, as the means are until there has been a cycle.
struct Diagnostics {
  std::optional<int64_t> threads;
  std::optional<int64_t> agent_queue;
  std::optional<int64_t> dbd_agent_queue;

  std::optional<int64_t> last_cycle_micros;
  std::optional<int64_t> mean_cycle_micros;
  std::optional<int64_t> cycles_per_minute;

  std::optional<int64_t> backfill_last_cycle_micros;
  std::optional<int64_t> backfill_mean_cycle_micros;
  std::optional<int64_t> backfill_mean_depth;
  std::optional<int64_t> backfilled_since_start;
  std::optional<int64_t> backfilled_since_reset;
  std::optional<int64_t> backfilled_heterogeneous;

  bool operator==(const Diagnostics&) const = default;
};

// Reads the text form, which every release has. A garbled or unfinished line costs only its own figure;
// it is an error if there is none at all.
Result<Diagnostics> ParseDiagnostics(std::string_view output);

}  // namespace fleetlens::slurm
