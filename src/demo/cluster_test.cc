#include "demo/cluster.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "store/series/ingest.h"

namespace fleetlens::demo {
namespace {

constexpr Time kEnd = FromUnixSeconds(1'800'000'000);
constexpr Duration kSeldom = 24h;  // Sampling is what takes time.

TEST(Cluster, NeverGivesOutADeviceTwiceOrOnANodeThatIsOff) {
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    Cluster cluster(seed, kEnd);
    std::set<std::string> instances;
    while (cluster.now() < kEnd + 24h) {
      cluster.AdvanceTo(cluster.now() + 17min + 7s, 24h * 3650);
      const Listing listing = cluster.List();
      std::set<std::pair<std::string, int>> granted;
      for (const Job& job : listing.jobs) {
        if (job.phase != JobPhase::kActive) continue;
        for (const NodeShare& share : job.shares) {
          for (const GpuGrant& grant : share.grants)
            ASSERT_TRUE(granted.emplace(share.node, grant.index).second);
        }
      }
      for (const SchedulerNode& node : listing.nodes) {
        ASSERT_LE(node.cpus_allocated, node.instance_id.empty() ? 0 : node.cpus) << node.name;
        instances.insert(node.instance_id);
      }
    }
    EXPECT_GT(instances.size(), Slots().size()) << "nodes come and go";
  }
}

TEST(Cluster, TheSeedDecidesWhatHappensAndTheDateOnlyWhen) {
  const auto values = [](uint64_t seed, Time end) {
    Cluster cluster(seed, end);
    cluster.AdvanceTo(cluster.now() + 2h, 30min);
    std::vector<double> watts;
    EXPECT_TRUE(DecodeWriteRequest(cluster.TakeSamples(), [&](const WrittenSeries& series) {
      if (series.Find(kMetricNameLabel) == "DCGM_FI_DEV_POWER_USAGE")
        watts.push_back(series.samples.back().value);
    }));
    return watts;
  };
  EXPECT_EQ(values(1, kEnd), values(1, kEnd + 1000h));
  EXPECT_NE(values(1, kEnd), values(2, kEnd));
}

TEST(Cluster, TheServerKeepsEverySampleEvenDuringIncidents) {
  Cluster cluster(1, kEnd);
  cluster.AdvanceTo(kEnd - 13h, kSeldom);
  cluster.TakeSamples();
  cluster.AdvanceTo(kEnd, 1h);
  const SampleCounts counts = ParseWrite(cluster.TakeSamples(), kEnd).value().counts;
  EXPECT_GT(counts.kept, 50'000);
  EXPECT_EQ(counts.ignored + counts.bad_labels + counts.out_of_range + counts.too_early + counts.too_late, 0);
}

TEST(Cluster, TheLivePortsOfANodeAddUpToItsTotal) {
  Cluster cluster(1, kEnd);
  cluster.AdvanceTo(kEnd, kSeldom);
  cluster.TakeSamples();
  cluster.AdvanceTo(kEnd + 15s, 15s);
  std::map<std::string, double> totals;
  std::map<std::string, double> ports;
  ASSERT_TRUE(DecodeWriteRequest(cluster.TakeSamples(), [&](const WrittenSeries& series) {
    const std::string_view name = series.Find(kMetricNameLabel);
    const std::string node(series.Find("node"));
    if (name == "fleetlens_node_fabric_transmit_bytes_total") totals[node] = series.samples.back().value;
    if (name == "node_amazonefa_tx_bytes") ports[node] += series.samples.back().value;
  }));
  EXPECT_GT(totals.size(), 20);
  EXPECT_EQ(ports.size(), totals.size());
  for (const auto& [node, total] : totals) EXPECT_NEAR(ports[node], total, kMiB) << node;
}

}  // namespace
}  // namespace fleetlens::demo
