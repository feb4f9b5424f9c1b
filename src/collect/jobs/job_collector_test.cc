#include "collect/jobs/job_collector.h"

#include <filesystem>

#include "collect/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr const char* kCpu = "fleetlens_job_cpu_seconds_total{job_id=7}";
constexpr const char* kMemory = "fleetlens_job_memory_bytes{job_id=7}";
constexpr const char* kPeak = "fleetlens_job_memory_peak_bytes{job_id=7}";
constexpr const char* kKills = "fleetlens_job_oom_kills_total{job_id=7}";

const std::string kScope = "cgroup/system.slice/slurmstepd.scope";
const std::string kV2Job = kScope + "/job_7";
const std::string kV1Cpu = "cgroup/cpuacct/slurm/uid_0/job_7";
const std::string kV1Memory = "cgroup/memory/slurm/uid_0/job_7";
const std::string kSluid = "s0123456789ABZ";

// Every job here has used 2.5 s, and has 100 bytes of shared memory and much page cache.
Samples Usage(double memory = 1000, double peak = 1000) {
  return {{kCpu, 2.5}, {kMemory, memory}, {kPeak, peak}, {kKills, 0}};
}

class JobsTest : public testing::Test {
 protected:
  void WriteV1Cpu(const std::string& job) { folder_.Write(job + "/cpuacct.usage", "2500000000\n"); }

  void WriteV1Memory(const std::string& job) {
    folder_.Write(job + "/memory.stat",
                  "rss 1\nshmem 2\ntotal_cache 90000\ntotal_rss 900\ntotal_rss_huge 5\ntotal_shmem 100\n");
    WriteV1Kills(job, 0);
  }

  void WriteV1Kills(const std::string& cgroup, int kills) {
    folder_.Write(cgroup + "/memory.oom_control", fmt::format("oom_kill_disable 0\noom_kill {}\n", kills));
  }

  void WriteV2(const std::string& job, int memory = 1000) {
    folder_.Write(job + "/cpu.stat", "usage_usec 2500000\nuser_usec 2000000\n");
    folder_.Write(job + "/memory.stat",
                  fmt::format("anon {}\nfile 90000\nshmem 100\nanon_thp 5\n", memory - 100));
    folder_.Write(job + "/memory.events", "oom 3\noom_kill 0\noom_group_kill 0\n");
  }

  void WriteStepDaemon(const std::string& sluid) {
    folder_.Write(kScope + "/" + sluid + "/step_batch/slurm/cgroup.procs", "41\n42\n");
    folder_.Write("proc/42/cmdline", std::string("slurmstepd: [7.batch]") + '\0');
  }

  Collected Collect(double seconds = 0) { return CollectFrom(jobs_, At(seconds)); }

  std::vector<std::pair<Time, Samples>> TakeEnded() {
    std::vector<std::pair<Time, Samples>> ended;
    jobs_.TakeEnded(
        [&](Time time, const MetricSet& metrics) { ended.emplace_back(time, SamplesOf(metrics)); });
    return ended;
  }

  TempFolder folder_;
  ReadBuffer buffer_;
  JobCollector jobs_{RootsIn(folder_), "n1", buffer_};
};

class V1LayoutTest : public JobsTest,
                     public testing::WithParamInterface<std::tuple<std::string, std::string>> {};

TEST_P(V1LayoutTest, IsRead) {
  const auto& [controller, root] = GetParam();
  WriteV1Cpu("cgroup/" + controller + "/" + root + "/uid_1000/job_7");
  WriteV1Memory("cgroup/memory/" + root + "/uid_1000/job_7");
  WriteV1Memory("cgroup/memory/slurm_n10/uid_1000/job_8");
  const Collected got = Collect();
  EXPECT_TRUE(got.status);
  EXPECT_EQ(got.samples, Usage());
}

INSTANTIATE_TEST_SUITE_P(Jobs, V1LayoutTest,
                         testing::Combine(testing::Values("cpuacct", "cpu,cpuacct", "cpuacct,cpu"),
                                          testing::Values("slurm", "slurm_n1", "docker/abc/slurm")));

class V2LayoutTest : public JobsTest, public testing::WithParamInterface<std::string> {};

TEST_P(V2LayoutTest, IsRead) {
  WriteV2("cgroup/" + GetParam() + "/job_7");
  WriteV2("cgroup/" + GetParam() + "/system");
  WriteV2("cgroup/system.slice/n10_slurmstepd.scope/job_8");
  const Collected got = Collect();
  EXPECT_TRUE(got.status);
  EXPECT_EQ(got.samples, Usage());
}

INSTANTIATE_TEST_SUITE_P(
    Jobs, V2LayoutTest,
    testing::Values("system.slice/slurmstepd.scope", "system.slice/n1_slurmstepd.scope",
                    "hpc.slice/slurmstepd.scope",
                    "kubepods.slice/qos.slice/pod.slice/cri.scope/system.slice/slurmstepd.scope"));

