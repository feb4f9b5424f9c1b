// From samples to the report's figures, through Measure and Summarize.
#include "analysis/summary.h"

#include "analysis/measure.h"
#include "analysis/outcome.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using enum Signal;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Optional;

auto About(double value) { return Optional(DoubleNear(value, std::abs(value) * 1e-4)); }

class MadeUpSeries final : public SeriesSource {
 public:
  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override {
    for (const std::string& node : query.nodes) {
      for (Series series : all) {
        std::erase_if(series.buckets,
                      [&](const Bucket& bucket) { return !query.span.Contains(bucket.first_time); });
        const bool other_job = FindSignal(series.signal)->subject == Subject::kJob &&
                               std::ranges::count(query.jobs, series.subject) == 0;
        if (series.node == node && !other_job && !series.buckets.empty()) receive(series);
      }
    }
    return {};
  }

  std::vector<Series> all;
};

// Job 7 holds two CPUs of n1 from second 0 to second 100. Samples come every ten seconds.
class SummaryTest : public testing::Test {
 protected:
  using Points = std::vector<std::pair<double, double>>;

  static Points Steady(double value, double slope = 0, int from = 0, int to = 100) {
    Points points;
    for (int second = from; second <= to; second += 10) points.emplace_back(second, value + slope * second);
    return points;
  }

  void Add(Signal signal, std::string subject, const Points& points, std::vector<std::string> details = {}) {
    Series& series = source_.all.emplace_back(Series{signal, node_, std::move(subject), std::move(details)});
    for (const auto& [second, value] : points) series.buckets.push_back(Bucket::Of(At(second), value));
  }

  // NVML's index is `index`; Slurm counts them the other way round, if it is known.
  void AddGpus(bool with_slurm_index) {
    for (int index = 0; index < 4; ++index) {
      const std::string id = fmt::format("GPU-{}", index);
      Add(kDeviceInfo, id, Steady(1),
          {std::to_string(index), "", with_slurm_index ? std::to_string(3 - index) : "", "H100"});
      Add(kDeviceUtilization, id, Steady(0.1 * (index + 1)));
    }
  }

  Summary Summarized(std::optional<Time> next_start = {}) {
    const TimeSpan held = *HeldSpan(job_, At(100));
    return Summarize(job_, Must(Measure({job_, held, next_start}, held, source_)), At(100));
  }

  std::vector<std::string> HeldIds() {
    std::vector<std::string> ids;
    for (const AcceleratorSummary& held : Summarized().accelerators)
      ids.push_back(held.device ? held.device->id : "?");
    return ids;
  }

  NodeShare& share() { return job_.shares.front(); }

  MadeUpSeries source_;
  std::string node_ = "n1";
  Job job_{.job_id = "7",
           .start = At(0),
           .end = At(100),
           .cpus = 2,
           .memory_bytes = 1000,
           .shares = {{.node = "n1"}}};
};

TEST_F(SummaryTest, WithoutSamplesEverythingIsUnknown) {
  const Summary summary = Summarized();
  EXPECT_EQ(summary.coverage, 0);
  EXPECT_EQ(summary.cpu.efficiency, std::nullopt);
  EXPECT_EQ(summary.memory.peak_bytes, std::nullopt);
  EXPECT_EQ(summary.oom_kills, std::nullopt);
  EXPECT_EQ(summary.disk_read_bytes.total, std::nullopt);
  EXPECT_EQ(summary.accelerator_totals.count, std::nullopt);
}

TEST_F(SummaryTest, CgroupGivesCpuAndMemory) {
  Add(kJobCpuTime, "7", Steady(0, 1.5, 10));
  Add(kJobCpuTime, "8", Steady(0, 9));
  Add(kJobMemory, "7", Steady(200));
  Add(kJobMemoryPeak, "7", Steady(250));
  Add(kJobOomKills, "7", {{50, 0}, {100.5, 1}});
  const Summary summary = Summarized();
  EXPECT_THAT(summary.cpu.seconds, About(150));
  EXPECT_THAT(summary.cpu.efficiency, About(0.75));
  EXPECT_EQ(summary.cpu.scope, Scope::kJob);
  EXPECT_THAT(summary.cpu.cores, testing::Each(Optional(DoubleNear(1.5, 0.01))));
  EXPECT_EQ(summary.memory.peak_bytes, 250);
  EXPECT_EQ(summary.oom_kills, 1);
  EXPECT_EQ(summary.coverage, 1);
}

TEST_F(SummaryTest, CgroupIsFoundByItsSluid) {
  job_.sluid = "sABC";
  Add(kJobCpuTime, "sABC", Steady(0, 1));
  EXPECT_THAT(Summarized().cpu.efficiency, About(0.5));
}

TEST_F(SummaryTest, LastReadingCountsButTheNextAttemptsDoNot) {
  Add(kJobCpuTime, "7", {{-5, 500}, {50, 50}, {101, 100}, {104, 110}, {120, 3}, {130, 900}});
  EXPECT_THAT(Summarized(At(115)).cpu.seconds, About(110));
}

