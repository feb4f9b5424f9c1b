#include <filesystem>
#include <set>
#include <thread>

#include "collect/neuron/inbox.h"
#include "collect/neuron/monitor.h"
#include "collect/neuron/neuron_collector.h"
#include "collect/testing.h"

namespace fleetlens::neuron {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// One device with two cores.
std::string ReportOf(const std::vector<std::string>& runtimes) {
  return fmt::format(
             R"({{"neuron_runtime_data":[{}],"system_data":null,"neuron_hardware_info":{}}})",
             Join(runtimes, ","),
             R"({"neuron_device_count":1,"neuroncore_per_device_count":2,"neuron_device_type":"trainium"})") +
         "\n";
}

std::string RuntimeOf(int pid, std::string_view tag, const std::vector<std::string>& groups) {
  return fmt::format(R"({{"pid":{},"neuron_runtime_tag":"{}","error":"","report":{{{}}}}})", pid, tag,
                     Join(groups, ","));
}

std::string Busy(int first, int second, std::string_view error = "") {
  return fmt::format(R"("neuroncore_counters":{{"error":"{}","neuroncores_in_use":{{)"
                     R"("0":{{"neuroncore_utilization":{}}},"1":{{"neuroncore_utilization":{}}}}}}})",
                     error, first, second);
}

std::string Holding(int first, int second) {
  return fmt::format(
      R"("memory_used":{{"neuron_runtime_used_bytes":{{"usage_breakdown":{{"neuroncore_memory_usage":)"
      R"({{"0":{{"tensors":{}}},"1":{{"tensors":{}}}}}}}}}}})",
      first, second);
}

std::string Completed(int count, std::string_view latency = "null") {
  return fmt::format(
      R"("execution_stats":{{"execution_summary":{{"completed":{}}},"latency_stats":{{"total_latency":{}}}}})",
      count, latency);
}

// Pids from 100 to 199 are in job 1, and so on.
Collected Read(Inbox& inbox, std::string_view bytes, Duration later = 0s,
               const kube::DeviceGrants& grants = {}) {
  inbox.Append(bytes);
  MetricSet metrics;
  Status status = inbox.Collect(
      Now() + later,
      [](uint32_t pid) { return pid < 100 ? std::nullopt : std::optional(std::to_string(pid / 100)); },
      grants, metrics);
  return {std::move(status), SamplesOf(metrics)};
}

Collected ReadOne(std::string_view bytes, bool unfiltered = true) {
  Inbox inbox(Selection::Everything(), unfiltered);
  return Read(inbox, bytes);
}

// With labels sorted and unquoted.
std::string Canonical(std::string series) {
  std::erase_if(series, [](char c) { return c == '"' || c == '}'; });
  const auto [name, labels] = Cut(series, "{");
  std::string canonical(name);
  const auto parts = Split(labels, ",");
  for (const std::string_view label : std::set(parts.begin(), parts.end()))
    canonical += fmt::format(" {}", label);
  return canonical;
}

TEST(NeuronSampleTest, EqualsAwsScriptOnATrn1n) {
  SAMPLE_OR_SKIP(report, "device-samples/neuron/trn1n-32-runtimes.ndjson");
  SAMPLE_OR_SKIP(scrape, "device-samples/neuron/trn1n-32-runtimes.expected.prom");
  const Collected got = ReadOne(report);
  Samples ours;
  for (const auto& [series, value] : got.samples) {
    if (!series.starts_with("fleetlens_")) ours[Canonical(series)] = value;
  }
  Samples theirs;
  for (const std::string_view line : Split(scrape, "\n")) {
    const auto [series, value] = Cut(line, " ");
    if (series.contains('{')) theirs[Canonical(std::string(series))] = *ParseNumber<double>(value);
  }
  EXPECT_EQ(ours.size(), theirs.size());
  for (const auto& [series, value] : theirs) {
    ASSERT_TRUE(ours.contains(series)) << series;
    ASSERT_DOUBLE_EQ(ours[series], value) << series;
  }
  EXPECT_EQ(got["fleetlens_neuroncore_info{neuroncore=31,neuron_device_index=15,model=trainium}"], 1);
  EXPECT_EQ(got["fleetlens_neuroncore_memory_used_bytes{neuroncore=0}"], 9534166027);
  EXPECT_EQ(got.StartingWith("fleetlens_neuroncore_job_processes").size(), 32U);
}

TEST(NeuronSampleTest, TwoProcessesWithOneTagOnAnInf1BothShow) {
  SAMPLE_OR_SKIP(reports, "device-samples/neuron/inf1-2023.ndjson");
  const Collected got = ReadOne(Split(reports, "\n")[2]);
  std::vector<int> percents;
  for (const auto& [series, ratio] : got.StartingWith("neuroncore_utilization_ratio{runtime_tag=my-app")) {
    percents.push_back(static_cast<int>(ratio * 100));
  }
  EXPECT_THAT(percents, ElementsAre(28, 18, 44, 33));
}

TEST(NeuronTest, CombinesRuntimesAndTiesThemToTheCoresTheyUse) {
  const std::string loaded =
      R"("memory_used":{"loaded_models":[{"subgraphs":{"sg_00":{"neuroncore_index":1,"neuron_device_index":0}}}]})";
  const Collected got = ReadOne(ReportOf(
      {RuntimeOf(101, "a", {Busy(25, 0), Holding(5, 0)}), RuntimeOf(102, "a", {Busy(0, 0), Holding(7, 0)}),
       RuntimeOf(9, "a", {Busy(50, 0), Holding(1, 0)}), RuntimeOf(201, "b", {Busy(0, 0), loaded})}));
  EXPECT_EQ(got["neuroncore_utilization_ratio{runtime_tag=a,neuroncore=0}"], 0.75);
  EXPECT_EQ(got["neuroncore_memory_usage_tensors{runtime_tag=a,neuroncore=0,memory_location=None}"], 13);
  EXPECT_EQ(got.StartingWith("fleetlens_neuroncore_"),
            (Samples{{"fleetlens_neuroncore_info{neuroncore=0,neuron_device_index=0,model=trainium}", 1},
                     {"fleetlens_neuroncore_info{neuroncore=1,neuron_device_index=0,model=trainium}", 1},
                     {"fleetlens_neuroncore_utilization_ratio{neuroncore=0}", 0.75},
                     {"fleetlens_neuroncore_utilization_ratio{neuroncore=1}", 0},
                     {"fleetlens_neuroncore_memory_used_bytes{neuroncore=0}", 13},
                     {"fleetlens_neuroncore_job_processes{neuroncore=0,job_id=1}", 2},
                     {"fleetlens_neuroncore_job_processes{neuroncore=1,job_id=2}", 1}}));
}

TEST(NeuronTest, ACoreIsIdleOnlyIfNothingCanHideItsUse) {
  const std::string second = "fleetlens_neuroncore_utilization_ratio{neuroncore=1}";
  EXPECT_EQ(ReadOne(ReportOf({}))[second], 0);
  EXPECT_EQ(ReadOne(ReportOf({}), false)[second], std::nullopt);
  EXPECT_EQ(ReadOne(ReportOf({RuntimeOf(1, "a", {Busy(50, 0)})}), false)[second], std::nullopt);
  EXPECT_EQ(ReadOne(ReportOf({RuntimeOf(1, "a", {Busy(50, 0), Holding(1, 1)})}), false)[second], 0);
  EXPECT_EQ(ReadOne(ReportOf({RuntimeOf(1, "a", {Busy(0, 0, "failed")})}))[second], std::nullopt);
  EXPECT_EQ(ReadOne(ReportOf({RuntimeOf(1, "a", {Busy(0, 0, "failed"), Holding(1, 0)})}))[second], 0);
  EXPECT_EQ(ReadOne(ReportOf({RuntimeOf(1, "a", {Busy(0, 250), Holding(0, 1)})}))[second], std::nullopt);
  EXPECT_EQ(ReadOne(ReportOf({R"({"pid":1,"error":"gone","report":null})"}))[second], std::nullopt);
}

TEST(NeuronTest, CountsEachReportOnceAndDropsStaleGauges) {
  Inbox inbox(Selection::Everything(), true);
  const std::string completed = "execution_status_total{runtime_tag=a,status_type=completed}";
  const std::string first = ReportOf(
      {RuntimeOf(1, "a", {Completed(3, R"({"p50":2})")}), RuntimeOf(2, "a", {Completed(4, R"({"p50":1})")})});
  EXPECT_EQ(Read(inbox, first + first)[completed], 14);
  EXPECT_EQ(Read(inbox, "")[completed], 14);
  const Collected next = Read(inbox, ReportOf({RuntimeOf(101, "a", {Completed(1), Busy(50, 0)})}));
  EXPECT_EQ(next["execution_latency_seconds{runtime_tag=a,percentile=p50}"], 2);

  const Collected stale = Read(inbox, "", 1min);
  EXPECT_THAT(ErrorOf(stale.status), HasSubstr("no report"));
  EXPECT_EQ(stale[completed], 15);
  EXPECT_THAT(stale.StartingWith("neuron"), IsEmpty());
  EXPECT_EQ(stale.StartingWith("fleetlens_neuroncore_"), next.StartingWith("fleetlens_neuroncore_info"));
}

TEST(NeuronTest, ForgetsTheCountersOfRuntimesThatAreLongGone) {
  AwsSeries series(Selection::Everything());
  for (int minute = 0; minute < 100; ++minute) {
    series.Take(Must(ParseReport(ReportOf({RuntimeOf(1, std::to_string(minute), {Completed(1)})}))),
                At(60 * minute));
  }
  MetricSet metrics;
  series.AddCounters(metrics);
  EXPECT_EQ(SamplesOf(metrics).size(), 6U);
}

TEST(NeuronTest, TakesOldNamesAndNulls) {
  const Collected got =
      ReadOne(R"({"neuron_runtime_data":[null,{"address":"unix:a","report":{"memory_used":null,
      "neuroncore_counters":{"neuroncores_in_use":{"0":null}},
      "inference_stats":{"inference_summary":{"completed":2,"timed_out":null},"latency_stats":null},
      "hw_counters":{"neuron_devices":[null,{"neuron_device_index":0,"mem_ecc_corrected":3}]}}}],
      "system_data":{"vcpu_usage":null},"instance_data":{"instance_id":"i-1"},"neuron_hardware_info":null})");
  EXPECT_EQ(
      got.samples,
      (Samples{
          {"execution_status_total{runtime_tag=unix:a,status_type=completed,instance_id=i-1}", 2},
          {"hardware_ecc_events_total{neuron_device_index=0,event_type=mem_ecc_corrected,instance_id=i-1}",
           3},
          {"instance_info{instance_id=i-1}", 1},
          {"fleetlens_neuroncore_info{neuroncore=0}", 1},
          {"fleetlens_neuron_reports_total", 1},
          {"fleetlens_neuron_bad_reports_total", 0},
          {"fleetlens_neuron_monitor_restarts_total", 0}}));
}

