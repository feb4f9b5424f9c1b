// Other programs' answers: those of a Prometheus's query API, of Grafana, of the targets of alerts and
// samples, and of our own server as doctor and the CLI's views read them. The first line says whose the rest
// is.
#include <algorithm>

#include "alert/endpoint.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/alert_list.h"
#include "cli/view/job_list.h"
#include "cli/view/job_report.h"
#include "cli/view/node_report.h"
#include "cli/view/trace_report.h"
#include "cli/view/waste_report.h"
#include "fuzz/fuzz.h"
#include "prom/query_reply.h"
#include "setup/doctor/server_view.h"
#include "setup/grafana_json.h"
#include "setup/grafana_push.h"
#include "store/series/ingest.h"

namespace fleetlens {
namespace {

// A line with the status, and then the body.
HttpResponse ResponseOf(std::string_view text) {
  const int status = ParseNumber<uint16_t>(TakeLine(text)).value_or(200);
  return {.status = status, .body = std::string(text)};
}

void FuzzPrometheus(std::string_view text) {
  BatchBuilder builder({kFuzzNow - 1h, kFuzzNow});
  Accepted(ReadQueryReply(ResponseOf(text), [&](const WrittenSeries& series) { builder.Add(series); }));
}

void FuzzTarget(std::string_view text) {
  HttpResponse response = ResponseOf(text);
  response.headers = {{"retry-after", response.body}};
  Require(RetryAfter(response, kFuzzNow) >= 0s, "a wait is not negative");
  const Status verdict = JudgeAlertAnswer(response, "https://hooks.invalid/secret_path");
  Require(Accepted(verdict) || !verdict.error().message.contains("(secret_path)"), "the URL is not quoted");
}

// The parts answer the calls in turn.
void FuzzGrafana(std::string_view text) {
  const std::vector<std::string> answers = Parts(text, 10);
  const setup::DataSource source{.name = "fleetlens", .uid = "fleetlens"};
  setup::HoldsDashboard(setup::BindDashboard(answers[0], source), setup::Patched(answers[0], answers[1]));

  // Our dashboards take far longer to load than all the rest, so few inputs may get as far as them.
  const bool to_the_end = text.size() % 64 == 0;
  size_t calls = 0;
  const auto send = [&](const HttpRequest& request) -> Result<HttpResponse> {
    if (!to_the_end && request.target.contains("/api/folders")) return Invalid("no further");
    if (calls == answers.size() || answers[calls].empty()) return HttpResponse{.status = 404};
    return ResponseOf(answers[calls++]);
  };
  const setup::GrafanaApi grafana({"https", "grafana.invalid", "443", ""}, "token", send);
  setup::PushOptions options{.source = source, .folder = "fleetlens", .force = true};
  if (!text.contains("existing")) {
    options.source.url = "https://prometheus.invalid";
    options.source.region = "us-east-1";
  }
  Accepted(setup::PlanPush(grafana, options));
  calls = 0;
  Accepted(setup::TakeStep(grafana, {.kind = "folder", .method = "POST", .path = "/api/any"}));
}

void FuzzDoctor(std::string_view text) {
  const std::vector<std::string> answers = Parts(text, 3);
  const doctor::ServerFacts facts{.session = Document::Parse(answers[0]),
                                  .status = Document::Parse(answers[1]),
                                  .nodes = Document::Parse(answers[2]),
                                  .asked = {kFuzzNow, kFuzzNow + 1s}};
  for (const doctor::Diagnosis& diagnosis : doctor::JudgeServer(facts)) ToJson(diagnosis);
}

std::string Show(std::string_view view, Field answer) {
  const std::vector<Field> items = answer["items"].Items();
  if (view == "jobs") return FormatRunTable(items, {}) + FormatRunCsv(items);
  if (view == "job") return FormatJobReport(answer, false, {}) + FormatJobReport(answer, true, {});
  if (view == "nodes") return FormatNodeTable(items, {}) + FormatNodeCsv(items);
  if (view == "node") return FormatNodeReport(answer, {});
  if (view == "trace") return FormatTraceReport(answer, {});
  if (view == "waste") return FormatWasteReport(answer, {}) + FormatWasteCsv(answer);
  if (view == "silences") return FormatSilenceTable(items, {}) + FormatSilenceCsv(items);
  return FormatAlertTable(items, {}) + FormatAlertCsv(items) +
         FormatTargetTable(answer["targets"].Items(), {});
}

void FuzzView(std::string_view view, std::string_view text) {
  auto document = Document::Parse(text);
  if (!Accepted(document)) return;
  document->AppendPage(*document);
  const std::string shown = Show(view, document->root());
  Require(
      IsValidUtf8(shown) && std::ranges::none_of(shown, [](unsigned char c) { return c < ' ' && c != '\n'; }),
      "a terminal only displays it");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string_view whose = TakeLine(input);
  if (whose == "prometheus") return FuzzPrometheus(input);
  if (whose == "target") return FuzzTarget(input);
  if (whose == "grafana") return FuzzGrafana(input);
  if (whose == "doctor") return FuzzDoctor(input);
  FuzzView(whose, input);
}

}  // namespace fleetlens
