// From a real ledger to the lines of a scrape.
#include "server/metrics/ledger_metrics.h"

#include "base/text.h"
#include "prom/exposition.h"
#include "server/metrics/finding_metrics.h"
#include "server/metrics/node_metrics.h"
#include "server/metrics/run_metrics.h"
#include "server/metrics/waste_metrics.h"
#include "store/ledger/clue_table.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/hour_table.h"
#include "store/ledger/run_table.h"
#include "store/ledger/stale_hours.h"
#include "store/ledger/usage_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::SizeIs;
using testing::UnorderedElementsAre;

class LedgerMetricsTest : public testing::Test {
 protected:
  static constexpr int kNow = 25 * 3600;

  void Write(const std::function<void(Database&)>& change) {
    Must(ledger_->Write([&](Database& database) { return change(database), Status(); }));
  }

  // Of the type p5, with 8 CPUs and the given devices.
  void AddNode(Database& database, const std::string& name, const std::vector<Device>& devices, int gpus) {
    nodes_.push_back({.name = name, .state = "MIXED", .partitions = {"a", "b"}, .cpus = 8, .gpus = gpus});
    Must(SaveObservation(database, Observation<Instance>{name, {"i-" + name, "p5"}, At(0), At(kNow)}));
    for (const Device& device : devices)
      Must(SaveObservation(database, Observation<Device>{name, device, At(0), At(kNow)}));
  }

  void AddNode(const std::string& name, const std::vector<Device>& devices = {}, int gpus = 0) {
    Write([&](Database& database) { AddNode(database, name, devices, gpus); });
  }

  static fleetlens::Run MakeRun(int id, std::vector<NodeShare> shares, std::optional<int> gpus = {}) {
    return {.job = {.job_id = std::to_string(id),
                    .display_id = std::to_string(id),
                    .user = "ann",
                    .phase = JobPhase::kActive,
                    .state = "RUNNING",
                    .start = At(kNow - 7200),
                    .gpus = gpus,
                    .shares = std::move(shares)}};
  }

  int64_t Save(const fleetlens::Run& run) {
    int64_t id = 0;
    Write([&](Database& database) { id = Must(SaveRun(database, run)); });
    return id;
  }

  // All of a node with 2 GPUs, for one hour.
  void AddHour(int hour, const std::string& node, waste::Use use, int64_t run_id,
               const std::string& type = "p5") {
    const TimeSpan span{At(hour * 3600), At((hour + 1) * 3600)};
    const waste::Machine machine{.node = node, .instance_type = type, .partitions = "gpu", .size = 2};
    Write([&](Database& database) {
      Must(SaveNodeHour(database, node, {span.from, 1, {{machine, {{span, run_id, use, 2}}}}}, false));
      Must(BeginSweep(database, At(kNow)));
      Must(FinishSweep(database));
    });
  }

  static std::vector<std::string> LinesOf(const MetricSet& metrics, std::string_view prefix) {
    const std::string text = FormatExposition(metrics);
    std::vector<std::string> lines;
    for (std::string_view line : Split(text, "\n")) {
      if (ConsumePrefix(line, "fleetlens_") && line.starts_with(prefix))
        lines.push_back(ReplaceAll(std::string(line), "\"", "'"));
    }
    return lines;
  }

  // Without "fleetlens_", with single quotes, and past the cache.
  std::vector<std::string> Lines(std::string_view prefix) {
    Write([&](Database& database) { Must(SaveSchedulerNodes(database, nodes_)); });
    const ClusterSnapshot snapshot = Must(ledger_->Read(
        [&](Database& database) { return LoadSnapshot(database, slurm_.current, false, At(kNow)); }));
    MetricSet metrics;
    AddRunMetrics(snapshot, prices_, limits_, metrics);
    AddClusterNodeMetrics(snapshot, prices_, limits_, metrics);
    AddFindingMetrics(snapshot, limits_, metrics);
    if (const auto windows = Must(LoadWasteWindows(*ledger_, prices_, false, limits_)))
      AddWasteMetrics(*windows, prices_.currency, limits_, metrics);
    return LinesOf(metrics, prefix);
  }

  std::vector<std::string> Scrape(int second, std::string_view prefix) {
    MetricSet metrics;
    cached_.Add({*ledger_, slurm_, prices_}, At(second), metrics);
    return LinesOf(metrics, prefix);
  }

