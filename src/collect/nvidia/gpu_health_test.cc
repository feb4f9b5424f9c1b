// Xids and lost GPUs.
#include "collect/nvidia/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::SizeIs;
using testing::StartsWith;

TEST_F(GpuTest, ALostGpuCostsOnlyItsSeries) {
  Play(R"({"lost": true}, {"uuid": "b"})");
  const Collected got = Collect();
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("GPU 0: the GPU has fallen off the bus"));
  EXPECT_EQ(got.StartingWith("fleetlens_gpu"),
            (Samples{{"fleetlens_gpu_info{gpu=1,UUID=b}", 1},
                     {"fleetlens_gpu_lost{gpu=0}", 1},
                     {"fleetlens_gpu_lost{gpu=1,UUID=b,pci_bus_id=00000000:1B:00.0}", 0}}));
}

TEST_F(GpuTest, AnXidFromBothSourcesCountsOnceAndARepeatShows) {
  PlayXids("");
  LogXid(1, 31);
  EXPECT_EQ(Xids(31), 1);
  PlayXids("31");  // A new one, whose line comes later.
  EXPECT_EQ(Xids(31), 2);
  LogXid(2, 31);
  EXPECT_EQ(Xids(31, 300), 2);
  LogXid(3, 31);  // And one whose event comes later.
  EXPECT_EQ(Xids(31, 300), 3);
  PlayXids("31, 31");
  EXPECT_EQ(Xids(31, 600), 3);

  LogXid(4, 31);  // Each source misses one.
  EXPECT_EQ(Xids(31, 600), 4);
  EXPECT_EQ(Xids(31, 700), 4);
  PlayXids("31, 31, 31");
  EXPECT_EQ(Xids(31, 700), 5);
  EXPECT_EQ(Dcgm(Collect(700)),
            (Samples{{"DEV_XID_ERRORS err_code=31 err_msg=A program used a bad GPU address", 31}}));
}

TEST_F(GpuTest, XidsOutlastTheAgentAndTheRingButNotTheBoot) {
  PlayXids("");
  LogXid(1, 48);
  LogXid(2, 48);
  EXPECT_EQ(Xids(48), 2);
  PlayXids("48");
  EXPECT_EQ(Xids(48), 3);

  gpus_.reset();
  folder_.Write("kmsg", "");
  for (const int sequence : {2, 3, 4}) LogXid(sequence, 48);  // Counted, seen as an event, and new.
  EXPECT_EQ(Xids(48), 4);

  gpus_.reset();
  folder_.Write("proc/sys/kernel/random/boot_id", "second\n");
  EXPECT_EQ(Xids(48), 3);

  gpus_.reset();
  const std::string state = Must(ReadFile(folder_.Path("data/gpu-history-n1")));
  folder_.Write("data/gpu-history-n1", state.substr(0, state.size() - 3));
  EXPECT_EQ(Xids(48), 3);
}

TEST_F(GpuTest, XidsCountWhereNothingCanBeKept) {
  options_.data_folder = folder_.Path("kmsg/below-a-file");
  PlayXids("");
  LogXid(1, 48);
  EXPECT_EQ(Xids(48), 1);
  EXPECT_EQ(ErrorOf(Collect().status), "no error");
}

TEST_F(GpuTest, ReadsOnlyTheDriversWholeRecords) {
  PlayXids("");
  folder_.Write("proc/uptime", "100.00 7.00\n");
  Log("garbage\n6,1,0,-;audit: comm=NVRM: Xid (PCI:0000:1a:00): 94, x\n SUBSYSTEM=pci\n"
      "4,2,0,-;NVRM: Xid (PCI:zz): 94\n4,3,0,-;NVRM: Xid (PCI:0000:1a:00): none\n"
      "4,4,40000000,-,caller=T1;NVRM: Xid (PCI:0000:1a:00 GPU-I:05): 9");
  EXPECT_THAT(Collect().StartingWith("fleetlens_gpu_xid"), IsEmpty());
  Log("4, contained\n");
  EXPECT_EQ(Xids(94), 1);
  EXPECT_THAT(Collect(9).StartingWith("fleetlens_gpu_xid_last"),
              ElementsAre(testing::Pair(testing::_, Seconds(At(-60).time_since_epoch()))));
}

TEST_F(GpuTest, XidsShowDuringAHangAndItsEventsAreKept) {
  Hang();
  LogXid(1, 119);
  EXPECT_EQ(Xids(119), 1);
  EXPECT_THAT(Dcgm(Collect()), ElementsAre(Key(StartsWith("DEV_XID_ERRORS err_code=119"))));
  PlayXids("119, 120");
  ASSERT_TRUE(Recovers(0));
  EXPECT_EQ(Xids(119), 1);
  EXPECT_EQ(Xids(120), 1);
}

TEST_F(GpuTest, ALostGpuIsRememberedHoweverItGoes) {
  const std::string lost = "fleetlens_gpu_lost{gpu=1,UUID=b,pci_bus_id=00000000:1B:00.0}";
  for (const std::string gone : {R"(, {"lost": true})", R"(, {"uuid": "b", "lost": "quietly"})", ""}) {
    Play(R"({"uuid": "a"}, {"uuid": "b"})");
    EXPECT_EQ(Collect()[lost], 0);
    gpus_.reset();
    Play(R"({"uuid": "a"})" + gone);
    EXPECT_EQ(Collect()[lost], 1) << gone;
    EXPECT_THAT(Collect().StartingWith("fleetlens_gpu_lost"), SizeIs(2)) << gone;
  }
}

TEST_F(GpuTest, TheOnlyGpuStaysLostWhileNvmlIsDown) {
  Play(R"({"lost": true})");
  Log("4,1,0,-;NVRM: The NVIDIA GPU 0000:1a:00.0\\x0aNVRM: has\\x0aNVRM: fallen off the bus and so on\n");
  const Samples lost = {{"fleetlens_gpu_lost{gpu=0,pci_bus_id=00000000:1A:00.0}", 1}};
  EXPECT_EQ(Collect(0).StartingWith("fleetlens_gpu"), lost);
  EXPECT_EQ(Collect(1).StartingWith("fleetlens_gpu"), lost);
  EXPECT_EQ(Collect(1)["fleetlens_nvml_up"], 0);
}

TEST_F(GpuTest, AGpuThatIsSomeoneElsesIsNotLost) {
  Play(R"({"denied": true}, {"uuid": "b"})");
  EXPECT_EQ(Collect().StartingWith("fleetlens_gpu_lost"),
            (Samples{{"fleetlens_gpu_lost{gpu=1,UUID=b,pci_bus_id=00000000:1B:00.0}", 0}}));
}

}  // namespace
}  // namespace fleetlens
