#include "slurm/job_record.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "slurm/gres.h"
#include "slurm/ids.h"

namespace fleetlens::slurm {
namespace {

// The backfill scheduler gives this limit to the unlimited jobs that it starts.
constexpr Duration kStandInForUnlimited = 24h * 365;

constexpr int kMostRestarts = 65'535;  // Slurm counts them in 16 bits.

template <typename T>
std::optional<T> Either(std::optional<T> preferred, std::optional<T> other) {
  return preferred ? preferred : other;
}

std::optional<int> UnlessNegative(std::optional<int> count) { return count >= 0 ? count : std::nullopt; }

void FillIdentity(const JobRecord& record, Job& job) {
  job.cluster = record.cluster;
  job.job_id = record.job_id;
  job.display_id = record.display_id.empty() ? record.job_id : record.display_id;
  job.group_id = GroupId(job.display_id);
  job.sluid = record.sluid;
  if (record.restarts <= kMostRestarts) job.restarts = UnlessNegative(record.restarts);
  job.name = record.name;
  job.user = record.user.empty() && record.uid ? std::to_string(*record.uid) : std::string(record.user);
  job.account = record.account;
  job.partition = record.partition;
  job.qos = record.qos;
}

void FillState(const JobRecord& record, Job& job) {
  // An outcome without its time is not final yet.
  const bool unsettled = record.state.phase == JobPhase::kFinished && !record.end;
  const JobState state = unsettled ? kCompletingState : record.state;
  const Exit exit = MeaningfulExit(state, record.exit);
  job.phase = state.phase;
  job.state = state.word;
  job.exit_code = exit.code;
  job.signal = exit.signal;
  // A cancelled job keeps the reason for which it waited, and a signal is blamed on the launch.
  const bool misleading = state.word == "CANCELLED" || exit.signal;
  if (record.reason != "None" && !misleading) job.reason = record.reason;
}

void FillTimes(const JobRecord& record, Job& job) {
  job.submit = record.submit;
  if (record.time_limit != kStandInForUnlimited) job.time_limit = record.time_limit;
  if (job.phase != JobPhase::kCompleting && !job.shares.empty()) job.start = record.start;
  if (job.phase == JobPhase::kFinished) job.end = std::max(record.end, job.start);
}

std::optional<int> RequestedGpus(const JobRecord& record, int node_count) {
  if (const auto per_job = CountGpus(record.tres_per_job)) return per_job;
  const auto per_node = CountGpus(record.tres_per_node);
  int total = 0;
  if (!per_node || __builtin_mul_overflow(*per_node, node_count, &total)) return std::nullopt;
  return total;
}

void FillRequested(const JobRecord& record, Job& job) {
  const Tres tres = ParseTres(record.tres_requested);
  job.cpus = Either(tres.cpus, UnlessNegative(record.cpus));
  job.memory_bytes = tres.memory_bytes;
  // The request's TRES do not count the nodes that its CPUs will need.
  job.node_count = std::max(UnlessNegative(record.node_count), tres.nodes);
  job.gpus = Either(tres.gpus, RequestedGpus(record, job.node_count.value_or(1)));
}

void FillAllocated(const JobRecord& record, Job& job) {
  const Tres tres = ParseTres(record.tres_allocated);
  job.cpus = Either(tres.cpus, UnlessNegative(record.cpus));
  job.memory_bytes = tres.memory_bytes;
  job.node_count = tres.nodes.value_or(static_cast<int>(job.shares.size()));
  job.gpus = tres.gpus;
  GiveTotalsToOnlyNode(job);
}

Result<std::vector<NodeShare>> SharesOf(const JobRecord& record) {
  std::vector<NodeShare> shares;
  if (record.state.phase == JobPhase::kWaiting) return shares;
  if (record.state.phase == JobPhase::kActive && (!record.start || record.nodes.empty())) {
    return Invalid("it is {} but lacks its start time or its nodes", record.state.word);
  }
  ASSIGN_OR_RETURN(std::vector<std::string> nodes, ExpandHostlist(record.nodes));
  shares.reserve(nodes.size());
  for (std::string& node : nodes) shares.push_back({.node = std::move(node), .whole = record.exclusive});
  return shares;
}

}  // namespace

Result<Job> ToJob(const JobRecord& record) {
  if (!IsDigits(record.job_id)) return Invalid("'{:.40}' is not a raw job id", record.job_id);
  Job job;
  ASSIGN_OR_RETURN(job.shares, SharesOf(record));
  FillIdentity(record, job);
  FillState(record, job);
  FillTimes(record, job);
  if (job.shares.empty()) {
    FillRequested(record, job);
  } else {
    FillAllocated(record, job);
  }
  return job;
}

void GiveTotalsToOnlyNode(Job& job) {
  if (job.shares.size() != 1 || job.node_count.value_or(1) != 1) return;
  NodeShare& only = job.shares.front();
  only.cpus = job.cpus;
  only.memory_bytes = job.memory_bytes;
  only.gpus = job.gpus;
}

void ApplyDetails(std::span<const NodeDetail> details, Job& job) {
  if (details.size() != job.shares.size()) return;
  // No GRES at all is also how a job looks once it has ended, or where Slurm does not manage the GPUs.
  const bool has_gres = std::ranges::any_of(details, [](const NodeDetail& d) { return !d.gres.empty(); });
  std::optional<int> total = 0;
  for (size_t i = 0; i < details.size(); ++i) {
    NodeShare& share = job.shares[i];
    share.cpus = Either(share.cpus, details[i].cpus);
    share.memory_bytes = Either(details[i].memory_bytes, share.memory_bytes);
    if (!has_gres) continue;
    HeldGpus held = ParseHeldGpus(details[i].gres);
    share.gpus = held.count;
    share.grants = std::move(held.grants);
    total = total && held.count ? std::optional(*total + *held.count) : std::nullopt;
  }
  if (has_gres && total) job.gpus = total;
}

}  // namespace fleetlens::slurm
