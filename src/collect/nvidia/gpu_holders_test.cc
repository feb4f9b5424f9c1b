#include "collect/nvidia/gpu_holders.h"

#include <filesystem>

#include "collect/nvidia/driver_root.h"
#include "collect/nvidia/testing.h"

namespace fleetlens {
namespace {

kube::DeviceGrant GpuGrant(std::string pod, std::string id, std::string resource = "nvidia.com/gpu") {
  return {{"ml", std::move(pod), "main"}, std::move(resource), std::move(id)};
}

// A whole GPU, one in MIG mode and one that is lost. Their minor numbers are not their indices.
GpuReport ThreeGpus() {
  return {.gpus = {{.index = 0, .uuid = "GPU-a", .minor = 1, .parts = {{}}},
                   {.index = 1,
                    .uuid = "GPU-m",
                    .minor = 0,
                    .parts = {{.instance = 3, .mig_uuids = {"MIG-x", "MIG-y"}},
                              {.instance = 5, .mig_uuids = {"MIG-z"}}}}},
          .lost = {{.index = 2, .uuid = "GPU-l"}}};
}

TEST(GpuHoldersTest, ResolvesEveryFormOfId) {
  const std::map<std::string, std::vector<GpuPlace>> cases = {{"GPU-a", {{0, {}}}},
                                                              {"GPU-a::7", {{0, {}}}},
                                                              {"nvidia1", {{0, {}}}},
                                                              {"nvidia1/vgpu2", {{0, {}}}},
                                                              {"MIG-y", {{1, 3}}},
                                                              {"MIG-z::0", {{1, 5}}},
                                                              {"MIG-GPU-m/5/0", {{1, 5}}},
                                                              {"MIG-GPU-m/3/1::2", {{1, 3}}},
                                                              {"nvidia0/gi3", {{1, 3}}},
                                                              {"nvidia0/gi5/vgpu1", {{1, 5}}},
                                                              {"GPU-m", {{1, 3}, {1, 5}}},
                                                              {"GPU-l", {{2, {}}}},
                                                              {"", {}},
                                                              {"0", {}},
                                                              {"GPU-b", {}},
                                                              {"MIG-", {}},
                                                              {"MIG-GPU-m", {}},
                                                              {"MIG-GPU-a/3/0", {}},
                                                              {"nvidia", {}},
                                                              {"nvidia7", {}},
                                                              {"nvidia0/gi", {}},
                                                              {"nvidia0/gi4", {}}};
  for (const auto& [id, expected] : cases) {
    const Holdings<GpuPlace> holdings = HoldersOfGpus({GpuGrant("p", id)}, ThreeGpus());
    std::vector<GpuPlace> places;
    places.reserve(holdings.holders.size());
    for (const auto& [place, holders] : holdings.holders) places.push_back(place);
    EXPECT_EQ(places, expected) << id;
    EXPECT_EQ(holdings.unmatched.size(), expected.empty() ? 1 : 0) << id;
  }
}

TEST(GpuHoldersTest, TakesRenamedResourcesAndCountsOnlyGpusAsUnmatched) {
  kube::DeviceGrant claim = GpuGrant("c", "gpu-0", "gpu.nvidia.com");
  claim.claimed = true;
  const auto holdings = HoldersOfGpus(
      {GpuGrant("a", "GPU-a::0", "example.com/slice"), GpuGrant("a", "GPU-a::1", "example.com/slice"),
       GpuGrant("b", "0000:3b:00.0", "nvidia.com/hostdev"), claim},
      ThreeGpus());
  EXPECT_EQ(holdings.Of({0, {}}), (Holders{{"ml", "a", "main"}}));
  EXPECT_THAT(holdings.unmatched, testing::ElementsAre(testing::Pair("gpu.nvidia.com", 1)));
}

TEST_F(GpuTest, DividesAmountsAmongPodsAndGivesStatesOnce) {
  Play(R"({"uuid": "GPU-a", "utilization": 80, "temperature_celsius": 50})");
  grants_ = {GpuGrant("a", "GPU-a::0")};
  EXPECT_EQ(Dcgm(Collect()), (Samples{
                                 {"DEV_GPU_UTIL container=main namespace=ml pod=a", 80},
                                 {"DEV_GPU_TEMP container=main namespace=ml pod=a", 50},
                             }));
  grants_.push_back(GpuGrant("b", "GPU-a::1"));
  const Collected got = Collect();
  EXPECT_EQ(Dcgm(got), (Samples{{"DEV_GPU_UTIL container=main namespace=ml pod=a shared_by=2", 40},
                                {"DEV_GPU_UTIL container=main namespace=ml pod=b shared_by=2", 40},
                                {"DEV_GPU_TEMP", 50}}));
  EXPECT_EQ(got["fleetlens_gpu_pod_share{gpu=0,UUID=GPU-a,container=main,namespace=ml,pod=b}"], 0.5);
}

TEST_F(GpuTest, LeavesALostGpuWithItsPod) {
  Play(R"({"uuid": "GPU-a", "lost": "quietly"})");
  grants_ = {GpuGrant("a", "GPU-a")};
  EXPECT_EQ(Collect()["fleetlens_gpu_pod_share{gpu=0,UUID=GPU-a,container=main,namespace=ml,pod=a}"], 1);
}

TEST(DriverRootTest, FollowsLinksWithinTheRootAndPrefersTheOperatorsDriver) {
  const TempFolder root({{"usr/lib/libnvidia-ml.so.1", "32 bits"},
                         {"usr/lib64/current/libnvidia-ml.so.580", ""},
                         {"etc/x", ""}});
  std::filesystem::create_symlink("/etc/nvml", root.Path("usr/lib64/libnvidia-ml.so.1"));
  std::filesystem::create_symlink("/usr/lib64/current/nvml", root.Path("etc/nvml"));
  std::filesystem::create_symlink("libnvidia-ml.so.580", root.Path("usr/lib64/current/nvml"));
  EXPECT_EQ(FindNvmlBelow(root.path()), root.Path("usr/lib64/current/libnvidia-ml.so.580"));

  root.Write("run/nvidia/driver/usr/lib64/libnvidia-ml.so.1", "");
  EXPECT_EQ(FindNvmlBelow(root.path()), root.Path("run/nvidia/driver/usr/lib64/libnvidia-ml.so.1"));
  EXPECT_EQ(FindNvmlBelow(root.Path("etc")), std::nullopt);
}

}  // namespace
}  // namespace fleetlens
