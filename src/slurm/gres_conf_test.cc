#include "slurm/gres_conf.h"

#include <array>

#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using Rule = GpuOrder::Rule;
using testing::ElementsAre;
using testing::HasSubstr;

Result<GpuOrder> Read(std::string_view gres_conf, std::string_view node = "n2") {
  const TempFolder etc({{"slurm.conf",
                         "ClusterName=lab\nNodeName=DEFAULT Gres=gpu:T4:2,gpu:a100:2\n"
                         "NodeName=n1 Gres=gpu:4\nNodeName=n[2-3]\n"},
                        {"gres.conf", gres_conf},
                        {"queues/lab_gres.conf", "NodeName=n[1-4] Name=gpu File=/dev/nvidia[0-1]\n"}});
  return ReadGpuOrder(etc.Path("slurm.conf"), node);
}

TEST(ReadGpuOrder, FollowsTheFilesAsWritten) {
  EXPECT_EQ(Must(Read("NodeName=n1 Name=gpu File=/dev/nvidia7\n"
                      "NodeName=n[2-3] Name=gpu File=/dev/nvidia2\n"
                      "nodename=n2 name=GPU \\\n  file=/dev/nvidia[0,3],/dev/nvidia1  # the rest\n"
                      "Name=shard Count=8 File=/dev/nvidia2\n")),
            (GpuOrder{Rule::kAsListed, {2, 0, 3, 1}}));
}

TEST(ReadGpuOrder, GroupsTypesAsSlurmConfListsThem) {
  constexpr std::string_view kConf =
      "Name=gpu Type=a100 File=/dev/nvidia0\n"
      "Name=gpu Type=t4 File=/dev/nvidia3\n"
      "Name=gpu Type=a100 File=/dev/nvidia2\n"
      "Name=gpu Type=t4 File=/dev/nvidia1\n";
  EXPECT_THAT(Must(Read(kConf, "n2")).minors, ElementsAre(3, 1, 0, 2));
  EXPECT_THAT(Must(Read(kConf, "n1")).minors, ElementsAre(0, 3, 2, 1));
  EXPECT_THAT(ErrorOf(Read(kConf, "dynamic1")), HasSubstr("has no node dynamic1"));
}

TEST(ReadGpuOrder, FollowsIncludes) {
  EXPECT_EQ(Must(Read("include queues/%c_gres.conf\n")), (GpuOrder{Rule::kAsListed, {0, 1}}));
}

TEST(ReadGpuOrder, ANodesDetectionOverridesTheGlobalOne) {
  constexpr std::string_view kConf =
      "NodeName=n1 AutoDetect=off Name=gpu File=/dev/nvidia[0-1]\n"
      "NodeName=n2 AutoDetect=nvidia\n"
      "AutoDetect=NVML\n";
  EXPECT_EQ(Must(Read(kConf, "n1")), (GpuOrder{Rule::kAsListed, {0, 1}}));
  EXPECT_EQ(Must(Read(kConf, "n2")), (GpuOrder{Rule::kByMinor, {}}));
  EXPECT_EQ(Must(Read(kConf, "n3")), (GpuOrder{Rule::kByPci, {}}));
}

TEST(ReadGpuOrder, IsNotFoundWhereNothingIsSaid) {
  const TempFolder etc;
  EXPECT_EQ(ReadGpuOrder(etc.Path("slurm.conf"), "n1").error().code, ErrorCode::kNotFound);
  EXPECT_EQ(Read("NodeName=n1 Name=gpu File=/dev/nvidia0\n").error().code, ErrorCode::kNotFound);
  EXPECT_EQ(Read("Name=gpu Count=4 Flags=CountOnly\n").error().code, ErrorCode::kNotFound);
}

TEST(ReadGpuOrder, DoesNotGuess) {
  EXPECT_EQ(Read("Include gone.conf\n").error().code, ErrorCode::kFailed);
  EXPECT_THAT(ErrorOf(Read("Name=gpu MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap21\n")),
              HasSubstr("MIG"));
  EXPECT_THAT(ErrorOf(Read("\nName=gpu File=/dev/null\n")), HasSubstr("gres.conf:2: cannot tell which GPU"));
}

TEST(SlurmIndices, AppliesEachRule) {
  constexpr std::array kMinors = {3, 1, 0, 2};
  constexpr auto kNone = std::nullopt;
  EXPECT_THAT(SlurmIndices({Rule::kAsListed, {2, 0, 3}}, kMinors), ElementsAre(2, kNone, 1, 0));
  EXPECT_THAT(SlurmIndices({Rule::kByPci, {}}, kMinors), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(SlurmIndices({Rule::kByPci, {0, 1}}, kMinors), ElementsAre(kNone, 0, 1, kNone));
  EXPECT_THAT(SlurmIndices({Rule::kByMinor, {}}, kMinors), ElementsAre(3, 1, 0, 2));
}

TEST(SlurmIndices, AListedGpuThatIsGoneKeepsItsPlace) {
  EXPECT_THAT(SlurmIndices({Rule::kAsListed, {0, 1, 2}}, std::array{0, 2}), ElementsAre(0, 2));
}

}  // namespace
}  // namespace fleetlens::slurm