TEST(NeuronSplitterTest, AReportCutAnywhereCostsOnlyItself) {
  for (const std::string report : {R"({"neuron_runtime_data":[{"a":"}\"{"}],"b":{}})",
                                   "{\r\n \"neuron_runtime_data\": [\r\n  {\"a\": \"\\\\\"}\r\n ]\r\n}"}) {
    for (size_t size = 1; size < report.size(); ++size) {
      for (const char* gap : {"", "\n"}) {
        int whole = 0;
        ReportSplitter splitter([&](std::string_view json) { return ParseReport(json) && ++whole > 0; });
        for (const char c : fmt::format("{0}\n{1}{2}{0}\n{0}", report, report.substr(0, size), gap))
          splitter.Append({&c, 1});
        splitter.End();
        EXPECT_EQ(whole, 3) << report.substr(0, size) << gap;
        EXPECT_EQ(splitter.damaged(), 1) << report.substr(0, size) << gap;
      }
    }
  }
}

TEST(NeuronSplitterTest, CountsGarbageAndEndlessReports) {
  Inbox inbox(Selection::Everything(), false);
  const std::string endless = "{\"a\":\"" + std::string(ReportSplitter::kLargestReport, 'x') + "\"}\n";
  const Collected got =
      Read(inbox, "\xEF\xBB\xBF" + ReportOf({}) + "panic: oops\n{\"other\":1}\n" + endless + ReportOf({}));
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("no whole report"));
  EXPECT_EQ(got["fleetlens_neuron_reports_total"], 2);
  EXPECT_EQ(got["fleetlens_neuron_bad_reports_total"], 3);
  EXPECT_EQ(ErrorOf(Read(inbox, "").status), "no error");
}

