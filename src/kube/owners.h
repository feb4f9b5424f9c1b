// Finds the workload that a pod belongs to.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kube/api.h"
#include "kube/objects.h"
#include "model/job.h"

namespace fleetlens::kube {

// A workload is told as a Job that has only its kind, ids, name and account. Not thread-safe.
class Owners {
 public:
  // The workload that a pod, by its UID, is already known to belong to.
  using Recall = std::function<Result<std::optional<Job>>(const std::string& uid)>;

  Owners(Api& api, Recall recall) : api_(api), recall_(std::move(recall)) {}

  // A ReplicaSet or a Job is read once, to find what owns it. Where it is gone or may not be read, the pod's
  // labels stand in. A pod stays in its first workload when it is orphaned or adopted, or its past would
  // be counted again.
  Result<Job> WorkloadOf(const PodObject& pod, const std::stop_token& stop);

  // A workload of the kind "Job", as it is now. Nothing if it is gone or may not be read.
  Result<std::optional<OwnerObject>> ReadJob(const Job& workload, const std::stop_token& stop);

  // Forgets the pods and owners that have not been asked about since the last call.
  void Sweep();

  // Why owners could not be read the last time; empty if they could.
  std::string refusal() const { return refusals_.empty() ? "" : refusals_.begin()->second; }

 private:
  // By UID.
  struct Workloads {
    std::map<std::string, std::shared_ptr<const Job>> used;
    std::map<std::string, std::shared_ptr<const Job>> unused;

    std::shared_ptr<const Job>& Use(const std::string& uid);  // Null if it is new.
    void Sweep();
  };

  Result<std::optional<OwnerObject>> Read(const std::string& space, const OwnerReference& owner,
                                          const std::stop_token& stop);
  Result<Job> Resolve(const PodObject& pod, const std::optional<Job>& recalled, const std::stop_token& stop);

  Api& api_;
  Recall recall_;
  Workloads of_pods_;
  Workloads of_owners_;                          // Those that pods name.
  std::map<std::string, std::string> refusals_;  // By kind.
};

}  // namespace fleetlens::kube
