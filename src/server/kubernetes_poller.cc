#include "server/kubernetes_poller.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "base/process.h"
#include "history/recorder.h"
#include "history/roster.h"
#include "kube/cluster.h"
#include "kube/mirror.h"
#include "kube/owners.h"
#include "server/slurm_metrics.h"
#include "store/ledger/pod_table.h"

namespace fleetlens {
namespace {

using kube::NodeObject;
using kube::PodObject;

constexpr Duration kListingPatience = 30s;

// A workload, and what it was made from.
struct SeenWorkload {
  Workload workload;
  std::vector<std::shared_ptr<const PodObject>> pods;  // A pod that changes is a new object.
};

using SeenWorkloads = std::map<std::string, SeenWorkload>;  // By job id.
using PodsByNode = std::map<std::string_view, std::vector<const PodObject*>>;
using NodesByName = std::map<std::string_view, const NodeObject*>;

class KubernetesPoller final : public Scheduler {
 public:
  KubernetesPoller(KubernetesOptions options, kube::Connection connection, std::string cluster,
                   Ledger& ledger)
      : options_(std::move(options)),
        cluster_(std::move(cluster)),
        ledger_(ledger),
        credentials_(std::move(connection)) {
    status_.found = status_.kubernetes = true;
    status_.cluster = cluster_;
    status_.last_success = ledger_.Read(LastQueueTime).value_or(std::nullopt);
  }

  void Poll(Time now, const std::stop_token& stop) override {
    if (watchers_.empty()) {
      watchers_.emplace_back([this](const std::stop_token& own) { pods_.Run(own); });
      watchers_.emplace_back([this](const std::stop_token& own) { nodes_.Run(own); });
    }
    const Status polled = Record(now, stop);
    if (stop.stop_requested()) return;
    log_.Report(polled);
    const std::string refusal = owners_.refusal();
    const std::lock_guard lock(status_mutex_);
    if (status_.owners_error.empty() && !refusal.empty())
      LogWarning("reading the owners of pods: {}", refusal);
    status_.owners_error = refusal;
    status_.current = polled.has_value();
    status_.error = polled ? "" : polled.error().message;
    if (polled) status_.last_success = now;
  }

  SchedulerStatus status() const override {
    const std::lock_guard lock(status_mutex_);
    return status_;
  }

 private:
  Status Record(Time now, const std::stop_token& stop) {
    // Pods first, so that the node of each is among the nodes.
    ASSIGN_OR_RETURN(const auto pods, pods_.Take(kListingPatience, stop));
    ASSIGN_OR_RETURN(const auto nodes, nodes_.Take(kListingPatience, stop));
    NodesByName nodes_by_name;
    for (const auto& node : nodes.objects) nodes_by_name[node->meta.name] = node.get();

    SeenWorkloads seen;
    PodsByNode pods_by_node;
    for (const auto& pod : pods.objects) {
      if (IsSystemPod(*pod, options_.ignored_namespaces)) continue;
      ASSIGN_OR_RETURN(Job identity, owners_.WorkloadOf(*pod, stop));
      SeenWorkload& one = seen[identity.job_id];
      if (one.pods.empty()) one.workload.job = std::move(identity);
      one.pods.push_back(pod);
      pods_by_node[pod->node].push_back(pod.get());
    }
    ASSIGN_OR_RETURN(const auto changed, Changed(seen, nodes_by_name, now, stop));
    RETURN_IF_ERROR(ledger_.Write(
        [&](Database& database) { return Save(database, changed, nodes.objects, pods_by_node, now); }));

    pods_.Forget(pods.gone_until);
    nodes_.Forget(nodes.gone_until);
    owners_.Sweep();
    recorded_.clear();
    for (auto& [id, one] : seen) recorded_[id] = std::move(one.pods);
    return {};
  }

