#include "collect/fabric/fabric.h"

#include <filesystem>

#include "collect/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class FabricTest : public testing::Test {
 protected:
  void WritePort(std::string_view device, std::string_view file, std::string_view content) {
    folder_.Write(fmt::format("sys/class/infiniband/{}/ports/1/{}", device, file),
                  fmt::format("{}\n", content));
  }

  TempFolder folder_;
  ReadBuffer buffer_;
  std::unique_ptr<Collector> efa_ = MakeEfaCollector(RootsIn(folder_));
  std::unique_ptr<Collector> infiniband_ = MakeInfinibandCollector(RootsIn(folder_));
  std::unique_ptr<Collector> lustre_ = MakeLustreCollector(RootsIn(folder_), buffer_);
};

TEST_F(FabricTest, FindsNothingUntilTheHardwareAppearsAndAMinuteHasPassed) {
  for (Collector* collector : {efa_.get(), infiniband_.get(), lustre_.get()}) {
    const Collected got = CollectFrom(*collector);
    ASSERT_FALSE(got.status);
    EXPECT_EQ(got.status.error().code, ErrorCode::kNotFound);
    EXPECT_THAT(got.samples, IsEmpty());
  }
  WritePort("efa_0", "hw_counters/rx_bytes", "7");
  EXPECT_THAT(CollectFrom(*efa_, At(30)).samples, IsEmpty());
  EXPECT_EQ(CollectFrom(*efa_, At(60))["node_amazonefa_rx_bytes{device=efa_0,port=1}"], 7);
}

TEST_F(FabricTest, ReproducesTheScrapeOfAwsExporter) {
  SAMPLE_OR_SKIP(scrape, "device-samples/efa/efa-4-devices.prom");
  Samples expected;
  for (std::string_view line : Split(scrape, "\n")) {
    if (!line.starts_with("node_amazonefa_")) continue;
    std::string series(TakeWord(line));
    const double value = *ParseNumber<double>(Trim(line));
    const std::string file(Cut(Cut(series, "amazonefa_").second, "{").first);
    if (file != "info")
      WritePort(Split(series, "\"")[1], "hw_counters/" + file, fmt::format("{:.0f}", value));
    std::erase(series, '"');
    expected[series] = value;
  }
  EXPECT_EQ(expected.size(), 76U);
  EXPECT_EQ(CollectFrom(*efa_).StartingWith("node_"), expected);
}

TEST_F(FabricTest, ScalesInfinibandAndSkipsWhatTheDriverCannotTell) {
  folder_.Write("sys/class/infiniband/mlx5_0/fw_ver", "20.1\n");
  WritePort("mlx5_0", "state", "4: ACTIVE");
  WritePort("mlx5_0", "rate", "2.5 Gb/sec (1X SDR)");
  WritePort("mlx5_0", "counters/port_rcv_data", "10");
  WritePort("mlx5_0", "counters/symbol_error", "N/A (no PMA)");
  const Collected got = CollectFrom(*infiniband_);
  EXPECT_EQ(ErrorOf(got.status), "no error");
  EXPECT_EQ(got.samples,
            (Samples{{"node_infiniband_info{device=mlx5_0,firmware_version=20.1}", 1},
                     {"node_infiniband_state_id{device=mlx5_0,port=1}", 4},
                     {"node_infiniband_rate_bytes_per_second{device=mlx5_0,port=1}", 312.5e6},
                     {"node_infiniband_port_data_received_bytes_total{device=mlx5_0,port=1}", 40},
                     {"fleetlens_node_fabric_receive_bytes_total{kind=infiniband}", 0}}));
}

TEST_F(FabricTest, CountsEachPortOnceUnderOneKind) {
  const auto write = [&](std::string_view count) {
    for (const char* device : {"efa_0", "efa_1", "bnxt_re0"})
      WritePort(device, "hw_counters/tx_bytes", count);
    for (const char* device : {"efa_1", "bnxt_re0", "mlx4_0"})
      WritePort(device, "counters/port_xmit_data", count);
    WritePort("mlx4_0", "counters_ext/port_xmit_data_64", count);
    for (const char* device : {"efa_1", "bnxt_re0", "mlx4_0"})
      WritePort(device, "counters/port_rcv_data", "0");
  };
  write("1000");
  std::filesystem::create_directory(folder_.Path("sys/class/infiniband/efa_1/device"));
  std::filesystem::create_symlink("../drivers/efa", folder_.Path("sys/class/infiniband/efa_1/device/driver"));
  const std::string total = "fleetlens_node_fabric_transmit_bytes_total";
  EXPECT_EQ(CollectFrom(*efa_)[total + "{kind=efa}"], 0);
  EXPECT_EQ(CollectFrom(*infiniband_)[total + "{kind=infiniband}"], 0);
  write("1010");
  // By now the files are opened anew, which must not lose the increase.
  EXPECT_EQ(CollectFrom(*efa_, At(600))[total + "{kind=efa}"], 20);
  EXPECT_EQ(CollectFrom(*infiniband_, At(1))[total + "{kind=infiniband}"], 80);
}

