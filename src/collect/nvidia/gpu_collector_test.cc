#include "collect/nvidia/gpu_collector.h"

#include <dlfcn.h>

#include <csignal>
#include <thread>

#include "collect/nvidia/counters.h"
#include "collect/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::SizeIs;
using testing::StartsWith;

// DCGM's series, without their prefix and the labels that every one has.
Samples Dcgm(const Collected& got) {
  Samples samples;
  for (const auto& [series, value] : got.StartingWith("DCGM_FI_")) {
    const auto [name, labels] = Cut(std::string_view(series).substr(8, series.size() - 9), "{");
    std::string key(name);
    for (const std::string_view label : Split(labels, ",")) {
      if (!std::string_view("gpu UUID pci_bus_id device modelName Hostname DCGM_FI_DRIVER_VERSION")
               .contains(Cut(label, "=").first)) {
        key += fmt::format(" {}", label);
      }
    }
    samples[key] = value;
  }
  return samples;
}

// Drives the real helper, which loads the fake library.
class GpuTest : public testing::Test {
 protected:
  GpuTest() {
    (void)std::signal(SIGPIPE, SIG_IGN);
    folder_.Write("etc/slurm.conf", "ClusterName=test\n");
    folder_.Write("proc/sys/kernel/random/boot_id", "first\n");
    folder_.Write("kmsg", "");
    options_.data_folder = folder_.Path("data");
    options_.nvidia.kernel_log = folder_.Path("kmsg");
  }

  void Play(std::string_view gpus, std::string_view settings = R"("hang": false)") {
    const std::string state =
        fmt::format(R"({{"gpus": [{}], "init_log": "{}", {}}})", gpus, folder_.Path("helpers"), settings);
    Must(WriteFileAtomically(folder_.Path("state.json"), state, 0600));
  }

  Collected Collect(double seconds = 0) {
    if (!gpus_) gpus_ = Must(MakeGpuCollector(options_, jobs_, patience_));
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
    EXPECT_EQ(got.samples, kHanging);
  }

  void Log(std::string_view records) {
    folder_.Write("kmsg", Must(ReadFile(folder_.Path("kmsg"))) + std::string(records));
  }
  void LogXid(int sequence, int xid) {
    Log(fmt::format("4,{},5000000,-;NVRM: Xid (PCI:0000:1a:00): {}, pid=1, text\n", sequence, xid));
  }
  void PlayXids(std::string_view xids, std::string_view settings = R"("hang": false)") {
    Play(fmt::format(R"({{"uuid": "GPU-a", "xids": [{}]}})", xids), settings);
  }
  std::optional<double> Xids(int xid, double seconds = 0) {
    return Collect(seconds)[fmt::format(
        "fleetlens_gpu_xid_errors_total{{gpu=0,UUID=GPU-a,pci_bus_id=00000000:1A:00.0,xid={}}}", xid)];
  }

  void PutInJob(int pid, int job) {
    folder_.Write(fmt::format("proc/{}/cgroup", pid),
                  fmt::format("0::/system.slice/slurmstepd.scope/job_{}/step_0/user/task_0\n", job));
  }

  void UseCounters(std::string_view text) {
    folder_.Write("counters.csv", text);
    options_.nvidia.counters_file = folder_.Path("counters.csv");
  }