TEST(NeuronSelectionTest, LimitsAwsSeriesButNotAnalysis) {
  const Selection selection = Must(ParseSelection(R"({ # Only what is billed.
      "period": "1s",# Overridden below.
      "neuron_runtimes": [{"tag_filter": "^a#\\d", "period": "3s", "metrics": [{"type": "inference_stats"}]}],
      "system_metrics": [{"type": "memory_info", "period": "2500ms"}]})"));
  EXPECT_EQ(
      MonitorConfig(selection),
      R"({"period": "2.5s", "neuron_runtimes": [{"tag_filter": ".*", "metrics": [{"type": "neuroncore_counters"}, )"
      R"({"type": "memory_used"}, {"type": "execution_stats"}]}], "system_metrics": [{"type": "memory_info"}]})");
  Inbox inbox(selection, true);
  const Collected got = Read(inbox, ReportOf({RuntimeOf(1, "a#1", {Completed(1), Busy(0, 0)}),
                                              RuntimeOf(2, "b", {Completed(1), Busy(50, 0)})}));
  EXPECT_EQ(got.StartingWith("execution"),
            (Samples{{"execution_status_total{runtime_tag=a#1,status_type=completed}", 1}}));
  EXPECT_THAT(got.StartingWith("neuroncore"), IsEmpty());
  EXPECT_EQ(got["fleetlens_neuroncore_utilization_ratio{neuroncore=0}"], 0.5);
}

