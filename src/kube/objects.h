// What we need of the API's objects, as plain data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/clue.h"

namespace fleetlens::kube {

class Json;

// The object that controls another. All is empty where none does.
struct OwnerReference {
  std::string kind;
  std::string name;
  std::string uid;
};

struct Metadata {
  std::string uid;
  std::string name;
  std::string space;  // The namespace.
  std::string version;
  Time created;
  OwnerReference owner;

  // Set by a Mirror, for an object that is no more.
  std::optional<Time> gone;
  bool unseen_end = false;  // It went at some time after that, while we were not watching.
};

struct Amounts {
  double cpus = 0;
  double memory_bytes = 0;
  double gpus = 0;  // As the device plugin counts them, so each time slice is one.
  double mig_instances = 0;
  double neuron_devices = 0;
  double neuron_cores = 0;

  bool HasAccelerators() const { return gpus + mig_instances + neuron_devices + neuron_cores > 0; }
};

// How a pod ended, in the words of a job's state.
struct Ending {
  std::string state;
  std::string reason;
  std::optional<int> exit_code;
  std::optional<Time> time;  // Absent if the status does not say.
};

struct PodObject {
  Metadata meta;
  std::string node;
  std::string user;  // From its label `fleetlens/user`.
  std::string priority_class;
  bool ours = false;  // One of the Helm chart's.
  std::optional<Duration> deadline;

  // Labels that tell of the owner of its owner.
  std::string template_hash;
  std::string job_set;
  std::string job_set_uid;
  std::string leader_worker_set;

  Amounts requests;             // As the scheduler counts them, with init containers and overhead.
  bool claims_devices = false;  // Through dynamic resource allocation.

  std::optional<Time> start;  // When its node took it on. It holds what it asked for from then.
  bool running = false;
  std::string waiting_reason;
  std::string disruption;  // Why the cluster is removing it, if it is.
  std::optional<Ending> ending;
  std::vector<Time> oom_kills;  // The last of each container's, oldest first.
};

struct NodeObject {
  Metadata meta;
  std::string hostname;
  std::string address;
  std::string instance_id;
  std::string instance_type;
  std::string zone;
  std::string group;
  Market market = Market::kUnknown;

  Amounts allocatable;
  int gpu_replicas = 1;  // The time slices of each GPU.

  std::string ready;  // "True", "False", "Unknown", or empty if it has not said.
  std::string not_ready_reason;
  std::vector<std::string> troubles;  // The other conditions that hold, like "DiskPressure".
  std::string cordon_reason;          // Empty if it takes pods.
  bool leaving = false;               // It is being scaled in, or deleted.
};

// A ReplicaSet or a Job. All but `meta` is a Job's.
struct OwnerObject {
  Metadata meta;
  std::optional<Duration> deadline;
  bool started = false;  // Its controller has taken it up.
  bool suspended = false;
  std::optional<Ending> ending;
};

// What is missing or malformed is left empty.
void Parse(const Json& json, PodObject& pod);
void Parse(const Json& json, NodeObject& node);
void Parse(const Json& json, OwnerObject& owner);

// From "aws:///ZONE/ID", or HyperPod's "aws:///ZONE/sagemaker/cluster/hyperpod-CLUSTER-ID". Else empty.
std::string InstanceIdOf(std::string_view provider_id);

// How a pod ended that was deleted, from its `disruption`.
Ending EndingOfDeletion(const std::string& disruption);

}  // namespace fleetlens::kube
