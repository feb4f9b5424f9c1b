// Kubernetes: lists and watch events of pods and nodes, their owners and quantities, and the runs made of
// them; a kubeconfig, an exec plugin's output and the kubelet's pod resources. The parts are a list of pods
// (or one of the last three), its watch, a list of nodes, its watch, and an owner.
#include <cmath>
#include <map>

#include "base/yaml.h"
#include "fuzz/jobs_and_clues.h"
#include "history/workloads.h"
#include "kube/cluster.h"
#include "kube/credentials.h"
#include "kube/mirror.h"
#include "kube/owners.h"
#include "kube/pod_resources.h"
#include "kube/quantity.h"

namespace fleetlens {
namespace {

using kube::NodeObject;
using kube::PodObject;

template <typename Object>
using Objects = std::vector<std::shared_ptr<const Object>>;

// Gives the same to every request.
struct FixedApi final : kube::Api {
  explicit FixedApi(std::string_view answer) : body(answer) {}

  Result<std::string> Get(const std::string&, const std::stop_token&) override { return std::string(body); }

  Status Stream(const std::string&, Duration, const Reader& read, const std::stop_token&) override {
    read("");
    for (const std::string_view piece : Pieces(events)) {
      if (!read(piece)) break;
    }
    return {};
  }

  std::string_view body;
  std::string_view events;
};

// Nothing unless the list is accepted.
template <typename Object>
Objects<Object> Watch(std::string_view list, std::string_view events) {
  FixedApi api(list);
  api.events = events;
  kube::Mirror<Object> mirror("objects", api, [] { return kFuzzNow; });
  if (!Accepted(mirror.Turn({}))) return {};
  return mirror.Take(0s, {}).value().objects;
}

void ListNode(const NodeObject& node, const Objects<PodObject>& pods) {
  std::vector<const PodObject*> own;
  for (const auto& pod : pods) {
    if (pod->node == node.meta.name) own.push_back(pod.get());
  }
  const SchedulerNode listed = kube::SchedulerNodeOf(node, own, kFuzzNow);
  Require(listed.cpus_allocated >= 0 && listed.cpus_allocated <= listed.cpus && listed.gpus_allocated >= 0 &&
              listed.gpus_allocated <= listed.gpus && listed.memory_allocated_bytes <= listed.memory_bytes,
          "a node hands out no more than it has");
  CheckClue(kube::SightingOf(node, own, kFuzzNow));
}

using Runs = std::map<std::string, std::vector<Run>>;

void Poll(const Objects<PodObject>& pods, const Objects<NodeObject>& nodes, kube::Owners& owners, Look look,
          Runs& runs) {
  std::map<std::string, Workload> workloads;
  for (const auto& [id, earlier] : runs) workloads[id];
  for (const auto& pod : pods) {
    if (kube::IsSystemPod(*pod, {})) continue;
    const Result<Job> job = owners.WorkloadOf(*pod, {});
    if (!Accepted(job)) continue;
    Workload& workload = workloads[job->job_id];
    if (workload.job.job_id.empty()) workload.job = *job;
    const auto node = std::ranges::find(nodes, pod->node, [](const auto& one) { return one->meta.name; });
    kube::AddToWorkload(*pod, node == nodes.end() ? nullptr : node->get(), look.now, workload);
  }
  for (auto& [id, workload] : workloads) {
    if (workload.job.kind == "Job")
      kube::AddToWorkload(owners.ReadJob(workload.job, {}).value_or(std::nullopt), workload);
    ApplyWorkload(runs[id], workload, look);
    for (const Run& run : runs[id]) {
      CheckJob(run.job);
      Require(!run.job.end || run.job.end >= run.job.start, "a run does not end before it starts");
    }
  }
}

void ReadCluster(std::span<const std::string> parts) {
  const auto nodes = Watch<NodeObject>(parts[2], parts[3]);
  FixedApi api(parts[4]);
  kube::Owners owners(api, [](const std::string&) { return std::optional<Job>(); });
  Runs runs;
  Poll(Watch<PodObject>(parts[0], ""), nodes, owners, {kFuzzNow - 30s, kFuzzNow - 15s}, runs);
  const auto pods = Watch<PodObject>(parts[0], parts[1]);
  Poll(pods, nodes, owners, {kFuzzNow - 15s, kFuzzNow}, runs);
  Poll({}, nodes, owners, {kFuzzNow, kFuzzNow + 15s}, runs);
  for (const auto& node : nodes) ListNode(*node, pods);
}

// The parser opens the certificates and keys that a kubeconfig names.
bool NamesFileElsewhere(const YamlNode& node) {
  const bool opened = node.key == "certificate-authority" || node.key.starts_with("client-");
  return (opened && (node.text.starts_with('/') || node.text.contains(".."))) ||
         std::ranges::any_of(node.children, NamesFileElsewhere);
}

void ReadKubeconfig(std::string_view text) {
  if (const auto yaml = ParseYaml(text); yaml && NamesFileElsewhere(*yaml)) return;
  [[maybe_unused]] static const std::string kPem = WriteScratch("a.pem", "-----BEGIN");
  const auto connection = kube::ParseKubeconfig(text, "", ScratchFolder());
  if (Accepted(connection)) Require(ParseUrl(connection->url).has_value(), "a connection has a URL");
}

void ReadPodResources(std::string_view message) {
  Accepted(kube::DecodePodResources(message));
  std::string framed(1, '\0');
  for (const unsigned shift : {24U, 16U, 8U, 0U}) framed += static_cast<char>(message.size() >> shift);
  Accepted(kube::DecodePodResources(framed.append(message)));
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::vector<std::string> parts = Parts(input, 5);
  const std::string& first = parts[0];
  ReadCluster(parts);
  // Lists are YAML too, and slow to parse as such.
  if (first.contains("contexts")) ReadKubeconfig(first);
  if (const auto credential = kube::ParseExecCredential(first); Accepted(credential))
    Require(!credential->token.empty() || !credential->key_pem.empty(), "a credential proves something");
  ReadPodResources(first);
  const double quantity = kube::ParseQuantity(first).value_or(0);
  Require(quantity >= 0 && std::isfinite(quantity), "a quantity is an amount");
}

}  // namespace fleetlens
