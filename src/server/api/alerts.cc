#include <algorithm>

#include "alert/silences.h"
#include "alert/wording.h"
#include "base/json.h"
#include "base/text.h"
#include "base/utf8.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/own_jobs.h"
#include "store/ledger/alert_table.h"

namespace fleetlens {
namespace {

constexpr int kLargestPage = 1000;
constexpr Duration kLongestSilence = std::chrono::days(365);
constexpr size_t kLongestRemark = 500;

std::string_view StateOf(const Alert& alert) {
  if (alert.resolved) return alert.escalated ? "escalated" : "resolved";
  return alert.silenced_until ? "silenced" : "firing";
}

Json AlertJson(const Alert& alert) {
  const AlertLabels& labels = alert.labels;
  return {{"id", PublicId(alert)},
          {"state", StateOf(alert)},
          {"kind", NameOf(labels.kind)},
          {"severity", NameOf(labels.severity)},
          {"job_id", ToJson(labels.job_id)},
          {"display_id", ToJson(labels.display_id)},
          {"job_name", ToJson(labels.job_name)},
          {"user", ToJson(labels.user)},
          {"node", ToJson(labels.node)},
          {"instance_id", ToJson(labels.instance_id)},
          {"place", ToJson(alert.place)},
          {"jobs_struck", Split(alert.jobs_struck, ",")},
          {"start", ToJson(alert.start)},
          {"end", alert.resolved ? ToJson(alert.end) : Json()},
          {"silenced_until", alert.resolved ? Json() : ToJson(alert.silenced_until)},
          {"message", alert.message},
          {"advice", alert.advice},
          {"command", NextCommand(alert)}};
}

Json TargetJson(const TargetStatus& target) {
  return {{"name", target.name},
          {"kind", NameOf(target.kind)},
          {"min_severity", target.min_severity ? Json(NameOf(*target.min_severity)) : Json()},
          {"last_success", ToJson(target.last_success)},
          {"error", ToJson(target.error)},
          {"waiting", target.waiting},
          {"rejected", target.rejected},
          {"dropped", target.dropped}};
}

Json SilenceJson(const Silence& silence, std::span<const Alert> firing) {
  Json covered = Json::array();
  for (const Alert& alert : firing) {
    if (Covers(silence, alert)) covered.push_back(PublicId(alert));
  }
  return {{"key", silence.key},
          {"scope", NameOf(silence.scope)},
          {"start", ToJson(silence.span.from)},
          {"end", ToJson(silence.span.to)},
          {"author", ToJson(silence.author)},
          {"comment", ToJson(silence.comment)},
          {"alerts", std::move(covered)}};
}

Result<HttpResponse> SilenceReply(const Call& call, const Silence& silence) {
  ASSIGN_OR_RETURN(const std::vector<Alert> firing, call.services.ledger.Read(LoadFiringAlerts));
  return JsonReply(SilenceJson(silence, firing));
}

Result<Document> BodyWithKey(const Call& call) {
  RETURN_IF_ERROR(CheckJsonLimits(call.request.body, kBodyLimits));
  auto body = Document::Parse(call.request.body);
  if (!body || body->root()["key"].Text().empty())
    return Invalid(R"(the body must be JSON with a key, like {{"key": "n1"}})");
  return body;
}

Result<std::string> Remark(Field body, std::string_view name) {
  const std::string text = body[name].Text();
  if (text.size() > kLongestRemark) return Invalid("{}: it is longer than {} bytes", name, kLongestRemark);
  return ToValidUtf8(text);
}

}  // namespace

Result<HttpResponse> ListAlerts(const Call& call) {
  AlertSearch search{.only_user = call.only_user};
  ASSIGN_OR_RETURN(search.resolved_since, call.parameters.Moment("resolved_since", call.now));
  ASSIGN_OR_RETURN(const int limit, call.parameters.Count("limit", kLargestPage, kLargestPage));
  search.limit = limit + 1;
  if (const std::string cursor = call.parameters.Text("cursor"); !cursor.empty()) {
    search.below_id = ParseNumber<int64_t>(cursor).value_or(0);
    if (search.below_id < 1) return Invalid("cursor: '{}' is not a next_cursor of this listing", cursor);
  }
  ASSIGN_OR_RETURN(std::vector<Alert> alerts, call.services.ledger.Read([&](Database& database) {
    return SearchAlerts(database, search);
  }));
  Json next_cursor;
  if (std::ssize(alerts) > limit) {
    alerts.pop_back();
    next_cursor = std::to_string(alerts.back().id);
  }
  RETURN_IF_ERROR(KeepOwn(call, alerts));
  const Alerter& alerter = call.services.alerter;
  return JsonReply({{"items", ToArray(alerts, AlertJson)},
                    {"next_cursor", std::move(next_cursor)},
                    {"last_evaluation", ToJson(alerter.last_evaluation())},
                    {"targets", ToArray(alerter.targets(), TargetJson)}});
}

Result<HttpResponse> ListSilences(const Call& call) {
  const Ledger& ledger = call.services.ledger;
  ASSIGN_OR_RETURN(auto silences,
                   ledger.Read([&](Database& database) { return LoadSilences(database, call.now); }));
  ASSIGN_OR_RETURN(auto firing, ledger.Read(LoadFiringAlerts));
  RETURN_IF_ERROR(KeepOwn(call, firing));
  RETURN_IF_ERROR(KeepOwn(call, firing, silences));
  return JsonReply(
      {{"items", ToArray(silences, [&](const Silence& one) { return SilenceJson(one, firing); })},
       {"next_cursor", nullptr}});
}

Result<HttpResponse> PostSilence(const Call& call) {
  ASSIGN_OR_RETURN(const Document document, BodyWithKey(call));
  const Field body = document.root();
  const double seconds = body["duration_seconds"].Number().value_or(0);
  if (seconds < 1 || seconds > Seconds(kLongestSilence))
    return Invalid("duration_seconds: a silence's duration must be from 1s to 365d");
  Silence wanted{.key = body["key"].Text(), .span = {call.now, call.now + FromSeconds(seconds)}};
  ASSIGN_OR_RETURN(wanted.author, Remark(body, "author"));
  ASSIGN_OR_RETURN(wanted.comment, Remark(body, "comment"));
  ASSIGN_OR_RETURN(const Silence silence, call.services.alerter.AddSilence(wanted));
  return SilenceReply(call, silence);
}

Result<HttpResponse> PostUnsilence(const Call& call) {
  ASSIGN_OR_RETURN(const Document body, BodyWithKey(call));
  ASSIGN_OR_RETURN(const Silence silence,
                   call.services.alerter.LiftSilence(body.root()["key"].Text(), call.now));
  return SilenceReply(call, silence);
}

}  // namespace fleetlens