TEST_F(SummaryTest, ACounterThatResetsGivesNoNegativeUse) {
  Add(kDiskReadBytes, "", {{0, 1000}, {25, 1100}, {50, 1200}, {75, 30}, {100, 130}});
  EXPECT_THAT(Summarized().disk_read_bytes.total, About(330));
}

TEST_F(SummaryTest, NoDifferenceCrossesAChangeOfInstance) {
  Add(kNodeInfo, "", Steady(1, 0, 0, 60), {"i-old", "", "boot1", ""});
  Add(kNodeInfo, "", Steady(1, 0, 70), {"i-new", "", "boot2", ""});
  Points bytes = Steady(0, 1);
  for (auto& [second, value] : bytes) value += second >= 70 ? 1e9 : 0;
  Add(kNetworkSentBytes, "", bytes);
  const Summary summary = Summarized();
  EXPECT_THAT(summary.network_sent_bytes.total, About(90));
  EXPECT_THAT(summary.network_sent_bytes.per_second, About(1));
  EXPECT_EQ(summary.nodes.at(0).instance_id, "i-old");
}

TEST_F(SummaryTest, AGapLowersCoverageNotTheMean) {
  share().whole = true;
  Points points = Steady(0.8);
  points.erase(points.begin() + 3, points.begin() + 8);
  Add(kDeviceUtilization, "GPU-0", points);
  const Summary summary = Summarized();
  EXPECT_THAT(summary.coverage, About(0.5));
  EXPECT_THAT(summary.accelerator_totals.utilization, About(0.8));
  EXPECT_THAT(summary.accelerators.at(0).utilization.means.at(29), About(0.8));
  EXPECT_EQ(summary.accelerators.at(0).utilization.means.at(30), std::nullopt);
}

TEST_F(SummaryTest, ASilentNodeLowersCoverageNotEfficiency) {
  job_.cpus = 4;
  job_.shares.push_back({.node = "n2"});
  Add(kJobCpuTime, "7", Steady(0, 2));
  EXPECT_THAT(Summarized().coverage, About(0.5));
  EXPECT_THAT(Summarized().cpu.efficiency, About(1));
}

TEST_F(SummaryTest, NodeFiguresStandInOnlyForAWholeNode) {
  share().aliases = {node_ = "192.0.2.1"};
  for (const char* cpu : {"0", "1"}) Add(kNodeCpuTime, "", Steady(500, 0.25), {cpu, "user"});
  Add(kNodeMemoryTotal, "", Steady(1000));
  Add(kNodeMemoryAvailable, "", Steady(900, -1, 0, 90));
  EXPECT_EQ(Summarized().cpu.efficiency, std::nullopt);
  EXPECT_EQ(Summarized().memory.peak_bytes, std::nullopt);

  share().whole = true;
  const Summary summary = Summarized();
  EXPECT_THAT(summary.cpu.efficiency, About(0.25));
  EXPECT_EQ(summary.memory.peak_bytes, 190);
  EXPECT_EQ(summary.cpu.scope, Scope::kNode);
}

TEST_F(SummaryTest, TheSchedulersIndexDecidesEvenAgainstProcesses) {
  AddGpus(true);
  Add(kDeviceJob, "GPU-0", Steady(1), {"7"});
  share().grants = {{.index = 0}, {.index = 1, .share = 0.5}};
  EXPECT_THAT(HeldIds(), ElementsAre("GPU-2", "GPU-3"));
  EXPECT_EQ(Summarized().accelerators.at(0).share, 0.5);
  EXPECT_THAT(Summarized().accelerator_totals.utilization, About(0.35));
  share() = {.node = "n1", .gpus = 0};
  EXPECT_THAT(HeldIds(), ElementsAre());
}

TEST_F(SummaryTest, AnUnknownMappingIsNullUntilProcessesTell) {
  AddGpus(false);
  share().grants = {{.index = 0}, {.index = 1}};
  EXPECT_THAT(HeldIds(), ElementsAre("?", "?"));
  EXPECT_EQ(Summarized().accelerator_totals.utilization, std::nullopt);
  Add(kDeviceJob, "GPU-1", Steady(1), {"8"});
  Add(kDeviceJob, "GPU-2", Steady(1, 0, 50), {"7"});
  EXPECT_THAT(HeldIds(), ElementsAre("GPU-2", "?"));
}

TEST_F(SummaryTest, AWholeNodeOrAllItsGpusNeedNoMapping) {
  AddGpus(false);
  share().gpus = 4;
  EXPECT_THAT(HeldIds(), ElementsAre("GPU-0", "GPU-1", "GPU-2", "GPU-3"));
  share() = {.node = "n1", .whole = true};
  EXPECT_EQ(Summarized().accelerator_totals.count, 4);
}

