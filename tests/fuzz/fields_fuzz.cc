// What is parsed out of values that have been stored: the labels of series, which tell of devices, instances
// and faults, and the lists in the ledger's columns. The series are written as a scrape, and the columns are
// the next three parts.
#include "analysis/findings/nodes/fault_readings.h"
#include "fuzz/fuzz.h"
#include "model/node.h"
#include "prom/exposition_parser.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/run_table.h"
#include "store/ledger/schema.h"
#include "store/series/buckets.h"
#include "store/series/head.h"
#include "store/series/ingest.h"

namespace fleetlens {
namespace {

std::vector<Series> SeriesOf(const MetricSet& metrics) {
  WriteRequestBuilder builder;
  for (const Time time : {kFuzzNow - 15s, kFuzzNow})
    builder.Add(metrics, std::vector<Label>{{"node", "n1"}}, time);
  Head head;
  const ParsedWrite write = ParseWrite(builder.Finish(), kFuzzNow).value();
  for (const NodeBatch& batch : write.batches) head.Append(batch);
  const SeriesQuery query{.span = {kFuzzNow - 1h, kFuzzNow + 1s}, .step = 1s};
  Columns columns;
  head.Read("n1", FilterFor(query), query.span.from, columns);
  return ToSeries("n1", std::move(columns), query);
}

void FuzzLabels(std::string_view scrape) {
  MetricSet metrics;
  if (!Accepted(ParseExposition(scrape, metrics))) return;
  const std::vector<Series> all = SeriesOf(metrics);
  for (const Series& series : all) {
    if (series.signal == Signal::kNodeInfo) InstanceOf(series);
    if (series.signal == Signal::kDeviceInfo) KindOf(DeviceOf(series));
  }
  for (const auto& [key, fault] : ReadFaults(all, {}, NodeRules()))
    Require(!key.topic.empty() && !fault.wording.text.empty(), "a fault has a topic and words");
}

Database LedgerOfOneRun() {
  Database ledger =
      Database::Open(WriteScratch("ledger.db", ""), LedgerSchema(), Database::IfMissing::kFail).value();
  const Job job{.job_id = "7", .phase = JobPhase::kActive, .start = kFuzzNow, .shares = {{.node = "n1"}}};
  const Finding finding{.kind = FindingKind::kNodeSilent, .node = "n1", .ongoing = true};
  Require(ledger.Script("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY") &&
              SaveRun(ledger, {.job = job}) &&
              SaveFindings(ledger, {.node = "n1", .kinds = {finding.kind}}, {&finding, 1}),
          "the ledger can be written");
  return ledger;
}

void FuzzColumns(std::string_view aliases, std::string_view grants, std::string_view figures) {
  static Database ledger = LedgerOfOneRun();
  Require(ledger.Execute("UPDATE run_nodes SET aliases = ?, grants = ?", {aliases, grants}) &&
              ledger.Execute("UPDATE findings SET figures = ?", {figures}),
          "the columns can be replaced");
  Require(LoadRunsOfJob(ledger, "7").value().size() == 1, "a garbled list does not cost its run");
  Require(LoadOngoingFindings(ledger).value().size() == 1, "a garbled list does not cost its finding");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::vector<std::string> parts = Parts(input, 4);
  FuzzLabels(parts[0]);
  FuzzColumns(parts[1], parts[2], parts[3]);
}

}  // namespace fleetlens
