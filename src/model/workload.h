// What Kubernetes shows of one workload at one look. It soon forgets pods, so the ledger has more of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

namespace fleetlens {

struct PlacedPod {
  std::string node;
  Time created;
  Pod pod;  // With `end_estimated`, the end is the earliest that it can have been.

  bool operator==(const PlacedPod&) const = default;
};

// A pod that no node has taken on.
struct WaitingPod {
  Time created;
  std::optional<Time> end;  // Set if it was given up.
  PodRequests requests;
  std::string reason;

  bool operator==(const WaitingPod&) const = default;
};

struct Workload {
  // Who it is, and what its owner says of it. Only a Job says anything: a state if it has ended, and else
  // whether it will go on.
  Job job;
  bool goes_on = false;

  std::vector<PlacedPod> placed;
  std::vector<WaitingPod> waiting;

  bool operator==(const Workload&) const = default;
};

}  // namespace fleetlens
