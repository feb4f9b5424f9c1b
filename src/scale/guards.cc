#include "scale/guards.h"

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "scale/demand.h"
#include "scale/operation.h"

namespace fleetlens::scale {
namespace {

using Verdict = std::optional<Objection>;

constexpr auto kGuardNames = std::to_array<std::string_view>(
    {"job", "state", "reason", "reservation", "unmatched", "unmanaged", "instance_status", "recently_busy",
     "pending_jobs", "busy_outside_slurm", "server", "not_needed", "refused", "interrupted"});

// COMPLETING and PLANNED have guards of their own. Any flag that is not here keeps the node.
constexpr auto kUnderstoodFlags =
    std::to_array<std::string_view>({"CLOUD", "DYNAMIC_NORM", "COMPLETING", "PLANNED"});

constexpr double kBusyUtilization = 0.05;

template <typename... Args>
Verdict Object(Guard guard, fmt::format_string<Args...> format, Args&&... args) {
  return Objection{guard, fmt::format(format, std::forward<Args>(args)...)};
}

const Activity* ActivityOf(const Fleet& fleet, const Member& member) {
  const auto& activities = fleet.survey.activities;
  if (!activities || !*activities) return nullptr;
  const auto found = (*activities)->find(member.standing ? member.node() : member.instance.host);
  return found == (*activities)->end() ? nullptr : &found->second;
}

Verdict JudgeIdentity(const Fleet& fleet, const Member& member, const Leeway& leeway) {
  if (!IsStanding(member.instance))
    return Object(Guard::kInstanceStatus, "HyperPod lists it as {}", member.instance.status);
  if (!member.doubt.empty()) return Objection{Guard::kUnmatched, member.doubt};
  if (!leeway.unmanaged && fleet.RoleOf(member.instance.group) == Role::kLogin)
    return Object(Guard::kUnmanaged, "it is a login node; name it with --nodes and --unmanaged");
  if (member.standing) return std::nullopt;
  if (!leeway.unmanaged)
    return Object(Guard::kUnmanaged, "Slurm does not know it; name it with --nodes and --unmanaged");
  if (!fleet.busy_strangers.empty())
    return Object(Guard::kUnmatched, "it may be among Slurm's {}, which hold jobs and fit no instance",
                  CompressHostlist(fleet.busy_strangers));
  return std::nullopt;
}

Verdict JudgeState(const Fleet& fleet, const SchedulerNode& node, bool ours) {
  if (!ours && !node.reason.empty())
    return Object(Guard::kReason, "it carries someone else's reason: {}", node.reason);
  for (const Reservation& reservation : fleet.survey.slurm->schedule.reservations) {
    if (std::ranges::count(reservation.nodes, node.name) > 0)
      return Object(Guard::kReservation, "it is in reservation {}", reservation.name);
  }
  if (HasFlag(node, "RESERVED")) return Object(Guard::kReservation, "it is in a reservation");
  const auto is_understood = [&](const std::string& flag) {
    return std::ranges::count(kUnderstoodFlags, flag) > 0 || (ours && flag == "DRAIN");
  };
  const bool in_service = node.state == "IDLE" || node.state == "MIXED" || node.state == "ALLOCATED";
  if (!in_service || !std::ranges::all_of(node.flags, is_understood))
    return Object(Guard::kState, "Slurm has it {}", FullState(node));
  return std::nullopt;
}

// A node with a suspended job shows as idle, so the jobs are asked; and the node is, in case they lag.
Verdict JudgeJobs(const Member& member) {
  if (!member.jobs.empty()) return Objection{Guard::kJob, DescribeJobs(member.jobs)};
  const SchedulerNode& node = member.standing->node;
  if (node.state != "IDLE" || HasFlag(node, "COMPLETING"))
    return Object(Guard::kJob, "Slurm has it {}", FullState(node));
  if (node.cpus_allocated > 0 || node.gpus_allocated > 0)
    return Object(Guard::kJob, "some of its CPUs or GPUs are still allocated");
  return std::nullopt;
}

Verdict JudgeDemand(const Fleet& fleet, const NodeStanding& standing) {
  for (const Demand& demand : fleet.survey.slurm->schedule.demands) {
    if (CouldUse(demand, standing))
      return Object(Guard::kPendingJobs, "pending job {} could use it; see --ignore-pending", demand.job);
  }
  if (HasFlag(standing.node, "PLANNED"))
    return Object(Guard::kPendingJobs, "Slurm plans a job for it; see --ignore-pending");
  return std::nullopt;
}

Verdict JudgeIdleTime(const NodeStanding& standing, Duration wanted, Time now) {
  if (wanted <= 0s) return std::nullopt;
  if (!standing.last_busy)
    return Object(Guard::kRecentlyBusy, "Slurm does not say since when it is idle; see --idle-for");
  const Duration idle = std::max(now - *standing.last_busy, Duration::zero());
  if (idle >= wanted) return std::nullopt;
  return Object(Guard::kRecentlyBusy, "idle for only {} of {}", FormatDuration(idle), FormatDuration(wanted));
}

Verdict JudgeServer(const Fleet& fleet, const Member& member) {
  const auto& activities = fleet.survey.activities;
  if (activities && !*activities) return Object(Guard::kServer, "the server cannot say whether it is busy");
  const Activity* activity = ActivityOf(fleet, member);
  if (activity != nullptr && !activity->instance_id.empty() &&
      activity->instance_id != member.instance.instance_id)
    return Object(Guard::kServer, "the server knows it as {}; is it this cluster's?", activity->instance_id);
  if (activity != nullptr && activity->silent)
    return Object(Guard::kServer, "its accelerators have stopped reporting, so it may be busy");
  return std::nullopt;
}

Verdict JudgeActivity(const Fleet& fleet, const Member& member) {
  const Activity* activity = ActivityOf(fleet, member);
  if (activity == nullptr) return std::nullopt;
  // A peak from when it still had a job proves nothing.
  const bool had_job = member.standing && member.standing->last_busy > fleet.survey.time - kPeakWindow;
  if (activity->stray_process || activity->utilization > kBusyUtilization ||
      (!had_job && activity->peak_utilization > kBusyUtilization))
    return Object(Guard::kBusyOutsideSlurm, "its accelerators are busy outside Slurm");
  return std::nullopt;
}

}  // namespace

std::string_view NameOf(Guard guard) { return kGuardNames.at(std::to_underlying(guard)); }

std::optional<Guard> GuardNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kGuardNames, name);
  if (found == kGuardNames.end()) return std::nullopt;
  return static_cast<Guard>(found - kGuardNames.begin());
}