TEST_F(SummaryTest, AReleasedNodeCountsOnlyUntilThen) {
  share().whole = true;
  share().released = At(50);
  Add(kDevicePower, "GPU-0", Steady(300));
  Add(kDeviceUtilization, "GPU-0", Steady(0.1, 0.01));
  const Summary summary = Summarized();
  EXPECT_THAT(summary.accelerator_totals.energy_joules, About(15000));
  EXPECT_THAT(summary.accelerator_totals.utilization, About(0.3));
  EXPECT_EQ(summary.coverage, 1);
}

TEST_F(SummaryTest, TimeSpentSuspendedIsNotWaste) {
  job_.suspended = 75s;
  Add(kJobCpuTime, "7", Steady(0, 0.5));
  EXPECT_THAT(Summarized().cpu.efficiency, About(1));
  EXPECT_EQ(Summarized().elapsed, 25s);
}

TEST_F(SummaryTest, MigInstancesDoNotEachGetTheBoardsEnergy) {
  share().whole = true;
  for (const char* id : {"GPU-0/1", "GPU-0/2"}) Add(kDevicePower, id, Steady(300));
  EXPECT_EQ(Summarized().accelerator_totals.count, 2);
  EXPECT_EQ(Summarized().accelerator_totals.energy_joules, std::nullopt);
}

TEST_F(SummaryTest, EnergyComesFromTheCounterOrElseFromPower) {
  share().whole = true;
  Add(kDevicePower, "GPU-0", Steady(300));
  EXPECT_THAT(Summarized().accelerator_totals.energy_joules, About(30000));
  Add(kDeviceEnergy, "GPU-0", Steady(5e6, 310));
  EXPECT_THAT(Summarized().accelerator_totals.energy_joules, About(31000));
}

TEST(Outcome, SaysWhyARunEnded) {
  Job job{.state = "FAILED", .exit_code = 0, .signal = 9, .start = At(0)};
  EXPECT_EQ(DescribeOutcome(job, 0), "");
  job.end = At(1);
  EXPECT_EQ(DescribeOutcome(job, 2), "killed by signal 9; the kernel killed 2 processes for lack of memory");
  job.state = "TIMEOUT";
  EXPECT_EQ(DescribeOutcome(job, std::nullopt), "reached its time limit");
}

TEST_F(SummaryTest, PodsAreAddedUpAndTheGapsBetweenThemLeftOut) {
  job_.kind = "Job";
  job_.gpus = share().gpus = 2;
  share().pods = {{"a", "ns/w", {0.5, 0, 1}, At(0), At(40)},
                  {"b", "ns/x", {1.5, 0, 1}, At(0), At(40)},
                  {"c", "ns/w", {2, 0, 1}, At(70), At(100)}};
  AddGpus(false);
  Add(kJobCpuTime, "a", Steady(0, 0.5, 0, 40));
  Add(kJobCpuTime, "b", Steady(0, 0.5, 0, 40));
  Add(kJobCpuTime, "c", Steady(-70, 1, 80, 100));
  Add(kJobCpuTime, "another", Steady(0, 9));
  Add(kJobMemory, "a", Steady(100, 0, 0, 30));
  Add(kJobMemory, "b", Steady(200, 0, 0, 30));
  Add(kJobMemory, "c", Steady(250, 0, 70, 90));
  Add(kDevicePod, "GPU-0", Steady(1, 0, 0, 30), {"ns", "w", "", "", ""});
  Add(kDevicePod, "GPU-1", Steady(1, 0, 0, 30), {"monitoring", "dcgm", "", "ns", "x"});
  Add(kDevicePod, "GPU-2", Steady(1, 0, 50, 60),
      {"ns", "w", "", "", ""});  // Another run's, of the same name.
  Add(kDevicePod, "GPU-3", Steady(1, 0, 70, 90), {"ns", "w", "", "", ""});
  Add(kDevicePod, "GPU-3", Steady(1, 0, 70, 90), {"other", "w", "", "", ""});

  const Summary summary = Summarized();
  EXPECT_THAT(summary.coverage, About(1));
  EXPECT_THAT(summary.cpu.seconds, About(70));
  EXPECT_THAT(summary.cpu.efficiency, Optional(DoubleNear(0.5, 0.001)));
  EXPECT_EQ(summary.cpu.cores.at(55), std::nullopt);
  EXPECT_EQ(summary.memory.peak_bytes, 300);
  EXPECT_THAT(HeldIds(), ElementsAre("GPU-0", "GPU-1", "GPU-3"));
  EXPECT_EQ(summary.accelerators.back().share, 0.5);
  EXPECT_EQ(summary.accelerator_totals.count, 2);
  EXPECT_THAT(summary.accelerator_totals.coverage, About(1));
  EXPECT_THAT(summary.accelerator_totals.utilization, About((0.1 * 40 + 0.2 * 40 + 0.4 * 15) / 95));
}

}  // namespace
}  // namespace fleetlens
