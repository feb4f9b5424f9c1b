#include "collect/nvidia/gpu_collector.h"

#include <dlfcn.h>

#include <csignal>
#include <thread>

#include "collect/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::SizeIs;
using testing::StartsWith;

// Drives the real helper, which loads the fake library.
class GpuTest : public testing::Test {
 protected:
  GpuTest() {
    (void)std::signal(SIGPIPE, SIG_IGN);
    folder_.Write("etc/slurm.conf", "ClusterName=test\n");
  }

  void Play(std::string_view gpus, std::string_view settings = R"("hang": false)") {
    const std::string state =
        fmt::format(R"({{"gpus": [{}], "init_log": "{}", {}}})", gpus, folder_.Path("helpers"), settings);
    Must(WriteFileAtomically(folder_.Path("state.json"), state, 0600));
  }

  Collected Collect(double seconds = 0) {
    if (!gpus_) gpus_ = MakeGpuCollector(options_, jobs_, patience_);
    return CollectFrom(*gpus_, At(seconds));
  }

  // Collects, with the clock standing still, until `done` says so.
  bool Eventually(double seconds, const std::function<bool(const Collected&)>& done) {
    for (int turn = 0; turn < 3000; ++turn, std::this_thread::sleep_for(10ms)) {
      if (done(Collect(seconds))) return true;
    }
    return false;
  }
  bool Recovers(double seconds) {
    return Eventually(seconds, [](const Collected& got) { return got.status.has_value(); });
  }

  // The process id of each helper so far.
  std::vector<std::string> Helpers() {
    const std::string log = ReadFile(folder_.Path("helpers")).value_or("");
    const auto pids = Split(Trim(log), "\n");
    return {pids.begin(), pids.end()};
  }
  bool HelperIsGone(double seconds) {
    return Eventually(seconds, [&](const Collected&) { return !PathExists("/proc/" + Helpers().at(0)); });
  }

  // Starts a healthy helper, and makes its next reading hang.
  void Hang(std::string_view settings = R"("hang": true)") {
    patience_.answer = 500ms;
    Play(kGpu);
    Must(Collect(0).status);
    Play(kGpu, settings);
    const Collected got = Collect(0);
    EXPECT_THAT(ErrorOf(got.status), HasSubstr("did not answer"));
    EXPECT_THAT(got.samples, IsEmpty());
  }

  static constexpr std::string_view kGpu = R"({"uuid": "GPU-a", "utilization": 80})";

  TempFolder folder_;
  ReadBuffer buffer_;
  CollectOptions options_{.roots = RootsIn(folder_),
                          .node = "n1",
                          .slurm_conf = folder_.Path("etc/slurm.conf"),
                          .nvml_helper = {{NVML_HELPER},
                                          {"LD_LIBRARY_PATH=" FAKE_NVML_FOLDER,
                                           "FAKE_NVML_STATE=" + folder_.Path("state.json")}}};
  HelperPatience patience_{.first_answer = 1min, .answer = 1min};
  JobCollector jobs_{options_.roots, "n1", buffer_};
  std::unique_ptr<Collector> gpus_;
};

TEST_F(GpuTest, GivesDcgmsNamesUnitsAndLabels) {
  Play(R"({"uuid": "GPU-a", "minor": 2, "name": "H100", "utilization": 80, "memory_utilization": 30,
           "memory_total_bytes": 104857600, "memory_used_bytes": 11534335, "memory_reserved_bytes": 2097152,
           "power_watts": 350.5, "energy_joules": 9000000, "temperature_celsius": 60,
           "memory_temperature_celsius": 70, "sm_clock_mhz": 1980, "memory_clock_mhz": 2619})");
  Samples expected = {{"fleetlens_gpu_info{gpu=0,UUID=GPU-a,minor=2,modelName=H100}", 1}};
  for (const auto& [field, value] : Samples{{"GPU_UTIL", 80},
                                            {"MEM_COPY_UTIL", 30},
                                            {"FB_USED", 10},
                                            {"FB_FREE", 87},
                                            {"FB_RESERVED", 2},
                                            {"POWER_USAGE", 350.5},
                                            {"TOTAL_ENERGY_CONSUMPTION", 9e9},
                                            {"GPU_TEMP", 60},
                                            {"MEMORY_TEMP", 70},
                                            {"SM_CLOCK", 1980},
                                            {"MEM_CLOCK", 2619}}) {
    expected["DCGM_FI_DEV_" + field +
             "{gpu=0,UUID=GPU-a,pci_bus_id=00000000:1A:00.0,device=nvidia0,modelName=H100,Hostname=n1,"
             "DCGM_FI_DRIVER_VERSION=580.0.0}"] = value;
  }
  const Collected got = Collect();
  EXPECT_EQ(ErrorOf(got.status), "no error");
  EXPECT_EQ(got.samples, expected);
}