  inline static const Samples kHanging = {{"fleetlens_nvml_hung", 1}, {"fleetlens_nvml_up", 0}};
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
  Samples expected = {{"fleetlens_gpu_info{gpu=0,UUID=GPU-a,minor=2,modelName=H100}", 1},
                      {"fleetlens_gpu_lost{gpu=0,UUID=GPU-a,pci_bus_id=00000000:1A:00.0,modelName=H100}", 0},
                      {"fleetlens_nvml_up", 1},
                      {"fleetlens_nvml_hung", 0}};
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
    return got.StartingWith("fleetlens_gpu_info") ==
           Samples{{"fleetlens_gpu_info{gpu=0,UUID=a,minor=2,slurm_index=1}", 1},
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
  EXPECT_EQ(got.StartingWith("fleetlens_gpu"),
            (Samples{{"fleetlens_gpu_info{gpu=1,UUID=b}", 1},
                     {"fleetlens_gpu_lost{gpu=0}", 1},
                     {"fleetlens_gpu_lost{gpu=1,UUID=b,pci_bus_id=00000000:1B:00.0}", 0}}));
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
  for (int second = 1; second < 60; ++second) EXPECT_EQ(Collect(second).samples, kHanging);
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

TEST_F(GpuTest, GivesHealthCountersByNvmlsIds) {
  Play(R"({"uuid": "a", "throttle_reasons": 68, "pcie_replays": 150, "vgpu_licensed": true, "fields": {"3": 3,
           "4": 4, "5": 5, "6": 18446744073709551615, "30": 30, "45": 45, "74": 9000000000000, "143": 143, "145": 1}})");
  EXPECT_EQ(Dcgm(Collect()), (Samples{{"DEV_CLOCKS_EVENT_REASONS", 68},
                                      {"DEV_PCIE_REPLAY_COUNTER", 150},
                                      {"DEV_VGPU_LICENSE_STATUS", 1},
                                      {"DEV_ECC_SBE_VOL_TOTAL", 3},
                                      {"DEV_ECC_DBE_VOL_TOTAL", 4},
                                      {"DEV_ECC_SBE_AGG_TOTAL", 5},
                                      {"DEV_RETIRED_DBE", 30},
                                      {"DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL", 45},
                                      {"DEV_POWER_VIOLATION", 9e12},
                                      {"DEV_UNCORRECTABLE_REMAPPED_ROWS", 143},
                                      {"DEV_ROW_REMAP_FAILURE", 1}}));
}

TEST_F(GpuTest, RatesWaitForABaselineAndOutlastQuickCollections) {
  Play(R"({"uuid": "a", "gpm": {"1": 50, "2": null, "5": 250, "20": 1.5}, "nvlink_kib_per_micro": [1, 2]})");
  EXPECT_THAT(Dcgm(Collect()), IsEmpty());
  const Samples rates = {{"PROF_GR_ENGINE_ACTIVE", 0.5},
                         {"PROF_PCIE_TX_BYTES", 1572864},
                         {"DEV_NVLINK_BANDWIDTH_L0", 2000},
                         {"DEV_NVLINK_BANDWIDTH_TOTAL", 6000}};
  ASSERT_TRUE(Eventually(0, [&](const Collected& got) { return Dcgm(got) == rates; }));
  for (int turn = 0; turn < 5; ++turn) EXPECT_EQ(Dcgm(Collect()), rates);
}

TEST_F(GpuTest, MigInstancesAreRowsOfTheirOwn) {
  folder_.Write("etc/gres.conf", "AutoDetect=nvml\n");
  PutInJob(1, 7);
  PutInJob(2, 7);
  Play(
      R"({"uuid": "a", "minor": 0, "mig": true, "utilization": 5, "power_watts": 90, "gpm": {"1": 99}, "mig_devices": [
      {"instance_id": 9, "slices": 1, "memory_total_bytes": 5100273664, "memory_used_bytes": 1048576, "gpm": {"1": 25}},
      {"instance_id": 2, "slices": 3, "memory_total_bytes": 20937965568, "gpm": {"1": 75},
       "processes": [{"pid": 1, "memory_bytes": 10}]},
      {"instance_id": 2, "slices": 3, "processes": [{"pid": 2, "memory_bytes": 20}]}]})");
  EXPECT_TRUE(Eventually(0, [](const Collected& got) {
    return Dcgm(got) == Samples{{"DEV_POWER_USAGE GPU_I_PROFILE=3g.20gb GPU_I_ID=2", 90},
                                {"DEV_POWER_USAGE GPU_I_PROFILE=1g.5gb GPU_I_ID=9", 90},
                                {"DEV_FB_USED GPU_I_PROFILE=1g.5gb GPU_I_ID=9", 1},
                                {"DEV_FB_FREE GPU_I_PROFILE=1g.5gb GPU_I_ID=9", 4863},
                                {"PROF_GR_ENGINE_ACTIVE GPU_I_PROFILE=3g.20gb GPU_I_ID=2", 0.75},
                                {"PROF_GR_ENGINE_ACTIVE GPU_I_PROFILE=1g.5gb GPU_I_ID=9", 0.25}};
  }));
  EXPECT_EQ(Collect().StartingWith("fleetlens_gpu_info"),
            (Samples{{"fleetlens_gpu_info{gpu=0,UUID=a,minor=0,GPU_I_PROFILE=3g.20gb,GPU_I_ID=2}", 1},
                     {"fleetlens_gpu_info{gpu=0,UUID=a,minor=0,GPU_I_PROFILE=1g.5gb,GPU_I_ID=9}", 1}}));
  EXPECT_EQ(Collect().StartingWith("fleetlens_gpu_job"),
            (Samples{{"fleetlens_gpu_job_processes{gpu=0,UUID=a,GPU_I_ID=2,job_id=7}", 2},
                     {"fleetlens_gpu_job_memory_bytes{gpu=0,UUID=a,GPU_I_ID=2,job_id=7}", 30}}));
}

