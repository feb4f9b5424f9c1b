// One look at a cluster: all that planning may know of it, as plain data.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "aws/hyperpod.h"
#include "aws/hyperpod_cluster.h"
#include "aws/provisioning.h"
#include "model/scheduling.h"
#include "slurm/control.h"

namespace fleetlens::scale {

// What the machine that we run on says of itself. It may be in another cluster, or in none.
struct LocalFiles {
  std::optional<aws::ResourceConfig> resources;
  std::optional<aws::Provisioning> provisioning;
  std::string instance_id;  // From DMI.
  // Of the file in the usual place, where `resources` is from another: empty if it cannot be read.
  std::optional<std::string> usual_cluster_arn;
  bool parallel_cluster = false;
  std::string problem;  // Why a file that is there could not be used.
};

// provisioning_parameters.json beside a group's lifecycle scripts.
struct StoredProvisioning {
  std::string uri;
  std::string text;
  std::string etag;
  aws::Provisioning content;
};

// By the URI of the scripts' folder. Nothing where the folder has no such file.
using StoredFiles = std::map<std::string, Result<std::optional<StoredProvisioning>>>;

struct SlurmView {
  slurm::Controller controller;
  Schedule schedule;
};

// What a server has seen of a node's accelerators. It can veto a removal, and never justifies one.
struct Activity {
  std::optional<double> utilization;       // Of the busiest, now.
  std::optional<double> peak_utilization;  // Within kPeakWindow.
  std::string instance_id;                 // As its agent reports now; empty if none does.
  bool stray_process = false;
  bool silent = false;  // It has accelerators, which have stopped reporting.
  bool faulty = false;
};

constexpr Duration kPeakWindow = 5min;

using Activities = std::map<std::string, Activity>;  // By node name.

struct Survey {
  Time time;
  aws::HyperPodCluster cluster;
  std::vector<aws::HyperPodNode> instances;
  LocalFiles local;
  StoredFiles stored;
  Result<SlurmView> slurm;
  std::optional<Result<Activities>> activities;  // Nothing without a server.
};

}  // namespace fleetlens::scale
