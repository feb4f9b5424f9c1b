#include "kube/objects.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "kube/json.h"
#include "kube/quantity.h"

namespace fleetlens::kube {
namespace {

constexpr size_t kLongestReason = 200;
constexpr int kLeastSignalExit = 128;

constexpr auto kAmountFields =
    std::to_array({&Amounts::cpus, &Amounts::memory_bytes, &Amounts::gpus, &Amounts::mig_instances,
                   &Amounts::neuron_devices, &Amounts::neuron_cores});

// Volcano has a Job of its own, which gets its group as in kubectl: "Job.batch.volcano.sh".
std::string KindOfOwner(const Json& owner) {
  const std::string kind = owner["kind"].Text();
  const std::string version = owner["apiVersion"].Text();
  const std::string_view group = Cut(version, "/").first;
  return kind == "Job" && group.contains('.') ? fmt::format("{}.{}", kind, group) : kind;
}

Metadata MetadataOf(const Json& json) {
  const Json meta = json["metadata"];
  Metadata parsed{.uid = meta["uid"].Text(),
                  .name = meta["name"].Text(),
                  .space = meta["namespace"].Text(),
                  .version = meta["resourceVersion"].Text(),
                  .created = meta["creationTimestamp"].Moment().value_or(Time())};
  // Not every operator marks itself as the controller.
  for (const Json& owner : meta["ownerReferences"].Items()) {
    if (parsed.owner.uid.empty() || owner["controller"].IsTrue())
      parsed.owner = {KindOfOwner(owner), owner["name"].Text(), owner["uid"].Text()};
  }
  return parsed;
}

// Null for a resource that we do not count.
double Amounts::* FieldOfResource(std::string_view name) {
  if (name == "cpu") return &Amounts::cpus;
  if (name == "memory") return &Amounts::memory_bytes;
  if (name == "nvidia.com/gpu" || name == "nvidia.com/gpu.shared") return &Amounts::gpus;
  if (name.starts_with("nvidia.com/mig-")) return &Amounts::mig_instances;
  if (name == "aws.amazon.com/neuron" || name == "aws.amazon.com/neurondevice")
    return &Amounts::neuron_devices;
  return name == "aws.amazon.com/neuroncore" ? &Amounts::neuron_cores : nullptr;
}

// `others` count for the resources that `list` does not have. An amount that no machine has is left out.
Amounts AmountsOf(const Json& list, const Json& others = {}) {
  constexpr double kMostDevices = 1e6;  // Keeps every sum within an int, and the next within an int64_t.
  constexpr double kMostBytes = 1e15;
  Amounts amounts;
  const auto add = [&](std::string_view name, const Json& quantity) {
    const auto field = FieldOfResource(name);
    if (field == nullptr) return;
    const double sum = amounts.*field + ParseQuantity(quantity.Text()).value_or(0);
    if (sum <= (name == "memory" ? kMostBytes : kMostDevices)) amounts.*field = sum;
  };
  for (const auto& [name, quantity] : list.Members()) add(name, quantity);
  for (const auto& [name, quantity] : others.Members()) {
    if (!list[name]) add(name, quantity);
  }
  return amounts;
}

Amounts RequestsIn(const Json& holder) {
  return AmountsOf(holder["resources"]["requests"], holder["resources"]["limits"]);
}

Amounts Sum(Amounts a, const Amounts& b) {
  for (const auto field : kAmountFields) a.*field += b.*field;
  return a;
}

Amounts Larger(Amounts a, const Amounts& b) {
  for (const auto field : kAmountFields) a.*field = std::max(a.*field, b.*field);
  return a;
}

// Init containers run one by one, each beside the sidecars before it. Sidecars then go on with the rest.
Amounts RequestsOfPod(const Json& spec) {
  Amounts lasting;
  Amounts at_start;
  for (const Json& container : spec["initContainers"].Items()) {
    const Amounts together = Sum(lasting, RequestsIn(container));
    at_start = Larger(at_start, together);
    if (container["restartPolicy"].Text() == "Always") lasting = together;
  }
  for (const Json& container : spec["containers"].Items()) lasting = Sum(lasting, RequestsIn(container));
  Amounts requests = Larger(lasting, at_start);
  const Amounts of_pod = AmountsOf(spec["resources"]["requests"]);
  if (of_pod.cpus > 0) requests.cpus = of_pod.cpus;
  if (of_pod.memory_bytes > 0) requests.memory_bytes = of_pod.memory_bytes;
  return Sum(requests, AmountsOf(spec["overhead"]));
}

// Like "Unschedulable: 0/3 nodes are available".
std::string ReasonIn(const Json& json) {
  const std::string reason = json["reason"].Text();
  const std::string message = json["message"].Text();
  return Ellipsize(reason.empty() || message.empty() ? reason + message : reason + ": " + message,
                   kLongestReason);
}

Json ConditionWith(const Json& status, std::string_view type, std::string_view truth) {
  const Json condition = status["conditions"].ItemWith("type", type);
  return condition["status"].Text() == truth ? condition : Json();
}

std::optional<Duration> DeadlineOf(const Json& spec) {
  const auto seconds = spec["activeDeadlineSeconds"].Integer();
  return seconds > 0 && seconds < INT32_MAX ? std::optional<Duration>(std::chrono::seconds(*seconds))
                                            : std::nullopt;
}

// What a pod's containers say of it.
struct ContainerFacts {
  std::optional<Time> first_start;
  std::optional<Time> last_finish;
  Json failure;  // The `terminated` that best explains one.
  std::string waiting_reason;
  std::vector<Time> oom_kills;
};

void NoteContainer(const Json& container, ContainerFacts& facts) {
  const Json state = container["state"];
  const Json ended = state["terminated"];
  const auto start = (ended ? ended : state["running"])["startedAt"].Moment();
  if (start) facts.first_start = std::min(*start, facts.first_start.value_or(*start));
  facts.last_finish = std::max(facts.last_finish, ended["finishedAt"].Moment());
  const bool killed = ended["reason"].Text() == "OOMKilled";
  if (killed || (!facts.failure && ended["exitCode"].Integer().value_or(0) != 0)) facts.failure = ended;
  const Json last = killed ? ended : container["lastState"]["terminated"];
  if (const auto time = last["finishedAt"].Moment(); time && last["reason"].Text() == "OOMKilled")
    facts.oom_kills.push_back(*time);
  if (facts.waiting_reason.empty() || facts.waiting_reason == "PodInitializing") {
    if (state["waiting"]) facts.waiting_reason = state["waiting"]["reason"].Text();
  }
}

ContainerFacts FactsOfContainers(const Json& status) {
  ContainerFacts facts;
  // Init containers go last, since the sidecars among them are killed when the rest are done.
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Json& container : status[list].Items()) NoteContainer(container, facts);
  }
  std::ranges::sort(facts.oom_kills);
  return facts;
}