TEST_F(GpuTest, SumsASharedGpusUseByJob) {
  options_.nvidia.hpc_job_labels = true;
  PutInJob(1, 7);
  PutInJob(2, 7);
  PutInJob(3, 8);
  Play(R"({"uuid": "a", "utilization": 90, "processes": [{"pid": 1, "memory_bytes": 10, "utilization": 25},
           {"pid": 2, "memory_bytes": 20, "utilization": 50}, {"pid": 3}, {"pid": 4, "memory_bytes": 5, "utilization": 10}]},
          {"uuid": "b", "utilization": 1, "pids": [4]})");
  const Collected got = Collect();
  EXPECT_EQ(got.StartingWith("fleetlens_gpu_job"),
            (Samples{{"fleetlens_gpu_job_processes{gpu=0,UUID=a,job_id=7}", 2},
                     {"fleetlens_gpu_job_memory_bytes{gpu=0,UUID=a,job_id=7}", 30},
                     {"fleetlens_gpu_job_utilization_ratio{gpu=0,UUID=a,job_id=7}", 0.75},
                     {"fleetlens_gpu_job_processes{gpu=0,UUID=a,job_id=8}", 1},
                     {"fleetlens_gpu_job_utilization_ratio{gpu=0,UUID=a,job_id=8}", 0}}));
  EXPECT_EQ(got.StartingWith("fleetlens_gpu_other"),
            (Samples{{"fleetlens_gpu_other_processes{gpu=0,UUID=a}", 1},
                     {"fleetlens_gpu_other_memory_bytes{gpu=0,UUID=a}", 5},
                     {"fleetlens_gpu_other_utilization_ratio{gpu=0,UUID=a}", 0.1},
                     {"fleetlens_gpu_other_processes{gpu=1,UUID=b}", 1}}));
  EXPECT_EQ(Dcgm(got),
            (Samples{{"DEV_GPU_UTIL hpc_job=7", 90}, {"DEV_GPU_UTIL hpc_job=8", 90}, {"DEV_GPU_UTIL", 1}}));
}

TEST_F(GpuTest, AnXidFromBothSourcesCountsOnceAndARepeatShows) {
  PlayXids("");
  LogXid(1, 31);
  EXPECT_EQ(Xids(31), 1);
  PlayXids("31");  // A new one, whose line comes later.
  EXPECT_EQ(Xids(31), 2);
  LogXid(2, 31);
  EXPECT_EQ(Xids(31, 300), 2);
  LogXid(3, 31);  // And one whose event comes later.
  EXPECT_EQ(Xids(31, 300), 3);
  PlayXids("31, 31");
  EXPECT_EQ(Xids(31, 600), 3);

  LogXid(4, 31);  // Each source misses one.
  EXPECT_EQ(Xids(31, 600), 4);
  EXPECT_EQ(Xids(31, 700), 4);
  PlayXids("31, 31, 31");
  EXPECT_EQ(Xids(31, 700), 5);
  EXPECT_EQ(Dcgm(Collect(700)),
            (Samples{{"DEV_XID_ERRORS err_code=31 err_msg=A program used a bad GPU address", 31}}));
}

TEST_F(GpuTest, XidsOutlastTheAgentAndTheRingButNotTheBoot) {
  PlayXids("");
  LogXid(1, 48);
  LogXid(2, 48);
  EXPECT_EQ(Xids(48), 2);
  PlayXids("48");
  EXPECT_EQ(Xids(48), 3);

  gpus_.reset();
  folder_.Write("kmsg", "");
  for (const int sequence : {2, 3, 4}) LogXid(sequence, 48);  // Counted, seen as an event, and new.
  EXPECT_EQ(Xids(48), 4);

  gpus_.reset();
  folder_.Write("proc/sys/kernel/random/boot_id", "second\n");
  EXPECT_EQ(Xids(48), 3);

  gpus_.reset();
  const std::string state = Must(ReadFile(folder_.Path("data/gpu-history-n1")));
  folder_.Write("data/gpu-history-n1", state.substr(0, state.size() - 3));
  EXPECT_EQ(Xids(48), 3);
}

