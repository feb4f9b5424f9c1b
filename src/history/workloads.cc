#include "history/workloads.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace fleetlens {
namespace {

// `last_look` is when the pod was last known to be there.
void UpdatePod(Pod& known, Pod seen, Time last_look) {
  if (known.end && (!known.end_estimated || seen.end_estimated)) return;
  seen.start = known.start;
  if (seen.end_estimated) seen.end = std::max(*seen.end, last_look);
  if (seen.end) seen.end = std::max(*seen.end, seen.start);
  // Devices cannot be resized, and how they count is known only while their node is.
  seen.requests.accelerators = known.requests.accelerators;
  // The status has only each container's last kill.
  seen.oom_kills = std::max(seen.oom_kills, known.oom_kills + int{seen.last_oom_kill > known.last_oom_kill});
  seen.last_oom_kill = std::max(seen.last_oom_kill, known.last_oom_kill);
  known = std::move(seen);
}

void UpdatePods(Job& job, const Workload& seen, Time last_look) {
  std::unordered_map<std::string_view, const Pod*> listed;
  for (const PlacedPod& placed : seen.placed) listed[placed.pod.uid] = &placed.pod;
  for (NodeShare& share : job.shares) {
    for (Pod& pod : share.pods) {
      if (const auto found = listed.find(pod.uid); found != listed.end()) {
        UpdatePod(pod, *found->second, last_look);
      } else if (!pod.end) {
        pod.end = std::max(last_look, pod.start);
        pod.end_estimated = true;
        pod.state = kUnknownState;
        pod.reason.clear();
      }
    }
  }
}

std::vector<const PlacedPod*> NewPods(std::span<const Run> runs, const Workload& seen) {
  std::unordered_set<std::string_view> known;
  for (const Run& run : runs) {
    for (const NodeShare& share : run.job.shares) {
      for (const Pod& pod : share.pods) known.insert(pod.uid);
    }
  }
  std::vector<const PlacedPod*> fresh;
  for (const PlacedPod& placed : seen.placed) {
    if (known.insert(placed.pod.uid).second) fresh.push_back(&placed);
  }
  std::ranges::stable_sort(fresh, {},
                           [](const PlacedPod* placed) { return std::tie(placed->pod.start, placed->node); });
  return fresh;
}

void AddPods(Job& job, std::span<const PlacedPod* const> fresh) {
  std::map<std::string, size_t> places;
  for (const NodeShare& share : job.shares) places.emplace(share.node, places.size());
  for (const PlacedPod* placed : fresh) {
    const auto [place, added] = places.emplace(placed->node, places.size());
    if (added) job.shares.push_back({.node = placed->node});
    job.shares[place->second].pods.push_back(placed->pod);
  }
  for (NodeShare& share : job.shares)
    std::ranges::sort(share.pods, {}, [](const Pod& pod) { return std::tie(pod.start, pod.uid); });
}

// For a Job and for a NodeShare.
void SetTotals(auto& holder, const PodRequests& requests) {
  const auto whole = [](double amount) { return static_cast<int>(std::min(std::ceil(amount - 1e-6), 1e9)); };
  holder.cpus = requests.cpus > 0 ? std::optional(whole(requests.cpus)) : std::nullopt;
  holder.memory_bytes = requests.memory_bytes > 0
                            ? std::optional<int64_t>(std::llround(std::min(requests.memory_bytes, 1e18)))
                            : std::nullopt;
  holder.gpus = requests.accelerators ? std::optional(whole(*requests.accelerators)) : std::nullopt;
}

// Nothing if one of them goes on.
std::optional<Time> LastEnd(std::span<const Pod> pods) {
  std::optional<Time> last;
  for (const Pod& pod : pods) {
    if (!pod.end) return std::nullopt;
    last = std::max(last, pod.end);
  }
  return last;
}

// The pod whose end best explains the run's. One that another has followed explains nothing. Operators delete
// the rest once one pod has failed, or the leader is done, so the first failure counts, and then success.
const Pod& DecidingPod(std::span<const Pod> pods, bool own_operator) {
  const Time last_start = std::ranges::max(pods, {}, &Pod::start).start;
  const auto rank = [&](const Pod& pod) {
    int order = pod.state == "OUT_OF_MEMORY" ? 0 : 1;
    if (pod.state == "COMPLETED") order = own_operator ? 2 : 5;
    if (pod.state == kUnknownState) order = 3;
    if (pod.state == "CANCELLED") order = 4;
    return std::tuple(pod.end <= last_start && pod.start < last_start, order, pod.end);
  };
  return *std::ranges::min_element(pods, {}, rank);
}

void End(Run& run, std::span<const Pod> pods, const Workload& seen, Look look) {
  Job& job = run.job;
  job.phase = JobPhase::kFinished;
  job.end = LastEnd(pods);
  run.end_estimated =
      std::ranges::any_of(pods, [&](const Pod& pod) { return pod.end_estimated && pod.end == job.end; });
  if (pods.empty()) {
    for (const WaitingPod& pod : seen.waiting) job.end = std::max(job.end, pod.end);
    run.end_estimated = !job.end;
    job.end = std::max(job.end.value_or(look.previous), *job.submit);
    job.state = run.end_estimated ? kUnknownState : "CANCELLED";
    job.reason.clear();
  } else {
    const Pod& deciding = DecidingPod(pods, job.kind != "Job");
    std::tie(job.state, job.reason, job.exit_code) =
        std::tie(deciding.state, deciding.reason, deciding.exit_code);
  }
  // Of a failure, the pod knows more than its Job.
  const std::string& said = seen.job.state;
  const bool pod_failed = job.state != "COMPLETED" && job.state != "CANCELLED" && job.state != kUnknownState;
  if (said.empty() || (said == "FAILED" && pod_failed)) return;
  job.state = said;
  job.reason = seen.job.reason;
  job.exit_code = said == "COMPLETED" ? std::optional(0) : std::nullopt;
}

void GoOn(Run& run, std::span<const Pod> pods, const Workload& seen) {
  Job& job = run.job;
  run.end_estimated = false;
  job.end.reset();
  job.exit_code.reset();
  job.phase = JobPhase::kWaiting;
  job.state = "PENDING";
  job.reason = seen.goes_on ? "between pods" : "";
  PodRequests wanted;
  for (const WaitingPod& pod : seen.waiting) {
    if (pod.end) continue;
    wanted += pod.requests;
    job.reason = pod.reason;
  }
  if (pods.empty()) SetTotals(job, wanted);
  for (const Pod& pod : pods) {
    if (pod.end) continue;
    if (job.phase == JobPhase::kWaiting && wanted == PodRequests()) job.reason.clear();
    job.phase = JobPhase::kActive;
    if (job.state != "RUNNING") job.state = pod.state;
    if (!pod.reason.empty()) job.reason = pod.reason;
  }
}

// Works out all else from the run's pods.
void Derive(Run& run, const Workload& seen, Look look) {
  Job& job = run.job;
  std::vector<Pod> pods;
  for (const NodeShare& share : job.shares) pods.insert(pods.end(), share.pods.begin(), share.pods.end());
  if (!pods.empty()) {
    job.start = std::ranges::min_element(pods, {}, &Pod::start)->start;
    job.submit = std::min(job.submit, job.start);
    job.node_count = static_cast<int>(job.shares.size());
    SetTotals(job, PeakRequests(pods));
  }
  const bool waits = std::ranges::any_of(seen.waiting, [](const WaitingPod& pod) { return !pod.end; });
  if (waits || seen.goes_on || (!pods.empty() && !LastEnd(pods))) {
    GoOn(run, pods, seen);
  } else if (!job.end || !pods.empty()) {
    End(run, pods, seen, look);
  }
  for (NodeShare& share : job.shares) {
    SetTotals(share, PeakRequests(share.pods));
    share.released = LastEnd(share.pods);
    if (share.released == job.end) share.released.reset();
  }
}

// When the first of the pods was created that no run has had yet.
std::optional<Time> FirstNews(std::span<const PlacedPod* const> fresh, const Workload& seen, bool any_run) {
  std::optional<Time> first;
  const auto note = [&](Time created) { first = std::min(created, first.value_or(created)); };
  for (const PlacedPod* placed : fresh) note(placed->created);
  for (const WaitingPod& pod : seen.waiting) {
    if (!pod.end || !any_run) note(pod.created);
  }
  return first;
}

}  // namespace

void ApplyWorkload(std::vector<Run>& runs, const Workload& seen, Look look) {
  const std::vector<const PlacedPod*> fresh = NewPods(runs, seen);
  const std::optional<Time> news = FirstNews(fresh, seen, !runs.empty());
  if (runs.empty() && !news) return;
  if (runs.empty() || (news && runs.back().job.end && *news - *runs.back().job.end > kLongestPodGap)) {
    const auto earlier = static_cast<int>(runs.size());
    Job& job = runs.emplace_back(Run{.attempt = earlier + 1, .job = seen.job}).job;
    job.restarts = earlier;
    job.submit = news;
  }
  Run& run = runs.back();
  Job& job = run.job;
  const std::vector<NodeShare> before = job.shares;
  UpdatePods(job, seen, look.previous);
  AddPods(job, fresh);
  // What its Job said of a run that has ended stands, when the Job is gone and its pods are cleared away.
  if (job.end && !news && job.shares == before && seen.job.state.empty()) return;
  if (job.partition.empty()) job.partition = seen.job.partition;
  if (seen.job.time_limit) job.time_limit = seen.job.time_limit;
  Derive(run, seen, look);
}

}  // namespace fleetlens
