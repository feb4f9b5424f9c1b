// What keeps the number and the size of the server's series in bounds. docs/metrics/server.md states them.
#pragma once

#include <cstddef>
#include <string_view>

#include "prom/metric_set.h"

namespace fleetlens {

struct MetricLimits {
  size_t runs = 2'000;
  size_t holdings = 30'000;  // The nodes and devices of those runs.
  size_t nodes = 10'000;
  size_t findings = 500;
  size_t waste_groups = 100;  // Partitions, users and accounts, each for each unit.
  size_t waste_runs = 20;     // For each unit.
  size_t slurm_owners = 1'000;
};

// Says how many of `what` a limit has left out, also when none.
void AddOmitted(std::string_view what, size_t count, MetricSet& out);

// Text that someone chose, cut between two characters to a length that every store takes in a label.
std::string_view LabelText(std::string_view text);

}  // namespace fleetlens