TEST_F(FabricTest, AddsUpNewErrorsButNotThoseOfPeers) {
  const auto errors_at = [&](std::string_view count) {
    for (const char* file : {"rx_drops", "rdma_read_wr_err", "unresponsive_remote_events"})
      WritePort("efa_0", fmt::format("hw_counters/{}", file), count);
    return CollectFrom(*efa_)["fleetlens_node_fabric_errors_total{kind=efa}"];
  };
  EXPECT_EQ(errors_at("100"), 0);
  EXPECT_EQ(errors_at("103"), 6);
}

TEST_F(FabricTest, ABadFileCostsOnlyItsOwnSeries) {
  WritePort("efa_0", "hw_counters/rx_pkts", "5");
  for (const char* bad : {"", "12x", "-1", "nan", "1 2", "99999999999999999999999"}) {
    WritePort("efa_0", "hw_counters/rx_bytes", bad);
    const Collected got = CollectFrom(*efa_);
    EXPECT_THAT(ErrorOf(got.status), HasSubstr("rx_bytes is empty or garbled")) << bad;
    EXPECT_EQ(got.samples, (Samples{{"node_amazonefa_info{device=efa_0}", 1},
                                    {"node_amazonefa_rx_pkts{device=efa_0,port=1}", 5}}));
  }
}

TEST_F(FabricTest, ReadsTheStatsOfARealLustreClient) {
  SAMPLE_OR_SKIP(stats, "device-samples/lustre/llite-stats.txt");
  folder_.Write("proc/fs/lustre/llite/fs-1/stats", stats);
  const Collected got = CollectFrom(*lustre_);
  EXPECT_EQ(ErrorOf(got.status), "no error");
  EXPECT_EQ(got["lustre_read_bytes_total{component=client,target=fs-1}"], 4194304);
  EXPECT_EQ(got["lustre_write_bytes_total{component=client,target=fs-1}"], 93813797294080);
  EXPECT_EQ(got["lustre_write_samples_total{component=client,target=fs-1}"], 89467810);
  EXPECT_EQ(got["lustre_stats_total{component=client,operation=open,target=fs-1}"], 136);
}

TEST_F(FabricTest, AnAbsentLustreRowIsZeroUnlessTheFileIsDamaged) {
  const auto collect = [&](std::string_view rows) {
    const std::string stats =
        fmt::format("snapshot_time 2.5 secs.nsecs\nstart_time 1.5 secs.nsecs\n{}", rows);
    folder_.Write("proc/fs/lustre/llite/fs-1/stats", stats);
    folder_.Write("sys/kernel/debug/lustre/llite/fs-1/stats", stats);
    folder_.Write("sys/kernel/debug/lustre/llite/fs-2/stats", stats);
    return CollectFrom(*lustre_);
  };
  const std::string total = "fleetlens_node_lustre_read_bytes_total";
  EXPECT_EQ(collect("")["lustre_read_bytes_total{component=client,target=fs-2}"], 0);
  EXPECT_EQ(collect("read_bytes 2 samples [bytes] 10 20 30 500\nread 2 samples [usecs] 1 2 3 5\n")[total],
            60);

  const Collected cut = collect("open 3 samples [regs]\nread_bytes 3 samples [bytes] 10 20 4");
  EXPECT_THAT(ErrorOf(cut.status), HasSubstr("line 4"));
  EXPECT_EQ(cut.samples, cut.StartingWith("lustre_stats_total"));
  EXPECT_EQ(cut.samples.size(), 2U);
  EXPECT_EQ(collect("read_bytes 3 samples [bytes] 10 20 40\n")[total], 80);
}

TEST_F(FabricTest, SaysThatLustreNeedsRootOnlyWhereItIsMounted) {
  folder_.Write("sys/fs/lustre/llite/fs-1/uuid", "x\n");
  EXPECT_THAT(ErrorOf(CollectFrom(*lustre_).status), HasSubstr("run as root"));
}

TEST_F(FabricTest, ErrorsAreAddedUpToTheLastDigit) {
  WritePort("efa_0", "hw_counters/rx_drops", "18446744073709551613");
  CollectFrom(*efa_);
  WritePort("efa_0", "hw_counters/rx_drops", "18446744073709551615");
  EXPECT_EQ(CollectFrom(*efa_, At(15))["fleetlens_node_fabric_errors_total{kind=efa}"], 2);
}

}  // namespace
}  // namespace fleetlens