std::optional<Objection> FindObjection(const Fleet& fleet, const Member& member, const Leeway& leeway,
                                       std::string_view operation) {
  if (!fleet.slurm_is_ours) return Object(Guard::kUnmatched, "this cluster's Slurm cannot be read");
  if (Verdict verdict = JudgeIdentity(fleet, member, leeway)) return verdict;
  Verdict busy;
  if (member.standing) {
    const NodeStanding& standing = *member.standing;
    const bool ours = IsDrainedBy(standing.node, operation);
    if (Verdict verdict = JudgeState(fleet, standing.node, ours)) return verdict;
    busy = JudgeJobs(member);
    if (busy && !leeway.wait) return busy;
    if (Verdict verdict = JudgeDemand(fleet, standing); verdict && !leeway.ignore_pending) return verdict;
    // A job that came and went since the plan has been served; the node is no less spare for it.
    if (Verdict verdict = JudgeIdleTime(standing, leeway.idle_for, fleet.survey.time);
        verdict && !ours && !busy)
      return verdict;
  }
  if (Verdict verdict = JudgeServer(fleet, member)) return verdict;
  return busy ? busy : JudgeActivity(fleet, member);
}

bool IsWorthWaitingOut(const Objection& objection, const Leeway& leeway) {
  return leeway.wait && (objection.guard == Guard::kJob || objection.guard == Guard::kBusyOutsideSlurm);
}

bool IsStanding(const aws::HyperPodNode& instance) {
  return instance.status == "Running" || instance.status == "Failure" || instance.status == "Failed";
}

bool IsFaulty(const Fleet& fleet, const Member& member) {
  const Activity* activity = ActivityOf(fleet, member);
  return member.instance.status.starts_with("Fail") || (activity != nullptr && activity->faulty);
}

std::string DescribeJobs(std::span<const Occupant> jobs) {
  if (jobs.empty()) return "no job is there";
  const Occupant& first = jobs.front();
  return fmt::format("job {} of {} is {} there{}", first.job, first.user, first.state,
                     jobs.size() > 1 ? fmt::format(", and {} more", jobs.size() - 1) : "");
}

}  // namespace fleetlens::scale