  TempFolder folder_;
  std::unique_ptr<Ledger> ledger_ = Must(Ledger::Open(folder_.Path("ledger.db")));
  std::vector<SchedulerNode> nodes_;
  SchedulerStatus slurm_{.found = true, .current = true};
  PriceList prices_{{{.name = "p5", .hourly_price = 40, .hourly_spot_price = 10}}, "USD"};
  MetricLimits limits_;
  LedgerMetrics cached_;
};

TEST_F(LedgerMetricsTest, AJobHasItsFiguresAndItsShareOfThePrice) {
  AddNode("n1", {}, 4);
  AddNode("n2", {}, 4);
  const int64_t id = Save(
      MakeRun(7, {{.node = "n1", .gpus = 1}, {.node = "n2", .whole = true, .released = At(kNow - 3600)}}, 1));
  Write([&](Database& database) {
    Must(SaveUsage(database, id, {.headline = {.accelerator_utilization = 0.5}}));
  });
  EXPECT_THAT(Lines("run_"),
              UnorderedElementsAre(
                  "run_info{job_id='7',display_id='7',user='ann',state='RUNNING'} 1",
                  "run_start_timestamp_seconds{job_id='7'} 1767308400", "run_nodes{job_id='7'} 1",
                  "run_accelerators{job_id='7'} 1", "run_accelerator_utilization_ratio{job_id='7'} 0.5",
                  "run_cost{job_id='7',currency='USD'} 60", "run_cost_per_hour{job_id='7',currency='USD'} 10",
                  "run_node_info{job_id='7',node='n1'} 1"));
}

TEST_F(LedgerMetricsTest, SpotHasItsOwnPriceAndNoPriceIsNoCost) {
  AddNode("n1");
  Save(MakeRun(7, {{.node = "n1", .whole = true}}));
  Write([&](Database& database) {
    Must(SaveClue(database, {.kind = ClueKind::kDescribed, .instance_id = "i-n1", .market = Market::kSpot}));
  });
  EXPECT_THAT(Lines(""), IsSupersetOf({"run_cost{job_id='7',currency='USD'} 20",
                                       "cluster_node_cost_per_hour{node='n1',currency='USD'} 10"}));
  prices_.types.clear();
  EXPECT_THAT(Lines(""), testing::Each(testing::Not(testing::HasSubstr("cost"))));
}

TEST_F(LedgerMetricsTest, NamesOnlyTheDevicesThatTheSchedulerLeavesNoDoubtAbout) {
  AddNode("shared", {{.id = "GPU-a", .scheduler_index = 0}, {.id = "GPU-b", .scheduler_index = 1}}, 2);
  AddNode("mig", {{.id = "GPU-c/3"}});
  AddNode("trn", {{.id = "neuroncore0"}, {.id = "neuroncore1"}});
  Save(MakeRun(1, {{.node = "shared", .gpus = 1, .grants = {{1}}}}));
  Save(MakeRun(2, {{.node = "shared", .gpus = 1}}));
  Save(MakeRun(3, {{.node = "mig", .whole = true}, {.node = "trn", .whole = true}}));
  EXPECT_THAT(Lines("run_gpu"),
              UnorderedElementsAre("run_gpu_info{job_id='1',node='shared',UUID='GPU-b'} 1",
                                   "run_gpu_info{job_id='3',node='mig',UUID='GPU-c',GPU_I_ID='3'} 1"));
  EXPECT_THAT(Lines("run_neuroncore"),
              ElementsAre("run_neuroncore_info{job_id='3',node='trn',neuroncore='0'} 1",
                          "run_neuroncore_info{job_id='3',node='trn',neuroncore='1'} 1"));
}

TEST_F(LedgerMetricsTest, KnowsTheGpusOfAStockExporterThatGoesByAnAddress) {
  nodes_.push_back({.name = "n1", .address = "10.0.0.1", .state = "ALLOCATED"});
  Write([&](Database& database) {
    Must(SaveObservation(database, Observation<Device>{"10.0.0.1", {.id = "GPU-old"}, At(0), At(60)}));
    Must(SaveObservation(database, Observation<Device>{"10.0.0.1", {.id = "GPU-a"}, At(90), At(kNow)}));
  });
  Save(MakeRun(1, {{.node = "n1", .whole = true}}));
  EXPECT_THAT(Lines("run_gpu"), ElementsAre("run_gpu_info{job_id='1',node='n1',UUID='GPU-a'} 1"));
  EXPECT_THAT(Lines(""), Contains("cluster_node_accelerators_allocated{node='n1'} 1"));
}

