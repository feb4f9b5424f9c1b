#include "alert/alerter.h"

#include <algorithm>
#include <set>

#include "alert/courier.h"
#include "alert/life_cycle.h"
#include "alert/silences.h"
#include "base/process.h"
#include "store/ledger/alert_table.h"

namespace fleetlens {
namespace {

constexpr Duration kResolvedKept = std::chrono::days(30);

}  // namespace

Alerter::Alerter(AlertOptions options, Ledger& ledger) : options_(std::move(options)), ledger_(ledger) {
  const auto add = [&](auto& couriers, TargetKind kind, const std::vector<AlertTarget>& targets) {
    for (int number = 0; const AlertTarget& target : targets)
      couriers.push_back(std::make_unique<Courier>(kind, ++number, target, ledger));
  };
  add(couriers_, TargetKind::kAlertmanager, options_.alertmanagers);
  add(couriers_, TargetKind::kWebhook, options_.webhooks);
  add(heartbeats_, TargetKind::kHeartbeat, options_.heartbeats);
}

Result<std::unique_ptr<Alerter>> Alerter::Open(AlertOptions options, Ledger& ledger) {
  std::unique_ptr<Alerter> alerter(new Alerter(std::move(options), ledger));
  std::set<std::string> names;
  for (const TargetStatus& target : alerter->targets()) {
    if (!names.insert(target.name).second)
      return Invalid("two alert targets go by '{}'; give each its own 'name:' in --config", target.name);
  }
  return alerter;
}

Alerter::~Alerter() = default;

Status Alerter::Change(Time now, const std::function<Status(Database&)>& change) {
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
    RETURN_IF_ERROR(change(database));
    RETURN_IF_ERROR(ApplySilences(database, now));
    for (const auto& courier : couriers_) RETURN_IF_ERROR(courier->Enqueue(database));
    return {};
  }));
  for (const auto& courier : couriers_) courier->Wake();
  return {};
}

Status Alerter::Evaluate(const std::string& cluster, Time now) {
  RETURN_IF_ERROR(Change(now, [&](Database& database) -> Status {
    // A round that changed nothing would succeed on a full disk too, and its heartbeat would be a lie.
    RETURN_IF_ERROR(SetFact(database, "alerts_evaluated", UnixMillis(now)));
    RETURN_IF_ERROR(ForgetAlerts(database, now - kResolvedKept));
    return FollowFindings(database, cluster, options_.resolve_after, now);
  }));
  last_evaluation_ = now;
  // A little early, lest an interval that is a multiple of the evaluations' be just missed.
  if (!TimeSpan{last_beat_, last_beat_ + options_.heartbeat_interval * 9 / 10}.Contains(now)) {
    last_beat_ = now;
    for (const auto& heartbeat : heartbeats_) heartbeat->Wake();
  }
  return {};
}

void Alerter::StartSending(const ListenAddress& listening) {
  const Sender sender{PublicUrl(options_.external_url, listening, ShortHostName()), options_.simulated};
  for (const auto* couriers : {&couriers_, &heartbeats_}) {
    for (const auto& courier : *couriers) {
      threads_.emplace_back(
          [one = courier.get(), sender](const std::stop_token& stop) { one->Run(sender, stop); });
    }
  }
}

Result<Silence> Alerter::AddSilence(const Silence& wanted) {
  Silence silence = wanted;
  RETURN_IF_ERROR(Change(wanted.span.from, [&](Database& database) -> Status {
    ASSIGN_OR_RETURN(const Silence meant, SilenceFor(database, wanted.key));
    silence.scope = meant.scope;
    silence.key = meant.key;
    return SaveSilence(database, silence);
  }));
  return silence;
}

Result<Silence> Alerter::LiftSilence(const std::string& key, Time now) {
  Silence lifted;
  RETURN_IF_ERROR(Change(now, [&](Database& database) -> Status {
    ASSIGN_OR_RETURN(const std::vector<Silence> silences, LoadSilences(database, now));
    auto found = std::ranges::find(silences, key, &Silence::key);
    // A node's silence is kept under its name, however it was asked for.
    if (found == silences.end())
      found = std::ranges::find(silences, SilenceFor(database, key).value_or(Silence()).key, &Silence::key);
    if (found == silences.end())
      return Fail(ErrorCode::kNotFound, "there is no silence on '{}'; 'fleetlens alerts silences' lists them",
                  key);
    lifted = *found;
    return RemoveSilence(database, lifted);
  }));
  return lifted;
}

std::vector<TargetStatus> Alerter::targets() const {
  std::vector<TargetStatus> targets;
  for (const auto* couriers : {&couriers_, &heartbeats_}) {
    for (const auto& courier : *couriers) targets.push_back(courier->status());
  }
  return targets;
}

std::optional<Time> Alerter::last_evaluation() const {
  const Time time = last_evaluation_;
  return time == Time() ? std::nullopt : std::optional(time);
}

}  // namespace fleetlens