  // Fills in and returns those that the ledger may not have right. `seen` gains the open runs that have no
  // pod.
  Result<std::vector<const Workload*>> Changed(SeenWorkloads& seen, const NodesByName& nodes, Time now,
                                               const std::stop_token& stop) {
    ASSIGN_OR_RETURN(std::vector<Job> open, ledger_.Read(LoadOpenWorkloads));
    for (Job& identity : open) {
      SeenWorkload& one = seen[identity.job_id];
      // It waits for its Job's word, or nothing is left of it.
      if (std::ranges::none_of(one.pods, [](const auto& pod) { return IsLive(*pod); }))
        recorded_.erase(identity.job_id);
      identity.state.clear();
      if (one.pods.empty()) one.workload.job = std::move(identity);
    }
    std::vector<const Workload*> changed;
    for (auto& [id, one] : seen) {
      const auto before = recorded_.find(id);
      if (before != recorded_.end() && before->second == one.pods) continue;
      Workload& workload = one.workload;
      workload.job.cluster = cluster_;
      for (const auto& pod : one.pods) {
        const auto node = nodes.find(pod->node);
        AddToWorkload(*pod, node == nodes.end() ? nullptr : node->second, now, workload);
      }
      if (workload.job.kind == "Job") {
        ASSIGN_OR_RETURN(const auto job, owners_.ReadJob(workload.job, stop));
        AddToWorkload(job, workload);
      }
      changed.push_back(&workload);
    }
    return changed;
  }

  Status Save(Database& database, std::span<const Workload* const> changed,
              std::span<const std::shared_ptr<const NodeObject>> nodes, PodsByNode& pods, Time now) {
    std::vector<SchedulerNode> listed;
    std::vector<Clue> sightings;
    for (const auto& node : nodes) {
      const std::vector<const PodObject*>& own = pods[node->meta.name];
      if (!node->meta.gone) listed.push_back(SchedulerNodeOf(*node, own, now));
      if (node->instance_id.empty()) continue;
      if (!node->meta.gone) {
        sightings.push_back(SightingOf(*node, own, now));
      } else if (!node->meta.unseen_end && !instances_.Has(node->meta.name, node->instance_id)) {
        RETURN_IF_ERROR(
            SaveSighting(database, SightingOf(*node, own, now)));  // It came and went between two polls.
      }
    }
    RETURN_IF_ERROR(RecordWorkloads(database, changed, listed, now));
    RETURN_IF_ERROR(instances_.Record(database, sightings, now));
    ASSIGN_OR_RETURN(const std::vector<Job> open, LoadOpenWorkloads(database));
    return SaveQueueFigures(database, now, QueueFigures(open, listed));
  }

  const KubernetesOptions options_;
  const std::string cluster_;
  Ledger& ledger_;
  kube::Credentials credentials_;
  kube::HttpApi pods_api_{credentials_};
  kube::HttpApi nodes_api_{credentials_};
  kube::HttpApi owners_api_{credentials_};
  kube::Mirror<PodObject> pods_{"pods", pods_api_};
  kube::Mirror<NodeObject> nodes_{"nodes", nodes_api_};
  kube::Owners owners_{
      owners_api_, [this](const std::string& uid) {
        return ledger_.Read([&](Database& database) { return LoadWorkloadOfPod(database, uid); });
      }};
  std::map<std::string, std::vector<std::shared_ptr<const PodObject>>> recorded_;  // By job id.
  Roster instances_;
  OutcomeLog log_{"following Kubernetes"};

  mutable std::mutex status_mutex_;
  SchedulerStatus status_;

  std::vector<std::jthread> watchers_;  // Last, so that they stop first.
};

}  // namespace

Result<std::unique_ptr<Scheduler>> OpenKubernetes(const KubernetesOptions& options, std::string cluster,
                                                  Ledger& ledger) {
  const std::string folder =
      options.service_account.empty() ? std::string(kube::kServiceAccountFolder) : options.service_account;
  ASSIGN_OR_RETURN(kube::Connection connection,
                   options.kubeconfig.empty()
                       ? kube::InClusterConnection(GetEnv("KUBERNETES_SERVICE_HOST"),
                                                   GetEnv("KUBERNETES_SERVICE_PORT"), folder)
                       : kube::ReadKubeconfig(options.kubeconfig, options.context));
  ASSIGN_OR_RETURN(const Url url, ParseUrl(connection.url));
  LogInfo("using the Kubernetes at {}", url.display);
  return std::make_unique<KubernetesPoller>(options, std::move(connection), std::move(cluster), ledger);
}

}  // namespace fleetlens