TEST_F(LedgerMetricsTest, WhatOnlyTheSchedulerKnowsIsAbsentWhileItCannotBeAsked) {
  AddNode("n1", {}, 4);
  Save(MakeRun(1, {{.node = "n1", .whole = true}}));
  EXPECT_THAT(Lines("cluster_node_cond"),
              ElementsAre("cluster_node_condition{node='n1',condition='mixed'} 1"));
  EXPECT_THAT(Scrape(kNow, "run_info"), SizeIs(1));
  slurm_.current = false;
  EXPECT_THAT(Scrape(kNow, "run_"), IsEmpty());
  EXPECT_THAT(
      Scrape(kNow, "cluster_node_"),
      ElementsAre("cluster_node_info{node='n1',instance_id='i-n1',instance_type='p5',partitions='a,b'} 1",
                  "cluster_node_accelerators{node='n1'} 4",
                  "cluster_node_last_report_timestamp_seconds{node='n1'} 1767315600",
                  "cluster_node_cost_per_hour{node='n1',currency='USD'} 40"));
}

TEST_F(LedgerMetricsTest, ANodeThatIsPoweredDownHasNoInstanceCostsNothingAndIsLeftOutFirst) {
  AddNode("a");
  nodes_[0].flags = {"CLOUD", "POWERED_DOWN"};
  AddNode("b");
  EXPECT_THAT(Lines(""), Contains("cluster_node_info{node='a',instance_type='p5',partitions='a,b'} 1"));
  EXPECT_THAT(Lines("cluster_node_cost"),
              ElementsAre("cluster_node_cost_per_hour{node='b',currency='USD'} 40"));
  limits_.nodes = 1;
  EXPECT_THAT(Lines("cluster_node_info"), ElementsAre(testing::HasSubstr("node='b'")));
  EXPECT_THAT(Lines(""), Contains("metrics_omitted{what='nodes'} 1"));
}

TEST_F(LedgerMetricsTest, KeepsTheLargestJobsAndAllOrNoneOfTheirHoldings) {
  limits_ = {.runs = 2, .holdings = 2};
  Save(MakeRun(1, {{.node = "a"}}, 1));
  Save(MakeRun(2, {{.node = "a"}, {.node = "b"}, {.node = "c"}}, 24));
  Save(MakeRun(3, {{.node = "d"}}, 8));
  EXPECT_THAT(Lines("run_accelerators"),
              ElementsAre("run_accelerators{job_id='2'} 24", "run_accelerators{job_id='3'} 8"));
  EXPECT_THAT(Lines("run_node_info"), ElementsAre("run_node_info{job_id='3',node='d'} 1"));
  EXPECT_THAT(Lines(""),
              IsSupersetOf({"metrics_omitted{what='runs'} 1", "metrics_omitted{what='holdings'} 3"}));
}

TEST_F(LedgerMetricsTest, CutsALongNameBetweenCharacters) {
  fleetlens::Run run = MakeRun(1, {});
  run.job.name = std::string(199, 'x') + "é and more";
  Save(run);
  EXPECT_THAT(Lines("run_info"),
              ElementsAre(testing::HasSubstr("job_name='" + std::string(199, 'x') + "',")));
}

TEST_F(LedgerMetricsTest, CountsEveryFindingAndNamesTheGravest) {
  const int64_t id = Save(MakeRun(7, {}));
  const auto save = [&](Finding finding) {
    finding.span = {At(60), At(kNow)};
    finding.ongoing = true;
    const Docket docket{finding.run_id, finding.node, {finding.kind}};
    Write([&](Database& database) { Must(SaveFindings(database, docket, {&finding, 1})); });
  };
  save({.kind = FindingKind::kIdleAccelerator, .severity = Severity::kInfo, .run_id = id});
  save({.kind = FindingKind::kHung, .run_id = id});
  save({.kind = FindingKind::kHardwareFault,
        .severity = Severity::kCritical,
        .node = "n1",
        .topic = "xid 79"});
  limits_.findings = 2;
  EXPECT_THAT(
      Lines("finding_"),
      ElementsAre("finding_start_timestamp_seconds{kind='hardware_fault',severity='critical',node='n1',"
                  "topic='xid 79'} 1767225660",
                  "finding_start_timestamp_seconds{kind='hung',severity='warning',job_id='7'} 1767225660"));
  EXPECT_THAT(Lines(""), IsSupersetOf({"findings{kind='idle_accelerator',severity='info'} 1",
                                       "findings{kind='straggler',severity='warning'} 0",
                                       "metrics_omitted{what='findings'} 1"}));
}

