#include "collect/collector_set.h"

#include "collect/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

Collected CollectAll(CollectorSet& collectors) {
  MetricSet metrics;
  collectors.Collect(At(0), metrics);
  return {.samples = SamplesOf(metrics)};
}

TEST(CollectorSet, AFaultCostsOnlyItsCollectorAndIsLoggedOnce) {
  const TempFolder folder{{"proc/loadavg", "1 2 3 1/1 1\n"}, {"proc/meminfo", "garbage\n"}};
  const auto collectors = Must(CollectorSet::Create({.roots = RootsIn(folder), .node = "n1"}));

  testing::internal::CaptureStderr();
  const Collected got = CollectAll(*collectors);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_EQ(got["node_load5"], 2);
  EXPECT_EQ(got["node_scrape_collector_success{collector=loadavg}"], 1);
  EXPECT_EQ(got["node_scrape_collector_success{collector=meminfo}"], 0);
  EXPECT_EQ(got["node_scrape_collector_success{collector=netdev}"], 0);
  EXPECT_EQ(got["fleetlens_collector_failures_total{collector=meminfo}"], 1);
  EXPECT_EQ(got["fleetlens_collector_failures_total{collector=netdev}"], std::nullopt);
  EXPECT_THAT(log, HasSubstr("warning: collector meminfo: line 1"));
  EXPECT_THAT(log, HasSubstr("info: collector netdev has nothing to read"));

  testing::internal::CaptureStderr();
  CollectAll(*collectors);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), IsEmpty());
}

TEST(CollectorSet, SwitchesCollectorsSingly) {
  const auto collectors = Must(CollectorSet::Create({.enabled = {"loadavg", "stat"}, .disabled = {"all"}}));
  EXPECT_THAT(CollectAll(*collectors).StartingWith("node_scrape_collector_duration_seconds"), SizeIs(2));
  EXPECT_THAT(ErrorOf(CollectorSet::Create({.disabled = {"loadavgs"}})), HasSubstr("did you mean 'loadavg'"));
}

TEST(CollectorSet, ReadsTheRunningKernel) {
  const TempFolder no_jobs;
  const auto collectors = Must(CollectorSet::Create({.roots = {.cgroupfs = no_jobs.path()}, .node = "n1"}));
  CollectAll(*collectors);
  const Collected got = CollectAll(*collectors);
  for (const std::string name : {"cpu", "loadavg", "meminfo", "netdev", "stat"}) {
    EXPECT_EQ(got["node_scrape_collector_success{collector=" + name + "}"], 1) << name;
  }
  EXPECT_GT(got["node_memory_MemTotal_bytes"], 0);
}

TEST(CollectorSet, HandsOverAJobThatWasOnlyWatched) {
  const TempFolder folder{{"cgroup/cpuacct/slurm/uid_0/job_7/cpuacct.usage", "1000000000\n"}};
  const auto collectors = Must(CollectorSet::Create({.roots = RootsIn(folder), .node = "n1"}));
  collectors->WatchJobs(At(1));
  folder.Remove("cgroup");
  collectors->WatchJobs(At(2));
  std::map<Time, Samples> ended;
  collectors->TakeEndedJobs([&](Time time, const MetricSet& metrics) { ended[time] = SamplesOf(metrics); });
  EXPECT_EQ(ended[At(1)], (Samples{{"fleetlens_job_cpu_seconds_total{job_id=7}", 1}}));
}

}  // namespace
}  // namespace fleetlens
