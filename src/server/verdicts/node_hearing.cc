#include "server/verdicts/node_hearing.h"

#include <algorithm>
#include <iterator>

#include "analysis/findings/nodes/hardware_faults.h"
#include "analysis/findings/nodes/outages.h"
#include "analysis/findings/nodes/stray.h"
#include "analysis/segments.h"
#include "server/verdicts/node_evidence.h"

namespace fleetlens {
namespace {

using enum FindingKind;

constexpr int kMissedSamples = 3;
constexpr Duration kLongestDelivery = 1min;  // With the difference between two clocks.

class Hearing {
 public:
  Hearing(const NodeCourt& court, const NodeOnRoll& node, NodeMemory& memory)
      : court_(court),
        rules_(court.rules),
        sitting_(court.sitting),
        now_(court.sitting.now),
        node_(node),
        memory_(memory),
        listed_(node.record.listed && sitting_.scheduler.found ? &*node.record.scheduler : nullptr),
        last_sample_(node.record.last_report) {}

  Result<NodeVerdict> Hold(Testimony& testimony) && {
    if (listed_ != nullptr && (IsOff(*listed_) || IsRebooting(*listed_) || IsUnresponsive(*listed_)))
      memory_.excused = now_;
    if (node_.fresh) memory_.heard = now_;
    if (node_.fresh || memory_.revisit || !node_.ongoing.empty()) RETURN_IF_ERROR(JudgeSamples(testimony));
    NoteClock(testimony);
    JudgeSilence();
    const std::optional<Time> last_sign = LastSignIfAbsent();
    JudgeState();
    NodeVerdict verdict{node_.record.name, std::move(found_), last_sign};
    if (last_sign && IsGone(*last_sign)) verdict.Dismiss();
    return verdict;
  }

 private:
  void Add(std::vector<Finding> more) { std::ranges::move(more, std::back_inserter(found_)); }
  std::string InstanceFor(const Finding* stored) const {
    if (stored != nullptr) return stored->instance_id;
    const auto& instances = node_.record.instances;
    return instances.empty() ? "" : instances.front().what.instance_id;
  }
  void AddOfLatestInstance(Finding finding, const Finding* stored) {
    finding.instance_id = InstanceFor(stored);
    found_.push_back(std::move(finding));
  }

  bool IsCurrent(std::optional<Time> sample) const {
    return sample >= now_ - memory_.interval * kMissedSamples - kLongestDelivery;
  }

  bool MayHaveStrays() const {
    // With PrivateData, the job that holds the device may be hidden from us.
    return listed_ != nullptr && sitting_.scheduler.current && MayHaveUnheldDevices(*listed_) &&
           !(sitting_.scheduler.private_data && listed_->cpus_allocated > 0);
  }

  Status JudgeSamples(Testimony& testimony) {
    std::optional<Time> fresh = node_.fresh;
    if (memory_.revisit) fresh = std::min(*memory_.revisit, fresh.value_or(Time::max()));
    ASSIGN_OR_RETURN(const NodeCase node,
                     OpenNodeCase({node_.record, node_.ongoing, fresh, MayHaveStrays(), now_}, rules_,
                                  court_.ledger, court_.series));
    NoteTiming(node);
    std::vector<MountedFilesystem> mounted = ReadFilesystems(node.series, node.fresh);
    Add(FindHardwareFaults(node, rules_));
    Add(FindFullFilesystems(node, mounted, rules_));
    // What is still to come may end them.
    for (Finding& finding : found_) {
      if (memory_.revisit &&
          FindOngoing(node_.ongoing, finding.kind, finding.topic, finding.device) == nullptr)
        finding.ongoing = false;
    }
    if (IsCurrent(node.latest)) {
      std::ranges::move(ReadPushOutcomes(node, memory_.behind), std::back_inserter(testimony.pushes));
      for (MountedFilesystem& mount : mounted) {
        if (mount.shared) testimony.filesystems.push_back({mount.point, true, {mount.rooms.back()}});
      }
    }
    return JudgeStrays(node);
  }

  void NoteTiming(const NodeCase& node) {
    if (std::ranges::any_of(node.series, [](const Series& one) { return one.buckets.size() > 1; }))
      memory_.interval = InferSampling(node.series).interval;
    last_sample_ = std::max(last_sample_, node.latest);
    const bool catching_up = node_.fresh && node.latest && !IsCurrent(node.latest);
    memory_.revisit = catching_up ? node.latest : std::nullopt;
    if (node_.fresh && *node_.fresh < sitting_.previous - rules_.output_failing_for / 2)
      memory_.behind = now_;
  }

  Status JudgeStrays(const NodeCase& node) {
    const bool scheduler_away = listed_ != nullptr && !sitting_.scheduler.current;
    if (scheduler_away || !IsCurrent(node.latest)) {
      std::ranges::copy_if(node_.ongoing, std::back_inserter(found_), [&](const Finding& one) {
        return one.kind == kStrayProcess && (scheduler_away || sitting_.Presumes(one));
      });
      return {};
    }
    if (!MayHaveStrays()) return {};
    const std::vector<BusyDevice> busy = FindBusyDevices(node, rules_);
    if (busy.empty()) return {};
    const Time since = busy.front().span.from - rules_.epilog;
    ASSIGN_OR_RETURN(const auto jobs,
                     court_.ledger.Read([&](Database& db) { return LoadJobsOnNode(db, node.node, since); }));
    Add(FindStrayProcesses(node, busy, jobs, rules_));
    return {};
  }