TEST_F(GpuTest, LeavesOutWhatIsUnsupportedOrOutOfRange) {
  Play(R"({"uuid": "GPU-a", "utilization": 101, "memory_temperature_celsius": 0, "temperature_celsius": 255,
           "memory_total_bytes": 1048576, "memory_used_bytes": 0})");
  EXPECT_THAT(Collect().StartingWith("DCGM"),
              ElementsAre(Key(StartsWith("DCGM_FI_DEV_FB_FREE")), Key(StartsWith("DCGM_FI_DEV_FB_USED"))));
}

TEST_F(GpuTest, KeepsThreeNumberingsApart) {
  folder_.Write("etc/gres.conf", "Name=gpu File=/dev/nvidia[1,2,0]\n");
  Play(R"({"uuid": "a", "minor": 2}, {"uuid": "b", "minor": 0}, {"uuid": "c", "minor": 1, "mig": false})");
  EXPECT_TRUE(Eventually(0, [](const Collected& got) {
    return got.samples == Samples{{"fleetlens_gpu_info{gpu=0,UUID=a,minor=2,slurm_index=1}", 1},
                                  {"fleetlens_gpu_info{gpu=1,UUID=b,minor=0,slurm_index=2}", 1},
                                  {"fleetlens_gpu_info{gpu=2,UUID=c,minor=1,slurm_index=0}", 1}};
  }));

  for (const std::string other :
       {R"("minor": 0, "mig": true)", R"("minor": 0, "lost": true)", R"("mig": false)"}) {
    Play(R"({"uuid": "a", "minor": 2}, {"uuid": "b", )" + other + "}");
    EXPECT_EQ(Collect()["fleetlens_gpu_info{gpu=0,UUID=a,minor=2}"], 1) << other;
  }
}

TEST_F(GpuTest, NoticesSlurmBeingSetUpLater) {
  Play(R"({"uuid": "a", "minor": 2})");
  EXPECT_EQ(Collect(0)["fleetlens_gpu_info{gpu=0,UUID=a,minor=2}"], 1);
  folder_.Write("etc/gres.conf", "AutoDetect=nvml\n");
  EXPECT_TRUE(Eventually(60, [](const Collected& got) {
    return got["fleetlens_gpu_info{gpu=0,UUID=a,minor=2,slurm_index=0}"] == 1;
  }));
}

TEST_F(GpuTest, CountsEachJobsProcesses) {
  folder_.Write("proc/1/cgroup", "4:memory:/slurm_n1/uid_0/job_7/step_0/task_0\n");
  folder_.Write("proc/2/cgroup", "4:memory:/slurm_n1/uid_0/job_7/step_1/task_0\n");
  folder_.Write("proc/3/cgroup", "4:memory:/slurm_n2/uid_0/job_9/step_0/task_0\n");
  folder_.Write("proc/199/cgroup", "0::/system.slice/slurmstepd.scope/job_8/step_0/user/task_0\n");
  std::string many = "1";
  for (int pid = 1; pid < 200; ++pid) many += fmt::format(",{}", pid);
  Play(R"({"uuid": "a", "pids": [)" + many + R"(]}, {"uuid": "b", "pids": [2]}, {"uuid": "c"})");
  EXPECT_EQ(Collect().StartingWith("fleetlens_gpu_job"),
            (Samples{{"fleetlens_gpu_job_processes{gpu=0,UUID=a,job_id=7}", 2},
                     {"fleetlens_gpu_job_processes{gpu=0,UUID=a,job_id=8}", 1},
                     {"fleetlens_gpu_job_processes{gpu=1,UUID=b,job_id=7}", 1}}));
}

