#include "kube/pod_resources.h"

#include "support/testing.h"

namespace fleetlens::kube {
namespace {

// For contents under 128 bytes.
std::string ProtoBytes(int field, std::string_view content) {
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(content.size())} += content;
}

std::string GrpcFramed(std::string_view message) {
  return std::string{0, 0, 0, static_cast<char>(message.size() >> 8), static_cast<char>(message.size())} +=
         message;
}

std::string TrainingPod() {
  const std::string cpu_id = "\x18\x07";  // A number, in a field that is of no interest.
  const std::string devices =
      ProtoBytes(2, "GPU-a") + ProtoBytes(1, "nvidia.com/gpu") + ProtoBytes(2, "GPU-b");
  const std::string claim = ProtoBytes(4, ProtoBytes(2, "gpu.nvidia.com") + ProtoBytes(4, "gpu-0"));
  const std::string main = ProtoBytes(2, devices) + cpu_id + ProtoBytes(5, claim) + ProtoBytes(1, "main");
  return ProtoBytes(1, ProtoBytes(3, main) + ProtoBytes(3, ProtoBytes(1, "sidecar")) +
                           ProtoBytes(1, "train") + ProtoBytes(2, "ml"));
}

TEST(PodResourcesTest, GivesEachDeviceOfEachContainerWhateverTheOrderOfFields) {
  const ContainerName main{"ml", "train", "main"};
  const DeviceGrants once = {{main, "nvidia.com/gpu", "GPU-a"},
                             {main, "nvidia.com/gpu", "GPU-b"},
                             {main, "gpu.nvidia.com", "gpu-0", true}};
  EXPECT_EQ(Must(DecodePodResources(GrpcFramed(TrainingPod()))), once);
  EXPECT_EQ(Must(DecodePodResources(GrpcFramed(TrainingPod() + TrainingPod() + TrainingPod()))).size(), 9);
  EXPECT_THAT(Must(DecodePodResources(GrpcFramed(""))), testing::IsEmpty());
}

TEST(PodResourcesTest, TakesNoPartOfAnAnswerForAllOfIt) {
  const std::string pod = TrainingPod();
  const std::string body = GrpcFramed(pod);
  for (size_t size = 0; size < body.size(); ++size)
    EXPECT_FALSE(DecodePodResources(body.substr(0, size))) << size;
  for (size_t size = 1; size < pod.size(); ++size)
    EXPECT_FALSE(DecodePodResources(GrpcFramed(pod.substr(0, size)))) << size;
  EXPECT_THAT(ErrorOf(DecodePodResources("\x01" + body.substr(1))), testing::HasSubstr("compressed"));
}

TEST(PodResourcesTest, NamesTheSocketThatDoesNotAnswer) {
  const TempFolder folder;
  const auto grants = ListPodResources(folder.Path("kubelet.sock"), 10s);
  EXPECT_THAT(ErrorOf(grants), testing::HasSubstr("cannot reach " + folder.Path("kubelet.sock")));
}

}  // namespace
}  // namespace fleetlens::kube