TEST_F(JobsTest, ALinkedControllerIsReadOnce) {
  WriteV1Cpu("cgroup/cpu,cpuacct/slurm/uid_0/job_7");
  WriteV1Memory("elsewhere/slurm/uid_0/job_7");
  std::filesystem::create_directory_symlink("cpu,cpuacct", folder_.Path("cgroup/cpuacct"));
  std::filesystem::create_directory_symlink("../elsewhere", folder_.Path("cgroup/memory"));
  EXPECT_EQ(Collect().samples, Usage());
}

TEST_F(JobsTest, AMissingControllerCostsOnlyItsSeries) {
  WriteV1Cpu(kV1Cpu);
  EXPECT_EQ(Collect().samples, (Samples{{kCpu, 2.5}}));
  folder_.Remove("cgroup/cpuacct");
  WriteV1Memory(kV1Memory);
  EXPECT_EQ(Collect().samples, (Samples{{kMemory, 1000}, {kPeak, 1000}, {kKills, 0}}));

  folder_.Remove("cgroup/memory");
  folder_.Write(kV2Job + "/cpu.stat", "usage_usec 2500000\n");
  const Collected got = Collect();
  EXPECT_TRUE(got.status);
  EXPECT_EQ(got.samples, (Samples{{kCpu, 2.5}}));
}

TEST_F(JobsTest, AGarbledOrCutFileCostsOnlyItsSeries) {
  WriteV2(kV2Job);
  for (const std::string_view bad : {"anon lots\nshmem 1\n", "anon 900\nshmem 1", "anon 900\n", ""}) {
    folder_.Write(kV2Job + "/memory.stat", bad);
    const Collected got = Collect();
    EXPECT_THAT(ErrorOf(got.status), HasSubstr("job_7/memory.stat")) << bad;
    EXPECT_EQ(got.samples, (Samples{{kCpu, 2.5}, {kKills, 0}})) << bad;
  }
  folder_.Remove("cgroup");
  folder_.Write(kV1Cpu + "/cpuacct.usage", "25000");
  EXPECT_THAT(Collect().samples, IsEmpty());
}

TEST_F(JobsTest, SlurmInItsUsualPlaceIsSeenAtOnce) {
  folder_.Write("cgroup/cgroup.controllers", "cpu memory\n");
  EXPECT_EQ(Collect(0).status.error().code, ErrorCode::kNotFound);
  WriteV2(kV2Job);
  EXPECT_EQ(Collect(1).samples, Usage());
}

TEST_F(JobsTest, TheSearchElsewhereIsRepeatedOnlyNowAndThen) {
  folder_.Write("cgroup/cgroup.controllers", "cpu memory\n");
  Collect(0);
  WriteV2("cgroup/hpc.slice/slurmstepd.scope/job_7");
  EXPECT_THAT(Collect(1).samples, IsEmpty());
  EXPECT_EQ(Collect(30).samples, Usage());
}

TEST_F(JobsTest, TheSearchEndsInALoop) {
  folder_.Write("cgroup/cgroup.controllers", "cpu memory\n");
  for (const char* link : {"a", "b", "c", "d"}) {
    std::filesystem::create_directory_symlink(".", folder_.Path("cgroup/") + link);
  }
  EXPECT_EQ(Collect().status.error().code, ErrorCode::kNotFound);
}

TEST_F(JobsTest, ASluidIsResolvedByTheStepDaemonsTitle) {
  WriteV2(kScope + "/" + kSluid);
  jobs_.Watch(At(0));
  WriteStepDaemon(kSluid);
  folder_.Write("proc/50/cgroup", "0::/system.slice/slurmstepd.scope/" + kSluid + "/step_0/user/task_0\n");
  EXPECT_EQ(Collect(1).samples, Usage());
  EXPECT_EQ(jobs_.JobOfProcess(50, At(1)), "7");
}

TEST_F(JobsTest, ASluidThatWasGivenOutStays) {
  WriteV2(kScope + "/" + kSluid);
  folder_.Write("proc/50/cgroup", "0::/system.slice/slurmstepd.scope/" + kSluid + "/step_0/user/task_0\n");
  EXPECT_EQ(jobs_.JobOfProcess(50, At(0)), kSluid);
  WriteStepDaemon(kSluid);
  EXPECT_EQ(Collect(1)["fleetlens_job_cpu_seconds_total{job_id=" + kSluid + "}"], 2.5);
}

TEST_F(JobsTest, TwoRunsOfAJobNeverShareALabel) {
  WriteV2(kScope + "/" + kSluid);
  WriteStepDaemon(kSluid);
  Collect(0);
  WriteV2(kScope + "/s0000000000002", 500);
  WriteStepDaemon("s0000000000002");
  const Collected got = Collect(1);
  EXPECT_EQ(got[kMemory], 1000);
  EXPECT_EQ(got["fleetlens_job_memory_bytes{job_id=s0000000000002}"], 500);
}

