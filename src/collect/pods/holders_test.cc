#include "collect/pods/holders.h"

#include "collect/testing.h"

namespace fleetlens {
namespace {

TEST(HoldersTest, JoinsThePartsOfSharedDevicesAndLeavesAllElse) {
  MetricSet metrics;
  const auto add = [&](std::string_view gpu, double value, const Holders& holders) {
    std::vector<Label> labels = {{"gpu", gpu}};
    AddForHolders(Gauge("use", ""), labels, value, Figure::kAmount, holders, metrics);
    AddShares(Gauge(kGpuPodShareName, ""), labels, holders, metrics);
  };
  MetricSet whole;
  add("0", 10, {{.pod = "a"}});
  EXPECT_FALSE(JoinSharedParts(metrics, whole));

  add("1", 90, {{"ml", "b", "main"}, {"ml", "c", "main"}, {"ml", "d", "main"}});
  add("2", 50, {{"ml", "b", "main"}, {"ml", "b", "other"}});
  add("3", 0, {});
  ASSERT_TRUE(JoinSharedParts(metrics, whole));
  const Collected got{.samples = SamplesOf(whole)};
  EXPECT_EQ(got.StartingWith("use"),
            (Samples{{"use{gpu=0,pod=a}", 10}, {"use{gpu=1}", 90}, {"use{gpu=2}", 50}, {"use{gpu=3}", 0}}));
  EXPECT_EQ(got.StartingWith(kGpuPodShareName).size(), 6);
}

}  // namespace
}  // namespace fleetlens