TEST(NeuronSelectionTest, ErrorsNameTheLineAndTheFix) {
  const auto error = [](std::string_view text) { return ErrorOf(ParseSelection(text)); };
  EXPECT_THAT(error(""), HasSubstr("line 1: write an object"));
  EXPECT_THAT(error("{\n\"period\": 5}"), HasSubstr("line 2: '5' is no period"));
  EXPECT_THAT(error("{\"period\": \"5s\"\n\"system_metrics\": []}"), HasSubstr("check the commas"));
  EXPECT_THAT(error(R"({"neuron_runtime": []})"), HasSubstr("did you mean 'neuron_runtimes'"));
  EXPECT_THAT(error(R"({"neuron_runtimes": {}})"), HasSubstr("put it in [ ]"));
  EXPECT_THAT(error(R"({"neuron_runtimes": [{"tag_filter": "*"}]})"),
              HasSubstr("\".*\" takes every runtime"));
  EXPECT_THAT(error(R"({"system_metrics": [{"type": "memory_inf"}]})"),
              HasSubstr("did you mean 'memory_info'"));
  EXPECT_THAT(error(R"({"system_metrics": [{"type": "memory_used"}]})"), HasSubstr("move 'memory_used'"));
}

TEST(NeuronMonitorTest, NoticesSilenceAndLeavesNoConfigBehind) {
  const TempFolder folder({{"monitor", "#!/bin/sh\nexec sleep 600\n"}});
  std::filesystem::permissions(folder.Path("monitor"), std::filesystem::perms::owner_all);
  Inbox inbox(Selection::Everything(), true);
  {
    const std::jthread thread([&](const std::stop_token& stop) {
      SuperviseMonitor({folder.Path("monitor"), "{}", folder.path(), 50ms}, inbox, stop);
    });
    inbox.WaitForOutcome(Now());
    EXPECT_THAT(ErrorOf(Read(inbox, "").status), HasSubstr("gave no report"));
  }
  EXPECT_THAT(Must(ListFolder(folder.path())), ElementsAre("monitor"));
}

TEST(NeuronCollectorTest, FindsARuntimesJobByItsCgroup) {
  const TempFolder folder;
  folder.Write("reports", ReportOf({RuntimeOf(42, "a", {Busy(0, 50)}), RuntimeOf(43, "b", {Busy(50, 0)})}));
  folder.Write("proc/42/cgroup", "0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_0\n");
  ReadBuffer buffer;
  JobCollector jobs(RootsIn(folder), "n1", buffer);
  const kube::DeviceGrants grants;
  const auto collector = Must(
      MakeNeuronCollector({.neuron = {.input = folder.Path("reports"), .read_to_end = true}}, jobs, grants));
  EXPECT_EQ(CollectFrom(*collector).StartingWith("fleetlens_neuroncore_job"),
            (Samples{{"fleetlens_neuroncore_job_processes{neuroncore=1,job_id=7}", 1}}));
}

TEST(NeuronCollectorTest, IsQuietWithoutDevicesAndRefusesWhatCannotBeUsed) {
  const TempFolder folder({{"bad.json", "{\n\"periode\": \"1s\"}"}});
  ReadBuffer buffer;
  JobCollector jobs(RootsIn(folder), "n1", buffer);
  const kube::DeviceGrants grants;
  const auto make = [&](NeuronOptions options) {
    return MakeNeuronCollector({.roots = RootsIn(folder), .neuron = std::move(options)}, jobs, grants);
  };
  const Collected got = CollectFrom(*Must(make({})));
  ASSERT_FALSE(got.status);
  EXPECT_EQ(got.status.error().code, ErrorCode::kNotFound);
  EXPECT_THAT(got.samples, IsEmpty());
  EXPECT_THAT(ErrorOf(make({.config_file = folder.Path("bad.json")})), HasSubstr("bad.json, line 2"));
  EXPECT_THAT(ErrorOf(make({.input = folder.path()})), HasSubstr("is a folder"));
  EXPECT_THAT(ErrorOf(make({.monitor = folder.Path("none")})), HasSubstr("--neuron-monitor"));
}

}  // namespace
}  // namespace fleetlens::neuron