// A pod that has ended is deleted too, sooner or later. One that is told to stop may do so within the second.
bool WasStopped(const Json& meta, const Ending& ending) {
  const auto deadline = meta["deletionTimestamp"].Moment();
  if (!deadline) return false;
  const Time asked = *deadline - std::chrono::seconds(std::clamp<int64_t>(
                                     meta["deletionGracePeriodSeconds"].Integer().value_or(0), 0, INT32_MAX));
  if (!ending.time) return ending.state != "COMPLETED";
  return asked < *ending.time || (asked == *ending.time && ending.exit_code > kLeastSignalExit);
}

Ending EndingOfPod(const Json& json, const ContainerFacts& facts, const std::string& disruption) {
  const Json status = json["status"];
  Ending ending{.state = "COMPLETED", .exit_code = 0, .time = facts.last_finish};
  const std::string reason = status["reason"].Text();
  const bool failed = status["phase"].Text() == "Failed";
  if (failed) {
    ending.state = "FAILED";
    ending.reason = reason.empty() ? facts.failure["reason"].Text() : ReasonIn(status);
    const std::optional<int64_t> code = facts.failure["exitCode"].Integer();
    ending.exit_code = code && std::in_range<int>(*code) ? code : std::nullopt;
  }
  if (failed && facts.failure["reason"].Text() == "OOMKilled") {
    ending.state = "OUT_OF_MEMORY";
  } else if (reason == "DeadlineExceeded") {
    ending.state = "TIMEOUT";
  } else if (reason == "NodeShutdown" || reason == "Terminated" || reason == "NodeLost") {
    ending.state = "NODE_FAIL";
  } else if (reason.empty() && (WasStopped(json["metadata"], ending) || (failed && !disruption.empty()))) {
    ending = EndingOfDeletion(disruption);
    ending.time = facts.last_finish;
  }
  if (!ending.time) ending.time = ConditionWith(status, "Ready", "False")["lastTransitionTime"].Moment();
  return ending;
}

std::string FirstLabel(const Json& labels, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::string value = labels[name].Text(); !value.empty()) return value;
  }
  return "";
}

void ReadConditions(const Json& status, NodeObject& node) {
  const Json ready = status["conditions"].ItemWith("type", "Ready");
  node.ready = ready["status"].Text();
  if (node.ready != "True") node.not_ready_reason = ReasonIn(ready);
  for (const std::string_view type :
       {"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}) {
    if (ConditionWith(status, type, "True")) node.troubles.emplace_back(type);
  }
}

}  // namespace

Ending EndingOfDeletion(const std::string& disruption) {
  if (disruption == "PreemptionByScheduler") return {"PREEMPTED", disruption};
  const bool node_lost = disruption == "DeletionByTaintManager" || disruption == "DeletionByPodGC";
  return {node_lost ? "NODE_FAIL" : "CANCELLED", disruption};
}

