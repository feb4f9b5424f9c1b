// What the tests of the GPU collector share.
#pragma once

#include <dlfcn.h>

#include <csignal>
#include <thread>

#include "collect/nvidia/gpu_collector.h"
#include "collect/testing.h"

namespace fleetlens {

// DCGM's series, without their prefix and the labels that every one has.
inline Samples Dcgm(const Collected& got) {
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
    if (!gpus_) gpus_ = Must(MakeGpuCollector(options_, jobs_, grants_, patience_));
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
    EXPECT_THAT(ErrorOf(got.status), testing::HasSubstr("did not answer"));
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
  kube::DeviceGrants grants_;
  std::unique_ptr<Collector> gpus_;
};

}  // namespace fleetlens
