#include "collect/neuron/core_holders.h"

#include "collect/testing.h"

namespace fleetlens::neuron {
namespace {

TEST(CoreHoldersTest, GivesADevicesCoresOrSingleOnesAndCountsTheRest) {
  const kube::DeviceGrants grants = {
      {{.pod = "a"}, "aws.amazon.com/neuron", "2"},     {{.pod = "b"}, "aws.amazon.com/neurondevice", "1"},
      {{.pod = "c"}, "aws.amazon.com/neuroncore", "1"}, {{.pod = "d"}, "aws.amazon.com/neuroncore", "6"},
      {{.pod = "d"}, "aws.amazon.com/neuron", "3"},     {{.pod = "d"}, "aws.amazon.com/neuron", "-1"},
      {{.pod = "d"}, "neuron.aws.com", "0", true},      {{.pod = "d"}, "vpc.amazonaws.com/efa", "0"}};
  const Holdings<int> holdings = HoldersOfCores(grants, Hardware{.devices = 3, .cores_per_device = 2});
  std::string owners;
  for (int core = 0; core < 7; ++core)
    owners += holdings.Of(core).empty() ? "-" : holdings.Of(core).begin()->pod;
  EXPECT_EQ(owners, "-cbbaa-");
  EXPECT_EQ(holdings.unmatched,
            (std::map<std::string, int>{
                {"aws.amazon.com/neuron", 2}, {"aws.amazon.com/neuroncore", 1}, {"neuron.aws.com", 1}}));
  EXPECT_THAT(HoldersOfCores(grants, std::nullopt).holders, testing::IsEmpty());
}

}  // namespace
}  // namespace fleetlens::neuron
