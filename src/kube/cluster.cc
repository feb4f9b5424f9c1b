#include "kube/cluster.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace fleetlens::kube {
namespace {

// A new node is not ready until its network is.
constexpr Duration kLongestJoining = 5min;

int RoundedUp(double amount) { return static_cast<int>(std::ceil(amount - 1e-6)); }

// In the units that have samples: whole GPUs, MIG instances and NeuronCores.
double AcceleratorsIn(const Amounts& amounts, const NodeObject* node) {
  const Amounts has = node == nullptr ? Amounts() : node->allocatable;
  const double cores_a_device =
      has.neuron_devices >= 1 && has.neuron_cores > 0 ? has.neuron_cores / has.neuron_devices : 1;
  // A node offers the same chips as devices and as cores.
  return amounts.gpus / (node == nullptr ? 1 : node->gpu_replicas) + amounts.mig_instances +
         std::max(amounts.neuron_devices * cores_a_device, amounts.neuron_cores);
}

// Nothing while it goes on.
std::optional<Ending> EndOf(const PodObject& pod) {
  if (pod.ending || !pod.meta.gone) return pod.ending;
  Ending ending = pod.meta.unseen_end ? Ending{std::string(kUnknownState)} : EndingOfDeletion(pod.disruption);
  ending.time = pod.meta.gone;
  return ending;
}

void SetState(const NodeObject& node, bool occupied, Time now, SchedulerNode& listed) {
  const bool full =
      (listed.gpus > 0 && listed.gpus_allocated >= listed.gpus) || listed.cpus_allocated >= listed.cpus;
  listed.state = !occupied ? "IDLE" : full ? "ALLOCATED" : "MIXED";
  std::vector<std::string> reasons;
  const bool joining = node.ready == "False" && now - node.meta.created < kLongestJoining;
  if (node.ready != "True") listed.state = node.ready.empty() ? kUnknownState : "DOWN";
  if (!joining && !node.not_ready_reason.empty()) reasons.push_back(node.not_ready_reason);
  if (!node.cordon_reason.empty()) reasons.push_back(node.cordon_reason);
  if (!joining) reasons.insert(reasons.end(), node.troubles.begin(), node.troubles.end());
  listed.reason = Join(reasons, "; ");

  // The scheduler keeps new pods off a node that is under pressure, as off one that is cordoned.
  if (!node.cordon_reason.empty() || node.leaving || (!joining && !node.troubles.empty()))
    listed.flags.emplace_back("DRAIN");
  if (node.ready == "Unknown") listed.flags.emplace_back("NOT_RESPONDING");
  if (joining) listed.flags.emplace_back("POWERING_UP");
  if (node.leaving) listed.flags.emplace_back("POWER_DOWN");
}

}  // namespace

bool IsSystemPod(const PodObject& pod, std::span<const std::string> ignored_namespaces) {
  if (pod.requests.HasAccelerators() || pod.claims_devices) return false;
  const std::string& owner = pod.meta.owner.kind;
  return pod.ours || owner == "DaemonSet" || owner == "Node" || pod.priority_class.starts_with("system-") ||
         std::ranges::count(ignored_namespaces, pod.meta.space) > 0;
}

PodRequests RequestsOf(const PodObject& pod, const NodeObject* node) {
  PodRequests requests{pod.requests.cpus, pod.requests.memory_bytes, AcceleratorsIn(pod.requests, node)};
  if (pod.claims_devices && !pod.requests.HasAccelerators()) requests.accelerators.reset();
  return requests;
}

void AddToWorkload(const PodObject& pod, const NodeObject* node, Time now, Workload& workload) {
  Job& job = workload.job;
  if (job.user.empty() || !pod.user.empty()) job.user = pod.user.empty() ? job.account : pod.user;
  if (job.partition.empty() && node != nullptr) job.partition = node->group;
  if (job.qos.empty()) job.qos = pod.priority_class;
  if (job.kind == "Pod") job.time_limit = pod.deadline;

  const std::optional<Ending> ending = EndOf(pod);
  std::optional<Time> end;
  if (ending) end = ending->time.value_or(pod.meta.gone.value_or(now));
  if (!pod.start) {
    workload.waiting.push_back({pod.meta.created, end, RequestsOf(pod, node), pod.waiting_reason});
    return;
  }
  Pod placed{.uid = pod.meta.uid,
             .name = pod.meta.space + "/" + pod.meta.name,
             .requests = RequestsOf(pod, node),
             .start = *pod.start,
             .state = pod.running ? "RUNNING" : "CONFIGURING",
             .reason = pod.waiting_reason,
             .oom_kills = static_cast<int>(pod.oom_kills.size())};
  if (!pod.oom_kills.empty()) placed.last_oom_kill = pod.oom_kills.back();
  if (ending) {
    placed.end = std::max(*end, placed.start);
    placed.end_estimated = ending->state == kUnknownState;
    placed.state = ending->state;
    placed.reason = ending->reason;
    placed.exit_code = ending->exit_code;
  }
  workload.placed.push_back({pod.node, pod.meta.created, std::move(placed)});
}

void AddToWorkload(const std::optional<OwnerObject>& job, Workload& workload) {
  if (!job) return;
  workload.job.time_limit = job->deadline;
  if (job->ending) {
    workload.job.state = job->ending->state;
    workload.job.reason = job->ending->reason;
  } else if (job->suspended) {
    workload.job.state = "REQUEUED";
    workload.job.reason = "Suspended";
  } else {
    workload.goes_on = job->started;
  }
}

SchedulerNode SchedulerNodeOf(const NodeObject& node, std::span<const PodObject* const> pods, Time now) {
  PodRequests held;
  bool occupied = false;
  for (const PodObject* pod : pods) {
    if (!IsLive(*pod)) continue;
    PodRequests requests = RequestsOf(*pod, &node);
    requests.accelerators = requests.accelerators.value_or(0);
    held += requests;
    occupied = true;
  }
  SchedulerNode listed{.name = node.meta.name,
                       .hostname = node.hostname.empty() ? node.meta.name : node.hostname,
                       .address = node.address,
                       .cpus = RoundedUp(node.allocatable.cpus),
                       .memory_bytes = std::llround(node.allocatable.memory_bytes),
                       .gpus = RoundedUp(AcceleratorsIn(node.allocatable, &node)),
                       .instance_id = node.instance_id,
                       .instance_type = node.instance_type};
  if (!node.group.empty()) listed.partitions = {node.group};
  listed.cpus_allocated = RoundedUp(std::min<double>(held.cpus, listed.cpus));
  listed.memory_allocated_bytes = std::llround(std::min(held.memory_bytes, node.allocatable.memory_bytes));
  listed.gpus_allocated = RoundedUp(std::min<double>(*held.accelerators, listed.gpus));
  SetState(node, occupied, now, listed);
  return listed;
}

Clue SightingOf(const NodeObject& node, std::span<const PodObject* const> pods, Time now) {
  // A node's providerID cannot change. The node may have been registered anew under pods that ran on.
  const Time until = node.meta.gone.value_or(now);
  Time since = std::min(node.meta.created, until);
  for (const PodObject* pod : pods) {
    if (IsLive(*pod) && pod->start && !node.meta.gone) since = std::min(since, *pod->start);
  }
  return {.kind = ClueKind::kSeen,
          .time = since,
          .until = until,
          .node = node.meta.name,
          .instance_id = node.instance_id,
          .address = node.address,
          .instance_type = node.instance_type,
          .zone = node.zone,
          .market = node.market,
          .text = node.group,
          .witness = Witness::kKubernetes,
          .place = "providerID"};
}

}  // namespace fleetlens::kube