TEST_F(JobsTest, APeakBetweenCollectionsCounts) {
  WriteV2(kV2Job);
  Collect(0);
  WriteV2(kV2Job, 5000);
  jobs_.Watch(At(1));
  WriteV2(kV2Job, 2000);
  EXPECT_EQ(Collect(15).samples, Usage(2000, 5000));
}

TEST_F(JobsTest, ARequeuedJobStartsAfresh) {
  WriteV2(kV2Job, 5000);
  Collect(0);
  folder_.Remove(kV2Job);
  WriteV2(kV2Job);
  EXPECT_EQ(Collect(1).samples, Usage());
  EXPECT_THAT(TakeEnded(), ElementsAre(Pair(At(0), Usage(5000, 5000))));
}

TEST_F(JobsTest, V1KillsAddUpOverStepsThatComeAndGo) {
  WriteV1Memory(kV1Memory);
  WriteV1Kills(kV1Memory + "/step_0", 0);
  WriteV1Kills(kV1Memory + "/step_0/task_0", 2);
  EXPECT_EQ(Collect(0)[kKills], 2);
  EXPECT_EQ(Collect(1)[kKills], 2);

  WriteV1Kills(kV1Memory + "/step_1/task_0", 1);
  jobs_.Watch(At(2));
  folder_.Remove(kV1Memory + "/step_0");
  folder_.Remove(kV1Memory + "/step_1");
  WriteV1Kills(kV1Memory, 1);
  EXPECT_EQ(Collect(3)[kKills], 4);
}

TEST_F(JobsTest, WatchingWalksTheStepsOnlyAfterAKillOnTheNode) {
  folder_.Write("proc/vmstat", "pgfault 9\noom_kill 5\n");
  WriteV1Memory(kV1Memory);
  const auto kills_of_brief_step = [&](const std::string& step) {
    WriteV1Kills(kV1Memory + step, 1);
    jobs_.Watch(At(1));
    folder_.Remove(kV1Memory + step);
    return Collect(1)[kKills];
  };
  jobs_.Watch(At(0));
  EXPECT_EQ(kills_of_brief_step("/step_0"), 0);
  folder_.Write("proc/vmstat", "pgfault 9\noom_kill 6\n");
  EXPECT_EQ(kills_of_brief_step("/step_1"), 1);
}

TEST_F(JobsTest, V2KillsAlreadyIncludeTheSteps) {
  WriteV2(kV2Job);
  folder_.Write(kV2Job + "/memory.events", "oom 9\noom_kill 2\n");
  folder_.Write(kV2Job + "/step_0/memory.events", "oom 9\noom_kill 2\n");
  EXPECT_EQ(Collect()[kKills], 2);
}

TEST_F(JobsTest, AJobThatNoCollectionSawIsHandedOverOnce) {
  WriteV1Cpu(kV1Cpu);
  WriteV1Memory(kV1Memory);
  jobs_.Watch(At(3));
  EXPECT_THAT(TakeEnded(), IsEmpty());
  folder_.Remove("cgroup");
  jobs_.Watch(At(4));
  EXPECT_THAT(TakeEnded(), ElementsAre(Pair(At(3), Usage())));
  EXPECT_THAT(TakeEnded(), IsEmpty());
}

TEST_F(JobsTest, AJobCaughtHalfRemovedKeepsItsLastReadings) {
  WriteV1Cpu(kV1Cpu);
  WriteV1Memory(kV1Memory);
  jobs_.Watch(At(1));
  folder_.Remove(kV1Cpu + "/cpuacct.usage");
  jobs_.Watch(At(2));
  folder_.Remove("cgroup");
  jobs_.Watch(At(3));
  EXPECT_THAT(TakeEnded(), ElementsAre(Pair(At(1), Samples{{kCpu, 2.5}}),
                                       Pair(At(2), Samples{{kMemory, 1000}, {kPeak, 1000}, {kKills, 0}})));
}

TEST_F(JobsTest, EndedJobsThatNobodyTakesAreBounded) {
  for (size_t run = 0; run < JobCollector::kMostEnded + 2; ++run) {
    WriteV1Cpu(kV1Cpu);
    jobs_.Watch(At(static_cast<double>(run)));
    folder_.Remove(kV1Cpu);
  }
  EXPECT_EQ(Collect(1e5).samples, (Samples{{"fleetlens_job_readings_dropped_total", 2}}));
  const auto ended = TakeEnded();
  ASSERT_EQ(ended.size(), JobCollector::kMostEnded);
  EXPECT_EQ(ended.front().first, At(2));
}

}  // namespace
}  // namespace fleetlens
