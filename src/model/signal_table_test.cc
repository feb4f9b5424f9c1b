#include "model/signal_table.h"

#include <cmath>

#include "model/node.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

TEST(SignalTable, EachRowIsFoundByItsIdAndItsMetric) {
  for (const SignalRow& row : SignalTable()) {
    EXPECT_EQ(FindSignalRow(row.id), &row);
    EXPECT_EQ(FindSignalRow(row.metric), &row);
    ASSERT_NE(FindSignal(row.signal), nullptr);
    EXPECT_EQ(FindSignal(row.signal)->subject == Subject::kNode, row.subject_labels.empty()) << row.metric;
    EXPECT_LT(row.valid.most / row.precision, 0x1p61) << row.metric;
  }
}

TEST(SignalTable, ValuesOutOfRangeAreDroppedNotClamped) {
  const SignalRow& row = *FindSignalRow("DCGM_FI_DEV_GPU_UTIL");
  EXPECT_EQ(row.Decode(*row.Encode(7)), 0.07);
  for (const double bad : {-1.0, 100.5, 2147483632.0, std::nan(""), HUGE_VAL})
    EXPECT_EQ(row.Encode(bad), std::nullopt);
  EXPECT_EQ(FindSignalRow("DCGM_FI_DEV_GPU_TEMP")->Encode(0), std::nullopt);
}

TEST(SignalTable, TotalsCountNoTrafficTwice) {
  for (const char* disk : {"nvme0n1", "sda", "xvdba", "vda"}) EXPECT_TRUE(IsWholeDisk(disk)) << disk;
  for (const char* other : {"nvme0n1p1", "sda1", "md0", "dm-0", "loop3", "sd"})
    EXPECT_FALSE(IsWholeDisk(other)) << other;
  for (const char* port : {"eth0", "ens5", "enp71s0", "ib0"}) EXPECT_TRUE(IsPhysicalInterface(port)) << port;
  for (const char* other : {"lo", "bond0", "eth0.12", "veth1", "eni3ab", "docker0"}) {
    EXPECT_FALSE(IsPhysicalInterface(other)) << other;
  }
}

TEST(Node, DrainedIsNotSchedulableButPoweredDownIs) {
  EXPECT_TRUE(IsSchedulable({.state = "IDLE"}));
  EXPECT_TRUE(IsSchedulable({.state = "IDLE", .flags = {"CLOUD", "POWERED_DOWN"}}));
  EXPECT_FALSE(IsSchedulable({.state = "IDLE", .flags = {"DRAIN"}}));
  EXPECT_FALSE(IsSchedulable({.state = "DOWN"}));
}

TEST(Node, AnAliasThatTwoNodesShareIsNeither) {
  const std::vector<SchedulerNode> nodes = {{.name = "a", .hostname = "x.local", .address = "192.0.2.1"},
                                            {.name = "b", .hostname = "a", .address = "192.0.2.1"}};
  EXPECT_THAT(UniqueAliases(nodes),
              testing::ElementsAre(testing::Pair("a", testing::ElementsAre("x", "x.local"))));
}

}  // namespace
}  // namespace fleetlens
