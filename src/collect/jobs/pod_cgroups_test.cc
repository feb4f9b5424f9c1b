#include <filesystem>

#include "collect/jobs/job_collector.h"
#include "collect/jobs/pod_names.h"
#include "collect/testing.h"

namespace fleetlens {
namespace {

const std::string kPodUid = "0a1b2c3d-1111-4222-8333-444455556666";
const std::string kDashedPod = "pod" + kPodUid;
const std::string kPodSlice = "pod0a1b2c3d_1111_4222_8333_444455556666.slice";

const std::vector<std::string> kPodFolders = {
    "kubepods/" + kDashedPod,
    "kubepods/burstable/" + kDashedPod,
    "kubepods/besteffort/" + kDashedPod,
    "kubepods.slice/kubepods-" + kPodSlice,
    "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-" + kPodSlice,
    "kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-" + kPodSlice,
    "kubelet/kubepods/burstable/" + kDashedPod,
    "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-burstable.slice/kubelet-kubepods-burstable-" +
        kPodSlice,
};

const Samples kPodUsage = {{"fleetlens_job_cpu_seconds_total{job_id=" + kPodUid + "}", 2.5},
                           {"fleetlens_job_memory_bytes{job_id=" + kPodUid + "}", 1000},
                           {"fleetlens_job_memory_peak_bytes{job_id=" + kPodUid + "}", 1000},
                           {"fleetlens_job_oom_kills_total{job_id=" + kPodUid + "}", 1}};

struct PodNode {
  void WriteV1(const std::string& pod) const {
    folder.Write("cgroup/cpu,cpuacct/" + pod + "/cpuacct.usage", "2500000000\n");
    folder.Write("cgroup/memory/" + pod + "/memory.stat", "total_rss 900\ntotal_shmem 100\n");
    folder.Write("cgroup/memory/" + pod + "/memory.oom_control", "oom_kill 0\n");
    folder.Write("cgroup/memory/" + pod + "/container/memory.oom_control", "oom_kill 1\n");
  }

  void WriteV2(const std::string& pod) const {
    folder.Write("cgroup/" + pod + "/cpu.stat", "usage_usec 2500000\n");
    folder.Write("cgroup/" + pod + "/memory.stat", "anon 900\nfile 90000\nshmem 100\n");
    folder.Write("cgroup/" + pod + "/memory.events", "oom_kill 1\n");
  }

  TempFolder folder;
  ReadBuffer buffer;
  JobCollector jobs{RootsIn(folder), "n1", buffer, folder.Path("kubelet.sock")};
};

TEST(PodCgroupsTest, ReadsEveryClassUnderBothDriversAndVersions) {
  for (const std::string& pod : kPodFolders) {
    for (const auto write : {&PodNode::WriteV1, &PodNode::WriteV2}) {
      PodNode node;
      node.folder.Write("kubelet.sock", "");
      (node.*write)(pod);
      const Collected got = CollectFrom(node.jobs);
      EXPECT_TRUE(got.status) << pod;
      EXPECT_EQ(got.samples, kPodUsage) << pod;
    }
  }
}

TEST(PodCgroupsTest, LooksForAKubeletNowAndThenAndSearchesOnlyWhereOneIs) {
  PodNode node;
  node.WriteV2(kPodFolders.back());
  EXPECT_EQ(CollectFrom(node.jobs, At(0)).status.error().code, ErrorCode::kNotFound);
  node.folder.Write("kubelet.sock", "");
  EXPECT_THAT(CollectFrom(node.jobs, At(29)).samples, testing::IsEmpty());
  EXPECT_EQ(CollectFrom(node.jobs, At(30)).samples, kPodUsage);
}

TEST(PodCgroupsTest, KeepsTheLastReadingOfAPodThatNoCollectionSaw) {
  PodNode node;
  node.folder.Write("cgroup/kubepods.slice/cpu.stat", "usage_usec 1\n");
  Must(CollectFrom(node.jobs, At(0)).status);
  node.WriteV2(kPodFolders[4]);
  node.jobs.Watch(At(1));
  std::filesystem::remove_all(node.folder.Path("cgroup/" + kPodFolders[4]));
  EXPECT_THAT(CollectFrom(node.jobs, At(15)).samples, testing::IsEmpty());

  std::map<Time, Samples> ended;
  node.jobs.TakeEnded([&](Time time, const MetricSet& metrics) { ended[time] = SamplesOf(metrics); });
  EXPECT_THAT(ended, testing::ElementsAre(testing::Pair(At(1), kPodUsage)));
}

TEST(PodCgroupsTest, FindsAProcesssPodFromAnyCgroupNamespace) {
  std::vector<std::string> paths = kPodFolders;
  paths.insert(paths.end(), {"../../" + kDashedPod, "../../kubepods-burstable-" + kPodSlice,
                             "system.slice/containerd.service/kubepods-" + kPodSlice + ":cri-containerd:ab12",
                             kPodFolders[0] + "/ab12/kubepods/pod99999999-1111-4222-8333-444455556666"});
  for (const std::string& path : paths) {
    EXPECT_EQ(PodOfProcess("0::/" + path + "/cri-containerd-ab12.scope\n"), kPodUid) << path;
    EXPECT_EQ(PodOfProcess("9:rdma:/\n4:cpu,cpuacct:/" + path + "/ab12\n0::/\n"), kPodUid) << path;
  }
  const std::string hash(32, 'f');
  EXPECT_EQ(PodOfProcess("0::/kubepods/pod" + hash + "/ab12\n"), hash);
  for (const std::string& path : {std::string("system.slice/podman.service"), std::string("kubepods/podabc"),
                                  "user-" + kPodSlice, kDashedPod + "x"})
    EXPECT_EQ(PodOfProcess("0::/" + path + "\n"), std::nullopt) << path;
}

TEST(PodCgroupsTest, GivesAProcessToItsSlurmJobBeforeThePodThatSlurmRunsIn) {
  PodNode node;
  node.folder.Write("proc/1/cgroup",
                    "0::/" + kPodFolders[0] + "/ab12/system.slice/slurmstepd.scope/job_7/step_0\n");
  node.folder.Write("proc/2/cgroup", "0::/" + kPodFolders[0] + "/ab12\n");
  EXPECT_EQ(node.jobs.JobOfProcess(1, At(0)), "7");
  EXPECT_EQ(node.jobs.JobOfProcess(2, At(0)), kPodUid);
}

}  // namespace
}  // namespace fleetlens
