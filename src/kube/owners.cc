#include "kube/owners.h"

#include "kube/json.h"

namespace fleetlens::kube {
namespace {

Job Identity(const std::string& space, const OwnerReference& owner) {
  const std::string id = space + "/" + owner.name;
  // Where the UID is not to be had, the name still keeps its pods together.
  const std::string uid =
      owner.uid.empty() ? fmt::format("{}/{}/{}", space, owner.kind, owner.name) : owner.uid;
  return {.job_id = uid,
          .display_id = id,
          .group_id = id,
          .name = owner.name,
          .account = space,
          .kind = owner.kind};
}

// Each of the Jobs that these start is a piece of work by itself.
bool RepeatsJobs(const std::string& kind) { return kind == "CronJob" || kind == "ScaledJob"; }

bool IsObjectName(std::string_view name) {
  constexpr size_t kLongestName = 253;
  return !name.empty() && name.size() <= kLongestName && !name.starts_with('.') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string_view::npos;
}

OwnerReference OwnerByLabels(const PodObject& pod) {
  const OwnerReference& own = pod.meta.owner;
  if (own.kind == "Job" && !pod.job_set.empty()) return {"JobSet", pod.job_set, pod.job_set_uid};
  // Its leaders are one StatefulSet, and each leader owns another for its workers.
  if (own.kind == "StatefulSet" && !pod.leader_worker_set.empty())
    return {"LeaderWorkerSet", pod.leader_worker_set, ""};
  if (own.kind == "ReplicaSet" && !pod.template_hash.empty() && own.name.ends_with("-" + pod.template_hash))
    return {"Deployment", own.name.substr(0, own.name.size() - pod.template_hash.size() - 1), ""};
  return own;
}

}  // namespace

std::shared_ptr<const Job>& Owners::Workloads::Use(const std::string& uid) {
  used.insert(unused.extract(uid));
  return used[uid];
}

void Owners::Workloads::Sweep() { unused = std::exchange(used, {}); }

Result<Job> Owners::WorkloadOf(const PodObject& pod, const std::stop_token& stop) {
  const Metadata& meta = pod.meta;
  const bool alone = meta.owner.uid.empty() || meta.owner.kind == "Node";
  std::shared_ptr<const Job>& own = of_pods_.Use(meta.uid);
  std::shared_ptr<const Job>& of_owner = alone ? own : of_owners_.Use(meta.owner.uid);
  if (own) return *own;

  ASSIGN_OR_RETURN(const std::optional<Job> recalled, recall_(meta.uid));
  if (!of_owner) {
    ASSIGN_OR_RETURN(Job workload, alone ? Identity(meta.space, {"Pod", meta.name, meta.uid})
                                         : Resolve(pod, recalled, stop));
    of_owner = std::make_shared<const Job>(std::move(workload));
  }
  own = recalled && recalled->job_id != of_owner->job_id ? std::make_shared<const Job>(*recalled) : of_owner;
  return *own;
}

Result<Job> Owners::Resolve(const PodObject& pod, const std::optional<Job>& recalled,
                            const std::stop_token& stop) {
  const std::string& space = pod.meta.space;
  const std::string& kind = pod.meta.owner.kind;
  if (kind != "Job" && kind != "ReplicaSet") return Identity(space, OwnerByLabels(pod));
  if (recalled) return *recalled;
  ASSIGN_OR_RETURN(const std::optional<OwnerObject> owner, Read(space, pod.meta.owner, stop));
  if (!owner) return Identity(space, OwnerByLabels(pod));

  const OwnerReference& parent = owner->meta.owner;
  if (!parent.uid.empty() && !RepeatsJobs(parent.kind)) return Identity(space, parent);
  Job workload = Identity(space, pod.meta.owner);
  if (!parent.uid.empty()) workload.group_id = Identity(space, parent).display_id;
  return workload;
}

Result<std::optional<OwnerObject>> Owners::ReadJob(const Job& workload, const std::stop_token& stop) {
  return Read(workload.account, {workload.kind, workload.name, workload.job_id}, stop);
}

Result<std::optional<OwnerObject>> Owners::Read(const std::string& space, const OwnerReference& owner,
                                                const std::stop_token& stop) {
  // Users write these references, and one that the server refuses to look up must not stop the polls.
  if (!IsObjectName(owner.name)) return std::nullopt;
  const bool job = owner.kind == "Job";
  const Result<std::string> body =
      api_.Get(fmt::format("/apis/{}/v1/namespaces/{}/{}/{}", job ? "batch" : "apps", PercentEncode(space),
                           job ? "jobs" : "replicasets", PercentEncode(owner.name)),
               stop);
  if (!body && body.error().code == ErrorCode::kDenied) {
    refusals_[owner.kind] = body.error().message;
    return std::nullopt;
  }
  if (!body && body.error().code != ErrorCode::kNotFound) return std::unexpected(body.error());
  refusals_.erase(owner.kind);
  if (!body) return std::nullopt;
  JsonParser parser;
  const Result<Json> json = parser.Parse(*body);
  if (!json) return Wrap(fmt::format("{} {}/{}", owner.kind, space, owner.name), json.error());
  OwnerObject object;
  Parse(*json, object);
  if (object.meta.uid != owner.uid) return std::nullopt;  // Another has its name now.
  return object;
}

void Owners::Sweep() {
  of_pods_.Sweep();
  of_owners_.Sweep();
}

}  // namespace fleetlens::kube