TEST_F(GpuTest, XidsCountWhereNothingCanBeKept) {
  options_.data_folder = folder_.Path("kmsg/below-a-file");
  PlayXids("");
  LogXid(1, 48);
  EXPECT_EQ(Xids(48), 1);
  EXPECT_EQ(ErrorOf(Collect().status), "no error");
}

TEST_F(GpuTest, ReadsOnlyTheDriversWholeRecords) {
  PlayXids("");
  folder_.Write("proc/uptime", "100.00 7.00\n");
  Log("garbage\n6,1,0,-;audit: comm=NVRM: Xid (PCI:0000:1a:00): 94, x\n SUBSYSTEM=pci\n"
      "4,2,0,-;NVRM: Xid (PCI:zz): 94\n4,3,0,-;NVRM: Xid (PCI:0000:1a:00): none\n"
      "4,4,40000000,-,caller=T1;NVRM: Xid (PCI:0000:1a:00 GPU-I:05): 9");
  EXPECT_THAT(Collect().StartingWith("fleetlens_gpu_xid"), IsEmpty());
  Log("4, contained\n");
  EXPECT_EQ(Xids(94), 1);
  EXPECT_THAT(Collect(9).StartingWith("fleetlens_gpu_xid_last"),
              ElementsAre(testing::Pair(testing::_, Seconds(At(-60).time_since_epoch()))));
}

TEST_F(GpuTest, XidsShowDuringAHangAndItsEventsAreKept) {
  Hang();
  LogXid(1, 119);
  EXPECT_EQ(Xids(119), 1);
  EXPECT_THAT(Dcgm(Collect()), ElementsAre(Key(StartsWith("DEV_XID_ERRORS err_code=119"))));
  PlayXids("119, 120");
  ASSERT_TRUE(Recovers(0));
  EXPECT_EQ(Xids(119), 1);
  EXPECT_EQ(Xids(120), 1);
}

TEST_F(GpuTest, ALostGpuIsRememberedHoweverItGoes) {
  const std::string lost = "fleetlens_gpu_lost{gpu=1,UUID=b,pci_bus_id=00000000:1B:00.0}";
  for (const std::string gone : {R"(, {"lost": true})", R"(, {"uuid": "b", "lost": "quietly"})", ""}) {
    Play(R"({"uuid": "a"}, {"uuid": "b"})");
    EXPECT_EQ(Collect()[lost], 0);
    gpus_.reset();
    Play(R"({"uuid": "a"})" + gone);
    EXPECT_EQ(Collect()[lost], 1) << gone;
    EXPECT_THAT(Collect().StartingWith("fleetlens_gpu_lost"), SizeIs(2)) << gone;
  }
}

TEST_F(GpuTest, TheOnlyGpuStaysLostWhileNvmlIsDown) {
  Play(R"({"lost": true})");
  Log("4,1,0,-;NVRM: The NVIDIA GPU 0000:1a:00.0\\x0aNVRM: has\\x0aNVRM: fallen off the bus and so on\n");
  const Samples lost = {{"fleetlens_gpu_lost{gpu=0,pci_bus_id=00000000:1A:00.0}", 1}};
  EXPECT_EQ(Collect(0).StartingWith("fleetlens_gpu"), lost);
  EXPECT_EQ(Collect(1).StartingWith("fleetlens_gpu"), lost);
  EXPECT_EQ(Collect(1)["fleetlens_nvml_up"], 0);
}

TEST_F(GpuTest, AGpuThatIsSomeoneElsesIsNotLost) {
  Play(R"({"denied": true}, {"uuid": "b"})");
  EXPECT_EQ(Collect().StartingWith("fleetlens_gpu_lost"),
            (Samples{{"fleetlens_gpu_lost{gpu=1,UUID=b,pci_bus_id=00000000:1B:00.0}", 0}}));
}

TEST_F(GpuTest, ACountersFileChoosesNamesAndLabelsButKeepsTheSignals) {
  UseCounters(
      "dcgm_enc_utilization, gauge, a\nDCGM_FI_DEV_GPU_UTIL_RATIO, gauge, b\n"
      "DCGM_FI_DEV_SERIAL, label, c\nDCGM_FI_DEV_MINOR_NUMBER, label, d\n");
  Play(
      R"({"uuid": "a", "minor": 3, "serial": "S1", "utilization": 7, "encoder_utilization": 2, "decoder_utilization": 4})");
  const std::string labels =
      "{gpu=0,UUID=a,pci_bus_id=00000000:1A:00.0,device=nvidia0,Hostname=n1,DCGM_FI_DEV_MINOR_NUMBER=3,DCGM_"
      "FI_DEV_SERIAL=S1}";
  EXPECT_EQ(Collect().StartingWith("dcgm"), (Samples{{"dcgm_enc_utilization" + labels, 2}}));
  EXPECT_EQ(Collect().StartingWith("DCGM"),
            (Samples{{"DCGM_FI_DEV_GPU_UTIL_RATIO" + labels, 7}, {"DCGM_FI_DEV_GPU_UTIL" + labels, 7}}));
}

