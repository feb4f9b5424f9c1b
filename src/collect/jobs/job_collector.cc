#include "collect/jobs/job_collector.h"

#include <algorithm>

#include "collect/jobs/pod_names.h"

namespace fleetlens {
namespace {

constexpr Metric kCpuSeconds =
    Counter("fleetlens_job_cpu_seconds_total", "CPU time of the job on this node.");
constexpr Metric kMemory =
    Gauge("fleetlens_job_memory_bytes", "The job's anonymous and shared memory, without the page cache.");
constexpr Metric kMemoryPeak =
    Gauge("fleetlens_job_memory_peak_bytes", "The highest fleetlens_job_memory_bytes seen so far.");
constexpr Metric kOomKills =
    Counter("fleetlens_job_oom_kills_total", "Processes of the job that were killed for lack of memory.");
constexpr Metric kDropped = Counter("fleetlens_job_readings_dropped_total",
                                    "Last readings of ended jobs that were dropped before being pushed.");

void AddReading(std::string_view job_id, const JobReading& reading, MetricSet& out) {
  const auto add = [&](const Metric& metric, std::optional<double> value) {
    if (value) out.Add(metric, {{"job_id", job_id}}, *value);
  };
  add(kCpuSeconds, reading.cpu_seconds);
  add(kMemory, reading.memory_bytes);
  add(kMemoryPeak, reading.peak_bytes);
  add(kOomKills, reading.oom_kills);
}

}  // namespace

JobCollector::JobCollector(const Roots& roots, std::string node, ReadBuffer& buffer,
                           std::string kubelet_socket)
    : procfs_(roots.procfs),
      node_(std::move(node)),
      buffer_(buffer),
      finder_(roots.cgroupfs, node_, std::move(kubelet_socket)),
      vmstat_(JoinPath(procfs_, "vmstat"), buffer) {}

Status JobCollector::Collect(Time now, MetricSet& out) {
  const Status discovered = Discover(now);
  const Status read = ReadAll(now, /*recount_kills=*/true, &out);
  if (dropped_ > 0) out.Add(kDropped, static_cast<double>(dropped_));
  return discovered ? read : discovered;
}

void JobCollector::Watch(Time now) {
  // A fault that lasts is reported by the next Collect.
  (void)Discover(now);
  const bool any_v1 =
      std::ranges::any_of(tracked_, [](const auto& job) { return job.first.first == Hierarchy::kMemoryV1; });
  (void)ReadAll(now, /*recount_kills=*/any_v1 && NodeMayHaveKilled(), nullptr);
}

void JobCollector::TakeEnded(const std::function<void(Time read_at, MetricSet&)>& receive) {
  std::map<Time, MetricSet> by_time;
  for (const auto& [job_id, reading] : ended_) AddReading(job_id, reading, by_time[reading.time]);
  ended_.clear();
  for (auto& [time, metrics] : by_time) receive(time, metrics);
}

std::optional<std::string> JobCollector::JobOfProcess(uint32_t pid, Time now) {
  const std::string cgroups = ReadFile(fmt::format("{}/{}/cgroup", procfs_, pid)).value_or("");
  const auto job_key = JobKeyOfProcess(cgroups, node_);
  if (!job_key) return PodOfProcess(cgroups);  // Slurm may itself run in a pod, and then its job says more.
  const Key key(Hierarchy::kUnified, *job_key);
  if (!IsSluid(key.second)) return key.second;

  if (!tracked_.contains(key)) (void)Discover(now);
  const auto found = tracked_.find(key);
  return found == tracked_.end() ? key.second : found->second.GiveOutJobId();
}

Status JobCollector::Discover(Time now) {
  RetireEnded();
  ASSIGN_OR_RETURN(const std::vector<JobFolder> folders, finder_.Find(now));
  Status status;
  for (const JobFolder& folder : folders) {
    Key key(folder.hierarchy, folder.key);
    if (tracked_.contains(key)) continue;
    if (auto cgroup = JobCgroup::Open(folder, buffer_)) {
      tracked_.emplace(std::move(key), Tracked{.cgroup = *std::move(cgroup), .job_id = folder.key});
    } else if (cgroup.error().code != ErrorCode::kNotFound) {
      status = std::unexpected(cgroup.error());
    }
  }
  ResolveSluids();
  return status;
}

void JobCollector::ResolveSluids() {
  for (auto& [key, job] : tracked_) {
    if (job.job_id_fixed || !IsSluid(job.job_id)) continue;
    const auto id = job.cgroup.FindJobId(procfs_);
    // A requeued job has a new SLUID, and its old cgroup may linger. Two must not share a label.
    const auto has_id = [&](const auto& other) { return other.second.job_id == id; };
    if (id && std::ranges::none_of(tracked_, has_id)) job.job_id = *id;
  }
}

void JobCollector::RetireEnded() {
  std::erase_if(tracked_, [&](const auto& entry) {
    const Tracked& job = entry.second;
    if (job.cgroup.Exists()) return false;
    if (!job.last.empty()) ended_.push_back({job.job_id, job.last});
    return true;
  });
  for (; ended_.size() > kMostEnded; ++dropped_) ended_.pop_front();
}

Status JobCollector::ReadAll(Time now, bool recount_kills, MetricSet* out) {
  Status status;
  for (auto& [key, job] : tracked_) {
    JobReading reading{.time = now};
    if (Status read = job.cgroup.Read(recount_kills, reading); !read && status) status = std::move(read);
    if (reading.empty()) continue;
    job.last = reading;
    if (out != nullptr) AddReading(job.GiveOutJobId(), reading, *out);
  }
  return status;
}

// One file for the whole node spares a walk through every task of every job each second.
bool JobCollector::NodeMayHaveKilled() {
  std::optional<uint64_t> kills;
  (void)vmstat_.ForEachLine([&](std::string_view line) {
    if (ConsumePrefix(line, "oom_kill ")) kills = ParseNumber<uint64_t>(line);
    return true;
  });
  return std::exchange(node_kills_, kills) != kills || !kills;
}

}  // namespace fleetlens
