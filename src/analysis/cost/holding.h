// What a run held on one node, and how large that node was, from whichever source says.
#pragma once

#include <optional>

#include "analysis/cost/cost.h"
#include "analysis/cost/hardware.h"

namespace fleetlens {

struct Resources {
  std::optional<double> cpus;
  std::optional<double> memory_bytes;
  std::optional<double> gpus;  // Shards count as their part of one.
};

// The part of an instance's memory that ParallelCluster lets jobs have.
constexpr double kSchedulableMemory = 0.95;

// What the scheduler gave the run there, or else an even part of the job's totals.
Resources HeldOn(const NodeShare& share, const Job& job);
Resources ResourcesOf(const PodRequests& requests);

// As the scheduler lists the node, or else as its type is. None of the figures is 0.
Resources SizeOf(const Tenancy& tenancy, const Hardware& hardware);

}  // namespace fleetlens
