#include "scale/journal_records.h"

#include <algorithm>
#include <ranges>

#include "base/json.h"
#include "base/text.h"

namespace fleetlens::scale {
namespace {

constexpr std::string_view kJournalFormat = "fleetlens scale journal";
constexpr int64_t kJournalVersion = 1;
constexpr int64_t kLongestIdleMillis = 100'000'000'000'000;  // More than ParseDuration gives.
constexpr std::string_view kBegun = "begun";
constexpr std::string_view kAborted = "aborted";
constexpr std::string_view kEnded = "ended";

JsonObject RecordOf(std::string_view id, std::string_view step, Time now) {
  return JsonObject().Add("time", FormatRfc3339(now)).Add("operation", id).Add("step", step);
}

// 0 if it is left out, and nothing if it is not a number of that type.
template <typename T>
std::optional<T> WholeNumberIn(Field field) {
  return field ? ParseNumber<T>(field.Text()) : T{0};
}

std::unexpected<Error> Damaged(std::string_view what) {
  return Invalid(
      "{}. Restore the journal from a backup; or move it away, and lift by hand the drains that "
      "'sinfo -R' shows with the reason {}",
      what, DrainReason("..."));
}

Status ApplyHeader(Field record, JournalContent& content) {
  if (record["format"].Text() != kJournalFormat || !record["cluster_arn"])
    return Damaged("it is no scale journal's first line");
  if (WholeNumberIn<int64_t>(record["version"]) != kJournalVersion)
    return Invalid("it has version {}, and this fleetlens reads {}; use a newer release",
                   record["version"].Text(), kJournalVersion);
  content.cluster_arn = record["cluster_arn"].Text();
  content.cluster_name = record["cluster_name"].Text();
  return {};
}

Status ApplyBegin(Field record, Time time, JournalContent& content) {
  const std::optional<Action> action = ActionNamed(record["action"].Text());
  if (!action) return Damaged("its action is unknown");
  const auto requested = WholeNumberIn<int>(record["requested"]);
  const auto minimum = WholeNumberIn<int>(record["minimum"]);
  const auto idle_millis = WholeNumberIn<int64_t>(record["idle_for_ms"]);
  if (!requested || !minimum || idle_millis < 0 || idle_millis > kLongestIdleMillis)
    return Damaged("one of its numbers is out of range");
  Operation& operation = content.operations.emplace_back(Operation{
      .id = record["operation"].Text(),
      .action = *action,
      .group = record["group"].Text(),
      .actor = record["actor"].Text(),
      .why = record["why"].Text(),
      .slurm = record["slurm"].Text(),
      .watched = record["watched"].IsTrue(),
      .requested = *requested,
      .leeway = {.idle_for = Duration(*idle_millis),
                 .ignore_pending = record["ignore_pending"].IsTrue(),
                 .unmanaged = record["unmanaged"].IsTrue(),
                 .wait = record["wait"].IsTrue(),
                 .minimum = *minimum},
      .begun = time,
  });
  for (const Field target : record["targets"].Items()) {
    operation.targets.push_back({.node = target["node"].Text(),
                                 .instance_id = target["instance_id"].Text(),
                                 .why = target["why"].Text(),
                                 .changed = time});
  }
  return {};
}

void MoveOn(Target& target, Step step, Time time, const Objection& objection) {
  // Whatever follows a send but an answer leaves that send unanswered for good.
  if (target.step == Step::kSent && step == Step::kSent) target.unanswered = target.changed;
  if (target.step == Step::kAccepted && step == Step::kSent) target.unanswered = time;
  target.step = step;
  target.objection = objection;
  if (step != Step::kCleared) target.changed = time;
}

Status ApplyStep(Field record, Time time, Operation& operation) {
  const std::optional<Step> step = StepNamed(record["step"].Text());
  if (!step) return Damaged("its step is unknown");
  const Objection objection{GuardNamed(record["guard"].Text()).value_or(Guard{}), record["why"].Text()};
  for (const Field id : record["instances"].Items()) {
    const auto target = std::ranges::find(operation.targets, id.Text(), &Target::instance_id);
    if (target == operation.targets.end())
      return Damaged("it names an instance that its operation does not have");
    MoveOn(*target, *step, time, objection);
  }
  return {};
}

}  // namespace

JsonObject HeaderRecord(std::string_view cluster_arn, std::string_view cluster_name) {
  return JsonObject()
      .Add("format", kJournalFormat)
      .Add("version", kJournalVersion)
      .Add("cluster_arn", cluster_arn)
      .Add("cluster_name", cluster_name);
}

JsonObject BeginRecord(std::string_view id, const Operation& operation, Time now) {
  std::vector<JsonObject> targets;
  targets.reserve(operation.targets.size());
  for (const Target& target : operation.targets)
    targets.push_back(
        JsonObject().Add("node", target.node).Add("instance_id", target.instance_id).Add("why", target.why));
  const Leeway& leeway = operation.leeway;
  return RecordOf(id, kBegun, now)
      .Add("action", NameOf(operation.action))
      .Add("group", operation.group)
      .Add("actor", operation.actor)
      .Add("why", operation.why)
      .Add("slurm", operation.slurm)
      .Add("watched", operation.watched)
      .Add("requested", operation.requested)
      .Add("idle_for_ms", leeway.idle_for.count())
      .Add("ignore_pending", leeway.ignore_pending)
      .Add("unmanaged", leeway.unmanaged)
      .Add("wait", leeway.wait)
      .Add("minimum", leeway.minimum)
      .Add("targets", targets);
}

JsonObject StepRecord(std::string_view id, Step step, std::span<const std::string> instance_ids,
                      const Objection& objection, Time now) {
  JsonObject record = RecordOf(id, NameOf(step), now).Add("instances", instance_ids);
  if (!objection.why.empty()) record.Add("guard", NameOf(objection.guard)).Add("why", objection.why);
  return record;
}

JsonObject AbortRecord(std::string_view id, Time now) { return RecordOf(id, kAborted, now); }

JsonObject EndRecord(std::string_view id, std::string_view failure, Time now) {
  JsonObject record = RecordOf(id, kEnded, now);
  if (!failure.empty()) record.Add("failure", failure);
  return record;
}

Status ApplyRecord(std::string_view line, JournalContent& content) {
  const Result<Document> document = Document::Parse(line);
  if (!document) return Damaged("it is not JSON");
  const Field record = document->root();
  if (content.cluster_arn.empty()) return ApplyHeader(record, content);
  const std::optional<Time> time = record["time"].Moment();
  if (!time) return Damaged("it has no time");
  const std::string step = record["step"].Text();
  if (step == kBegun) return ApplyBegin(record, *time, content);

  const auto newest_first = std::views::reverse(content.operations);
  const auto operation = std::ranges::find(newest_first, record["operation"].Text(), &Operation::id);
  if (operation == newest_first.end()) return Damaged("its operation never began");
  if (step == kAborted) {
    operation->aborted = true;
    return {};
  }
  if (step != kEnded) return ApplyStep(record, *time, *operation);
  operation->ended = time;
  operation->failure = record["failure"].Text();
  return {};
}

}  // namespace fleetlens::scale
