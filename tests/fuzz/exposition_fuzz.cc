// Prometheus's text format: ParseExposition, the merger of other programs' metrics, which gets two parts, and
// what doctor and CloudWatch's selector make of a scrape.
#include "prom/exposition.h"

#include "base/utf8.h"
#include "cloudwatch/selector.h"
#include "collect/foreign/merger.h"
#include "fuzz/fuzz.h"
#include "prom/exposition_parser.h"
#include "prom/remote_write.h"
#include "setup/doctor/outputs.h"

namespace fleetlens {
namespace {

// Prometheus refuses all of a scrape or a request for one fault.
void CheckPassedOn(const MetricSet& metrics) {
  const std::string scrape = FormatExposition(metrics);
  MetricSet again;
  Require(IsValidUtf8(scrape) && ParseExposition(scrape, again), "what is passed on can be scraped");

  WriteRequestBuilder builder;
  builder.Add(metrics, std::vector<Label>{{"node", "n1"}}, kFuzzNow);
  Require(DecodeMessage(builder.message(), [](WrittenSeries&) {}).has_value(), "it can be pushed");

  static const cloudwatch::Choice kChoice = cloudwatch::ParseChoice(".* by (node, le)").value();
  cloudwatch::Selector selector({kChoice});
  for (const Time time : {kFuzzNow, kFuzzNow + 1min}) selector.Read(metrics, {}, time);
}

}  // namespace

void Fuzz(std::string_view input) {
  const auto facts = doctor::ParseAgentMetrics(input);
  Accepted(facts);
  for (const doctor::Diagnosis& diagnosis : doctor::JudgeAgent(facts, {"nvidia"})) ToJson(diagnosis);

  MetricSet metrics;
  metrics.Add(Gauge("node_load1", "Ours."), 1);
  Merger merger(metrics);
  for (const std::string& part : Parts(input, 2)) Accepted(merger.Merge(part));
  Require(metrics.Find("node_load1")->samples.size() == 1, "our own metrics are not doubled");
  CheckPassedOn(metrics);
}

}  // namespace fleetlens