void Parse(const Json& json, PodObject& pod) {
  const Json labels = json["metadata"]["labels"];
  const Json spec = json["spec"];
  const Json status = json["status"];
  const std::string phase = status["phase"].Text();
  const ContainerFacts facts = FactsOfContainers(status);
  pod = {.meta = MetadataOf(json),
         .node = spec["nodeName"].Text(),
         .user = labels["fleetlens/user"].Text(),
         .priority_class = spec["priorityClassName"].Text(),
         .ours = labels["app.kubernetes.io/name"].Text() == "fleetlens",
         .deadline = DeadlineOf(spec),
         .template_hash = labels["pod-template-hash"].Text(),
         .job_set = labels["jobset.sigs.k8s.io/jobset-name"].Text(),
         .job_set_uid = labels["jobset.sigs.k8s.io/jobset-uid"].Text(),
         .leader_worker_set = labels["leaderworkerset.sigs.k8s.io/name"].Text(),
         .requests = RequestsOfPod(spec),
         .claims_devices = !spec["resourceClaims"].Items().empty(),
         .running = phase == "Running" || phase == "Unknown",
         .waiting_reason = facts.waiting_reason,
         .disruption = ConditionWith(status, "DisruptionTarget", "True")["reason"].Text(),
         .oom_kills = facts.oom_kills};
  if (phase == "Succeeded" || phase == "Failed") pod.ending = EndingOfPod(json, facts, pod.disruption);
  if (pod.node.empty()) {
    pod.waiting_reason = ReasonIn(ConditionWith(status, "PodScheduled", "False"));
    return;
  }
  pod.start = status["startTime"].Moment();
  if (!pod.start && (pod.running || pod.ending)) pod.start = facts.first_start.value_or(pod.meta.created);
}

void Parse(const Json& json, NodeObject& node) {
  const Json labels = json["metadata"]["labels"];
  const Json spec = json["spec"];
  const Json status = json["status"];
  node = {
      .meta = MetadataOf(json),
      .hostname = status["addresses"].ItemWith("type", "Hostname")["address"].Text(),
      .address = status["addresses"].ItemWith("type", "InternalIP")["address"].Text(),
      .instance_id = InstanceIdOf(spec["providerID"].Text()),
      .instance_type =
          FirstLabel(labels, {"node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"}),
      .zone = labels["topology.kubernetes.io/zone"].Text(),
      .group =
          FirstLabel(labels, {"sagemaker.amazonaws.com/instance-group-name", "eks.amazonaws.com/nodegroup",
                              "karpenter.sh/nodepool", "alpha.eksctl.io/nodegroup-name",
                              "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"}),
      .allocatable = AmountsOf(status["allocatable"], status["capacity"]),
      .gpu_replicas = std::max(ParseNumber<int>(labels["nvidia.com/gpu.replicas"].Text()).value_or(1), 1)};
  const std::string market =
      ToLower(FirstLabel(labels, {"eks.amazonaws.com/capacityType", "karpenter.sh/capacity-type"}));
  if (!market.empty()) node.market = market == "spot" ? Market::kSpot : Market::kOnDemand;
  ReadConditions(status, node);

  if (spec["unschedulable"].IsTrue()) node.cordon_reason = "cordoned";
  const std::string health = labels["sagemaker.amazonaws.com/node-health-status"].Text();
  if (health.starts_with("Unschedulable")) node.cordon_reason = "HyperPod has it as " + health;
  node.leaving = json["metadata"]["deletionTimestamp"] ||
                 spec["taints"].ItemWith("key", "ToBeDeletedByClusterAutoscaler") ||
                 spec["taints"].ItemWith("key", "karpenter.sh/disrupted");
}

void Parse(const Json& json, OwnerObject& owner) {
  const Json status = json["status"];
  owner = {.meta = MetadataOf(json),
           .deadline = DeadlineOf(json["spec"]),
           .started = status["startTime"].Moment().has_value(),
           .suspended = json["spec"]["suspend"].IsTrue()};
  if (const Json done = ConditionWith(status, "Complete", "True")) {
    owner.ending = {.state = "COMPLETED", .exit_code = 0, .time = done["lastTransitionTime"].Moment()};
  } else if (const Json failed = ConditionWith(status, "Failed", "True")) {
    const std::string reason = failed["reason"].Text();
    owner.ending = {.state = reason == "DeadlineExceeded" ? "TIMEOUT" : "FAILED",
                    .reason = reason,
                    .time = failed["lastTransitionTime"].Moment()};
  }
}

std::string InstanceIdOf(std::string_view provider_id) {
  const size_t start = provider_id.rfind("i-");
  if (!provider_id.starts_with("aws://") || start == std::string_view::npos) return "";
  const std::string_view id = provider_id.substr(start);
  return IsInstanceId(id) ? std::string(id) : "";
}

}  // namespace fleetlens::kube