TEST_F(GpuTest, BaseUnitsAreConverted) {
  UseCounters("DCGM_FI_DEV_GPU_UTIL_RATIO, gauge, a\nDCGM_FI_DEV_SM_CLOCK_HERTZ, gauge, b\n");
  Play(R"({"uuid": "a", "utilization": 7, "sm_clock_mhz": 210})");
  EXPECT_EQ(Dcgm(Collect()), (Samples{{"DEV_GPU_UTIL_RATIO", 0.07},
                                      {"DEV_GPU_UTIL", 7},
                                      {"DEV_SM_CLOCK_HERTZ", 2.1e8},
                                      {"DEV_SM_CLOCK", 210}}));
}

TEST_F(GpuTest, AMissingCountersFileIsBadInput) {
  options_.nvidia.counters_file = folder_.Path("absent.csv");
  EXPECT_EQ(MakeGpuCollector(options_, jobs_).error().code, ErrorCode::kInvalid);
}

TEST(GpuCounters, TakeRowsAsPeopleAndSpreadsheetsWriteThem) {
  for (const std::string_view text :
       {"DCGM_FI_DEV_GPU_TEMP ,  counter,\t\"Heat, \"\"C\"\"\"  \nDCGM_FI_DEV_GPU_TEMP, gauge, again",
        "\"# A comment, quoted\",,\n,,\n\"DCGM_FI_DEV_GPU_TEMP\",\"Counter\",\"Heat, \"\"C\"\"\",,\n",
        "sep=;\nDCGM_FI_DEV_GPU_TEMP;counter;Heat, \"C\"\n",
        "DCGM_FI_DEV_GPU_TEMP\tcounter\tHeat, \"C\"\n"}) {
    const GpuCounters counters = Must(ParseCounters(text, "f"));
    EXPECT_EQ(counters.metrics.front().type, MetricType::kCounter) << text;
    EXPECT_EQ(counters.metrics.front().help, "Heat, \"C\"") << text;
    EXPECT_EQ(std::ranges::count(counters.metrics, "DCGM_FI_DEV_GPU_TEMP", &GpuCounter::name), 1) << text;
  }
}

TEST(GpuCounters, KeepControlCharactersOutOfTheHelp) {
  EXPECT_EQ(Must(ParseCounters("DCGM_FI_DEV_GPU_TEMP,gauge,\x1b[32mHeat", "f")).metrics.front().help,
            R"(\x1b[32mHeat)");
}

TEST(GpuCounters, SkipWhatWeCannotGive) {
  const auto counters =
      Must(ParseCounters("DCGM_EXP_P2P_STATUS,gauge,\nDCGM_FI_DEV_NVSWITCH_FATAL_ERRORS,gauge,\n"
                         "DCGM_FI_DEV_SERIAL,gauge,\nDCGM_EXP_P2P_STATUS,gauge,\n",
                         "f"));
  EXPECT_THAT(counters.skipped,
              ElementsAre("DCGM_EXP_P2P_STATUS", "DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS", "DCGM_FI_DEV_SERIAL"));
}

TEST(GpuCounters, ErrorsNameTheLine) {
  for (const auto& [row, message] : std::map<std::string, std::string>{
           {"DCGM_FI_DEV_GPU_TMP, gauge, a", "did you mean 'DCGM_FI_DEV_GPU_TEMP'"},
           {"DCGM_EXP_a b, gauge, a", "is no DCGM field"},
           {"DCGM_FI_DEV_GPU_TEMP, guage, a", "did you mean 'gauge'"},
           {"DCGM_FI_DEV_GPU_TEMP, gauge", "this has 2"},
           {"DCGM_FI_DEV_GPU_TEMP, gauge, a, b", "in double quotes"},
           {"DCGM_FI_DEV_GPU_TEMP, gauge, \"a", "not closed"}}) {
    EXPECT_THAT(ErrorOf(ParseCounters("# Heat\n\n" + row, "f.csv")),
                testing::AllOf(StartsWith("f.csv, line 3: "), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace fleetlens