  void NoteClock(Testimony& testimony) {
    const std::optional<ClockOffset>& offset = node_.clock;
    const bool wrong = offset && offset->error() > rules_.wrong_clock_by;
    if (!wrong) memory_.clock_wrong.reset();
    if (!offset) return;
    AgentClock& clock = testimony.clocks.emplace_back(
        AgentClock{node_.record.name, InstanceFor(FindOngoing(node_.ongoing, kWrongClock)), offset->ahead,
                   offset->fate});
    if (!wrong) return;
    memory_.clock_wrong = std::min(offset->measured, memory_.clock_wrong.value_or(Time::max()));
    clock.wrong = TimeSpan{*memory_.clock_wrong, offset->measured};
    // It does send, and its clock is the better explanation.
    if (offset->fate != SampleFate::kKept) memory_.excused = now_;
  }

  bool HasBeenQuiet() const {
    const Time since = std::max({last_sample_.value_or(Time()), sitting_.listening_since, memory_.excused});
    return now_ - since >= std::max(rules_.silent_for, memory_.interval * kMissedSamples) &&
           now_ - memory_.heard >= std::min(rules_.silent_for, kLongestDelivery);
  }

  void JudgeSilence() {
    const std::optional<Time> last_report = node_.record.last_report;
    if (!last_report || memory_.excused == now_) return;
    // A Prometheus may have many machines that are not the cluster's.
    if (!node_.record.scheduler && node_.record.instances.empty()) return;
    const Finding* stored = FindOngoing(node_.ongoing, kNodeSilent);
    // Only Slurm could tell whether it has powered the node down.
    const bool may_be_off =
        listed_ != nullptr && !sitting_.scheduler.current && std::ranges::count(listed_->flags, "CLOUD") > 0;
    const bool silent = stored != nullptr ? *last_report <= stored->span.from : HasBeenQuiet() && !may_be_off;
    if (silent) AddOfLatestInstance(NodeSilent(node_.record.name, {*last_report, now_}), stored);
  }

  // Nothing if the node reports, or has no finding that its going would end.
  std::optional<Time> LastSignIfAbsent() const {
    if (std::ranges::none_of(found_, &Finding::ongoing)) return std::nullopt;
    const bool silent = FindOngoing(found_, kNodeSilent) != nullptr;
    if (!silent && IsCurrent(std::max(last_sample_, {memory_.heard}))) return std::nullopt;
    // Of a stock exporter, only the findings may tell when it was last heard of.
    Time last = last_sample_.value_or(memory_.heard);
    for (const Finding& finding : found_) {
      if (finding.kind != kNodeSilent) last = std::max(last, finding.span.to);
    }
    return last;
  }

  bool IsGone(Time last_sign) const {
    if (memory_.lost_after == last_sign) return true;
    if (listed_ != nullptr) return IsOff(*listed_);
    const bool dropped = (node_.record.scheduler && !node_.record.listed) || memory_.was_alias;
    return dropped || (now_ - last_sign > rules_.forget_after && HasBeenQuiet());
  }

  void JudgeState() {
    const Finding* stored = FindOngoing(node_.ongoing, kNodeDown);
    const SchedulerStatus& scheduler = sitting_.scheduler;
    if (!scheduler.current) {
      const bool may_return = scheduler.found || now_ - sitting_.awake_since < rules_.forget_after;
      if (stored != nullptr && may_return) found_.push_back(*stored);
      return;
    }
    if (listed_ == nullptr || (stored == nullptr && IsRebooting(*listed_))) return;
    const Time since =
        stored != nullptr ? stored->span.from : std::min(now_, scheduler.last_success.value_or(now_));
    if (auto finding = NodeDown(*listed_, {since, now_}, scheduler.kubernetes))
      AddOfLatestInstance(*std::move(finding), stored);
  }

  const NodeCourt& court_;
  const NodeRules& rules_;
  const Sitting& sitting_;
  const Time now_;
  const NodeOnRoll& node_;
  NodeMemory& memory_;
  const SchedulerNode* listed_;  // As it was when the scheduler last answered. Null if it was not listed.
  std::optional<Time> last_sample_;
  std::vector<Finding> found_;
};

}  // namespace

void NodeVerdict::Dismiss() {
  std::erase_if(findings, [](const Finding& finding) { return finding.kind == kNodeSilent; });
  for (Finding& finding : findings) finding.ongoing &= finding.kind == kNodeDown;
  last_sign.reset();
}

Result<NodeVerdict> HearNode(const NodeCourt& court, const NodeOnRoll& node, NodeMemory& memory,
                             Testimony& testimony) {
  return Hearing(court, node, memory).Hold(testimony);
}

}  // namespace fleetlens
