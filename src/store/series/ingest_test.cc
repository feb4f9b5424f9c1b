#include "store/series/ingest.h"

#include "prom/remote_write.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

ParsedWrite Parse(std::string_view metric, std::initializer_list<Label> labels) {
  MetricSet metrics;
  metrics.Add(Gauge(metric, ""), labels, 1);
  WriteRequestBuilder builder;
  builder.Add(metrics, {}, At(0));
  return Must(ParseWrite(builder.Finish(), At(0)));
}

TEST(Ingest, StockSeriesFindTheirNode) {
  const auto node = [](std::initializer_list<Label> labels) {
    return Parse("node_boot_time_seconds", labels).batches.at(0).node;
  };
  EXPECT_EQ(node({{"node", "a.b"}, {"Hostname", "x"}}), "a.b");
  EXPECT_EQ(node({{"Hostname", "n1.cluster.local"}, {"instance", "x:9400"}}), "n1");
  EXPECT_EQ(node({{"instance", "192.0.2.7:9100"}}), "192.0.2.7");
  EXPECT_EQ(node({{"instance", "[2001:db8::7]:9100"}}), "2001:db8::7");
  EXPECT_EQ(Parse("node_boot_time_seconds", {}).counts.bad_labels, 1);
}

TEST(Ingest, AServersOwnOutputsAreNoNodes) {
  EXPECT_EQ(Parse("fleetlens_push_failing", {{"instance", "head"}, {"job", "fleetlens"}}).counts.kept, 1);
  EXPECT_EQ(
      Parse("fleetlens_push_failing", {{"instance", "head"}, {"job", "fleetlens-server"}}).counts.ignored, 1);
}

TEST(Ingest, OtherLabelsMakeNoNewSeries) {
  const ParsedWrite write =
      Parse("DCGM_FI_DEV_GPU_UTIL", {{"node", "n1"}, {"UUID", "GPU-a"}, {"hpc_job", "7"}, {"pod", "p"}});
  EXPECT_EQ(write.batches.at(0).keys, KeyList({"GPU-a"}));
}

TEST(Ingest, ALabelCannotPoseAsTwo) {
  EXPECT_EQ(Parse("fleetlens_gpu_job_processes", {{"node", "n1"}, {"UUID", "GPU-a\x1f"}, {"job_id", "7"}})
                .counts.bad_labels,
            1);
}

TEST(Ingest, PartsAreKeptOnlyFromExportersThatSendNoTotal) {
  const auto kept = [](std::string_view job, std::string_view device) {
    return Parse("node_disk_read_bytes_total", {{"node", "n1"}, {"job", job}, {"device", device}})
        .counts.kept;
  };
  EXPECT_EQ(kept("node", "nvme0n1"), 1);
  EXPECT_EQ(kept("node", "md0"), 0);
  EXPECT_EQ(kept("fleetlens", "nvme0n1"), 0);
}

}  // namespace
}  // namespace fleetlens