TEST_F(LedgerMetricsTest, WasteCoversItsWindowsAndHoursWithoutAPriceHaveNoCost) {
  EXPECT_THAT(Lines("waste_"), IsEmpty());
  const int64_t id = Save(MakeRun(7, {}));
  for (const int hour : {0, 1, 24}) AddHour(hour, "n1", waste::Use::kIdle, id);
  AddHour(24, "n2", waste::Use::kUnallocated, 0, "rare");
  const std::vector<std::string> lines = Lines("waste_");
  EXPECT_THAT(
      lines,
      IsSupersetOf(
          {"waste_hours{window='1h',unit='accelerator',partition='gpu',class='idle'} 2",
           "waste_hours{window='24h',unit='accelerator',partition='gpu',class='idle'} 4",
           "waste_hours{window='24h',unit='accelerator',partition='gpu',class='useful'} 0",
           "waste_cost{window='24h',unit='accelerator',partition='gpu',class='idle',currency='USD'} 80",
           "waste_unpriced_hours{window='1h',unit='accelerator',partition='gpu',class='unallocated'} 2",
           "waste_accounted_timestamp_seconds 1767315600"}));
  EXPECT_THAT(Lines("waste_cost"), testing::Each(testing::Not(testing::HasSubstr("unallocated"))));
  EXPECT_THAT(Lines("waste_user_hours"),
              ElementsAre("waste_user_hours{window='24h',unit='accelerator',user='ann',class='idle'} 4"));
  EXPECT_THAT(Lines("waste_run_hours"),
              ElementsAre(testing::HasSubstr("job_id='7',display_id='7',attempt='1'")));
}

TEST_F(LedgerMetricsTest, UsersPastTheLimitAreAddedUp) {
  limits_.waste_groups = 1;
  int id = 0;
  for (const auto& [user, use] :
       {std::pair{"ann", waste::Use::kUseful}, {"bob", waste::Use::kIdle}, {"cy", waste::Use::kUseful}}) {
    fleetlens::Run run = MakeRun(++id, {});
    run.job.user = user;
    AddHour(20, user, use, Save(run));
  }
  EXPECT_THAT(Lines("waste_user_hours"),
              ElementsAre("waste_user_hours{window='24h',unit='accelerator',user='(other)',class='useful'} 4",
                          "waste_user_hours{window='24h',unit='accelerator',user='bob',class='idle'} 2"));
  EXPECT_THAT(Lines(""), Contains("metrics_omitted{what='waste_users'} 2"));
}

TEST_F(LedgerMetricsTest, ALargeClusterIsBoundedAndReadOnceAMinute) {
  Write([&](Database& database) {
    for (int node = 0; node < 1250; ++node) {
      const std::string name = "n" + std::to_string(node);
      std::vector<Device> devices;
      devices.reserve(8);
      for (int i = 0; i < 8; ++i)
        devices.push_back({.id = fmt::format("GPU-{}-{}", node, i), .scheduler_index = i});
      AddNode(database, name, devices, 8);
      for (int i = 0; i < 4; ++i)
        Must(SaveRun(database, MakeRun(4 * node + i,
                                       {{.node = name, .gpus = 2, .grants = {{2 * i}, {2 * i + 1}}}}, 2)));
    }
    Must(SaveSchedulerNodes(database, nodes_));
  });
  EXPECT_THAT(Scrape(kNow, "run_gpu_info"), SizeIs(4000));
  Save(MakeRun(9999, {}, 64));
  EXPECT_THAT(Scrape(kNow + 59, "metrics_omitted"), Contains("metrics_omitted{what='runs'} 3000"));
  EXPECT_THAT(Scrape(kNow + 60, "metrics_omitted"), Contains("metrics_omitted{what='runs'} 3001"));
}

}  // namespace
}  // namespace fleetlens
