// What a run should have asked for, and what it should have run on, from its measured peaks.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/cost/cost.h"
#include "model/job.h"
#include "model/usage.h"

namespace fleetlens {

// Whatever was not measured well enough stays as it was asked for, and has no figure here.
struct RightSize {
  // On each node, with headroom.
  std::optional<int> cpus;
  std::optional<int64_t> memory_bytes;
  std::optional<int> accelerators;
  std::optional<Duration> time_limit;
  std::vector<std::string> sbatch_flags;  // Like "--mem=12G", for those of the above that are known.
  std::vector<std::string> pod_requests;  // In their place on Kubernetes, like "memory=12Gi".
  std::vector<std::string> ask_for_more;  // What it ran out of, like "more time than 1h".

  std::string
      instance_type;  // The cheapest that fits, which may be the present one. Empty if none is known to.
  std::optional<double> hourly_price;
  std::optional<double> cost;    // Of the same time on that type.
  std::optional<double> saving;  // Never negative.
  // With no saving: what alone rules out a cheaper type and may not be needed, like "memory was not
  // measured".
  std::string doubt;

  std::vector<std::string> notes;  // Each a sentence on what was kept or left out, and why.
};

// Nothing for a run that has not started, or of which too little is known.
std::optional<RightSize> RightSizeOf(const Job& job, const Usage& usage, std::span<const Tenancy> tenancies,
                                     const PriceList& prices, Time now);

}  // namespace fleetlens
