// The pods that make up a run on Kubernetes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"

namespace fleetlens {

struct Series;

// What the scheduler sets aside for a pod.
struct PodRequests {
  double cpus = 0;
  double memory_bytes = 0;
  // GPUs, MIG instances and NeuronCores; a time slice is its part of one. Absent where it claims devices in a
  // way that does not say how many.
  std::optional<double> accelerators = 0;

  PodRequests& operator+=(const PodRequests& other);
  bool operator==(const PodRequests&) const = default;
};

// A pod that has been on a node.
struct Pod {
  std::string uid;   // Its cgroup goes by this.
  std::string name;  // "NAMESPACE/NAME". A later pod may have it again.
  PodRequests requests;

  Time start;
  std::optional<Time> end;
  bool end_estimated = false;

  std::string state;  // In the words of a job's.
  std::string reason;
  std::optional<int> exit_code;

  // Of its containers, as far as its status has shown them.
  int oom_kills = 0;
  std::optional<Time> last_oom_kill;

  bool operator==(const Pod&) const = default;
};

// Until Time::max() while it goes on. Kubernetes counts in whole seconds, so it is at least one long.
TimeSpan SpanOf(const Pod& pod);

// The same times as `spans`, in order and with none touching another.
std::vector<TimeSpan> MergedSpans(std::vector<TimeSpan> spans);

// For each resource, the most that the pods held at one time.
PodRequests PeakRequests(std::span<const Pod> pods);

// The pod that a series of Signal::kDevicePod is about, as in Pod::name.
std::string PodNameOf(const Series& share);

}  // namespace fleetlens