TEST_F(GpuTest, ALostGpuCostsOnlyItsSeries) {
  Play(R"({"lost": true}, {"uuid": "b"})");
  const Collected got = Collect();
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("GPU 0: the GPU has fallen off the bus"));
  EXPECT_EQ(got.samples, (Samples{{"fleetlens_gpu_info{gpu=1,UUID=b}", 1}}));
}

TEST_F(GpuTest, WithoutNvmlThereIsNoSeries) {
  if (dlopen("libnvidia-ml.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "this machine has NVML";
  options_.nvml_helper.environment.clear();
  const Collected got = Collect();
  EXPECT_EQ(got.status.error().code, ErrorCode::kNotFound);
  EXPECT_THAT(got.samples, IsEmpty());
}

TEST_F(GpuTest, AMissingDriverIsRetriedLessAndLessOften) {
  Play(kGpu, R"("init_code": 9)");
  EXPECT_EQ(Collect(0).status.error().code, ErrorCode::kNotFound);
  ASSERT_TRUE(HelperIsGone(4));
  EXPECT_THAT(Helpers(), SizeIs(1));
  EXPECT_FALSE(Collect(5).status);
  Play(kGpu);
  EXPECT_FALSE(Collect(14).status);
  EXPECT_THAT(Helpers(), SizeIs(2));
  EXPECT_TRUE(Recovers(15));
}

TEST_F(GpuTest, AHelperThatCannotStartIsAnError) {
  options_.nvml_helper.arguments = {folder_.Path("absent")};
  EXPECT_THAT(ErrorOf(Collect().status), HasSubstr("cannot run"));
}

TEST_F(GpuTest, ACrashedHelperIsQuotedAndReplaced) {
  Play(kGpu, R"("crash": true, "noise_bytes": 3)");
  EXPECT_THAT(ErrorOf(Collect(0).status), HasSubstr("helper ended, saying: !!!"));
  Play(kGpu);
  EXPECT_TRUE(Recovers(5));
}

TEST_F(GpuTest, ANoisyLibraryNeitherBlocksNorGarbles) {
  Play(kGpu, R"("noise_bytes": 1000000)");
  EXPECT_EQ(ErrorOf(Collect(0).status), "no error");
  EXPECT_EQ(ErrorOf(Collect(1).status), "no error");
}

TEST_F(GpuTest, AHangThatPassesCostsOnlyItsReadings) {
  Hang();
  for (int second = 1; second < 60; ++second) EXPECT_THAT(Collect(second).samples, IsEmpty());
  Play(kGpu);
  EXPECT_TRUE(Recovers(59));
  EXPECT_THAT(Helpers(), SizeIs(1));
}

TEST_F(GpuTest, AHangThatLastsIsEndedGently) {
  Hang();
  ASSERT_TRUE(HelperIsGone(60));
  Play(kGpu);
  EXPECT_TRUE(Recovers(65));
  EXPECT_THAT(Helpers(), SizeIs(2));
}

TEST_F(GpuTest, AHelperThatWillNotStopIsKilledBeforeItIsReplaced) {
  Hang(R"("hang": true, "ignore_sigterm": true)");
  for (int second = 60; second < 70; ++second, std::this_thread::sleep_for(5ms)) Collect(second);
  ASSERT_THAT(Helpers(), SizeIs(1));
  EXPECT_TRUE(PathExists("/proc/" + Helpers()[0]));
  EXPECT_TRUE(HelperIsGone(70));
}

}  // namespace
}  // namespace fleetlens
