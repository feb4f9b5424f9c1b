// The findings about nodes other than hardware faults, and the policy over all of them.
#include "server/verdicts/testing.h"
#include "store/ledger/clue_table.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(NodeJudgeTest, SilenceOutlastsARestartButWithoutSlurmNotForEver) {
  Live(60);
  Silence(270);
  EXPECT_THAT(Told(), IsEmpty());
  Silence(30);
  Restart();
  Silence(30);
  EXPECT_THAT(Told(), ElementsAre("node_silent ongoing"));
  Silence(kHour);
  EXPECT_THAT(Told(), ElementsAre("node_silent"));
}

TEST_F(NodeJudgeTest, ServerThatWasAwayBlamesNoNode) {
  Live(90);
  now_ += 900;
  Silence(60);
  now_ += 900;
  Restart();
  Silence(270);
  EXPECT_THAT(Told(), IsEmpty());
  Silence(30);
  EXPECT_THAT(Told(), ElementsAre("node_silent ongoing"));
  Live(30);
  EXPECT_THAT(Told(), ElementsAre("node_silent"));
}

TEST_F(NodeJudgeTest, WhilePrometheusIsAwayNoNodeIsSilentAndSlurmIsStillHeard) {
  List({{.name = "n1", .state = "IDLE"}});
  Disk("/|ext4|/dev/sda", 0.01);
  Live(600);
  source_.state = {.current = false, .last_success = At(now_), .error = "refused"};
  Live(30);
  List({{.name = "n1", .state = "IDLE", .flags = {"DRAIN"}}});
  Silence(kHour);
  EXPECT_THAT(Told(), ElementsAre("/ ongoing", "node_down ongoing"));
  slurm_.current = false;
  Silence(300);
  EXPECT_THAT(Told(""), ElementsAre("series_unreachable ongoing", "scheduler_unreachable ongoing"));

  source_.state = {};
  Silence(270);
  EXPECT_EQ(Told("").at(0), "series_unreachable");
  EXPECT_THAT(Told(), testing::Not(testing::Contains("node_silent ongoing")));
  Silence(30);
  EXPECT_THAT(Told(), testing::Contains("node_silent ongoing"));
}

TEST_F(NodeJudgeTest, StockExportersFallSilentOnlyOnTheSchedulersNodes) {
  agents_.clear();
  List({{.name = "n1", .address = "192.0.2.1", .state = "IDLE"}});
  for (const std::string host : {"192.0.2.1", "stranger"}) Set("node_memory_MemTotal_bytes", "", 1e9, host);
  Live(60);
  EXPECT_EQ(Must(ledger_->Read(LoadNodes)).size(), 2);
  Silence(360);
  EXPECT_THAT(Told(), ElementsAre("node_silent ongoing"));
  EXPECT_THAT(Told("stranger"), IsEmpty());
}

TEST_F(NodeJudgeTest, NodesThatWereTakenAwayAreNotSilent) {
  for (const std::string host : {"off", "dropped-host", "ended", "down"}) Boot("i-" + host, "boot", host);
  std::vector<SchedulerNode> nodes = {{.name = "off"},
                                      {.name = "down"},
                                      {.name = "ended"},
                                      {.name = "n1"},
                                      {.name = "dropped", .hostname = "dropped-host"}};
  List(nodes);
  Xid(79, 1, 10, "ended");
  Live(60);
  nodes[0].flags = {"CLOUD", "NOT_RESPONDING", "POWERED_DOWN"};
  nodes[1].state = "DOWN";
  nodes.pop_back();
  List(nodes);
  Write([&](Database& database) {
    Must(SaveClue(database, {.kind = ClueKind::kTerminated,
                             .time = At(50),
                             .until = At(50),
                             .instance_id = "i-ended",
                             .witness = Witness::kLogFile}));
  });
  Restart();
  Silence(360);
  for (const char* node : {"off", "dropped", "dropped-host"}) EXPECT_THAT(Told(node), IsEmpty()) << node;
  EXPECT_THAT(Told("ended"), ElementsAre("xid 79 x1"));
  EXPECT_THAT(Told("down"), ElementsAre("node_down ongoing"));
  EXPECT_THAT(Told(), ElementsAre("node_silent ongoing"));
}

TEST_F(NodeJudgeTest, NodeStaysDownWhileSlurmCannotBeRead) {
  List({{.name = "n1", .state = "IDLE", .flags = {"DRAIN"}, .reason = "bad fan"}});
  Live(30);
  EXPECT_EQ(Findings().at(0).message, "Slurm has the node as IDLE+DRAIN: bad fan.");
  slurm_.current = false;
  slurm_.error = "timed out";
  Live(270);
  EXPECT_THAT(Told(""), IsEmpty());
  Live(30);
  Restart();
  slurm_.error = "";
  Live(30);
  EXPECT_THAT(Told(), ElementsAre("node_down ongoing"));
  EXPECT_THAT(Told(""), ElementsAre("scheduler_unreachable ongoing"));
  List({{.name = "n1", .state = "IDLE"}});
  Live(30);
  EXPECT_THAT(Told(), ElementsAre("node_down"));
  EXPECT_THAT(Told(""), ElementsAre("scheduler_unreachable"));
}

TEST_F(NodeJudgeTest, FullFilesystemHasHysteresisAndIsToldOnce) {
  Boot("i-2", "boot", "n2");
  for (const std::string host : {"n1", "n2"}) Disk("/fsx|lustre|fs1", 0.01, host);
  Disk("/image|ext4|/dev/sdb", 0);
  Set("node_filesystem_readonly", "|/image|ext4|/dev/sdb", 1);
  const auto fill = [&](double free_share) {
    Disk("/|ext4|/dev/sda", free_share);
    Disk("/var/bound|ext4|/dev/sda", free_share);
    Live(600);
    return Told();
  };
  EXPECT_THAT(fill(0.07), IsEmpty());
  EXPECT_THAT(fill(0.04), ElementsAre("/ ongoing"));
  Restart();
  EXPECT_THAT(fill(0.07), ElementsAre("/ ongoing"));
  EXPECT_THAT(fill(0.5), ElementsAre("/"));
  Set("node_filesystem_files", "|/|ext4|/dev/sda", 1000);
  Set("node_filesystem_files_free", "|/|ext4|/dev/sda", 3);
  EXPECT_THAT(fill(0.5), ElementsAre("/", "/ ongoing"));
  EXPECT_EQ(Findings().back().message, "/ has used 99% of its inodes, and has 3 left.");
  EXPECT_THAT(Told(""), ElementsAre("/fsx ongoing"));
}

TEST_F(NodeJudgeTest, TargetThatFailsForManyIsOneFinding) {
  for (const std::string host : {"n1", "n2", "n3", "n4"}) Set("fleetlens_push_failing", "|all", 1, host);
  Set("fleetlens_push_failing", "|own", 1);
  outputs_ = {{"pager", std::nullopt, "refused"}};
  Live(300);
  EXPECT_THAT(Told(""), IsEmpty());
  Live(30);
  Restart();
  Live(60);
  EXPECT_THAT(Told(), ElementsAre("own ongoing"));
  EXPECT_THAT(Told(""), ElementsAre("all ongoing", "pager ongoing"));
  EXPECT_THAT(Findings("").front().message, HasSubstr("from 4 agents"));
  Set("fleetlens_push_failing", "|own", 0);
  outputs_ = {{"pager", At(now_), ""}};
  Live(60);
  EXPECT_THAT(Told(), ElementsAre("own"));
  EXPECT_THAT(Told(""), ElementsAre("all ongoing", "pager"));
}

TEST_F(NodeJudgeTest, AWrongClockExplainsSilenceAndOutlivesARestart) {
  Live(60);
  clocks_ = {{"n1", {.ahead = 2h - 5ms, .told = true, .fate = SampleFate::kDropped}},
             {"queued", {.ahead = -1h}}};
  Silence(120);
  EXPECT_THAT(Told(), IsEmpty());
  Silence(600);
  const ClockOffsets before = std::exchange(clocks_, {});
  Restart();
  Silence(30);
  EXPECT_THAT(Told(), ElementsAre("wrong_clock ongoing"));
  clocks_ = before;
  Silence(30);
  EXPECT_THAT(Told(), ElementsAre("wrong_clock ongoing"));
  EXPECT_EQ(Findings().front().message,
            "The node's clock is 2h ahead of the server's, so its samples are dropped.");
  EXPECT_THAT(Told("queued"), IsEmpty());
  clocks_["n1"] = {.told = true};
  Live(30);
  EXPECT_THAT(Told(), ElementsAre("wrong_clock"));
}

TEST_F(NodeJudgeTest, ClocksThatAreMostlyWrongAreOneFinding) {
  for (const std::string host : {"n1", "n2", "n3", "n4"}) clocks_[host] = {.ahead = -5min, .told = true};
  clocks_["head"] = {.told = true};
  Live(180);
  EXPECT_THAT(Told(), IsEmpty());
  ASSERT_THAT(Told(""), ElementsAre("wrong_clock ongoing"));
  EXPECT_THAT(Findings("").front().message, HasSubstr("4 of 5 agents are about 5m behind"));
}

TEST_F(NodeJudgeTest, BacklogOfFailuresToReachUsIsNoFinding) {
  now_ = 900;
  Restart();
  Set("fleetlens_push_failing", "|us", 1);
  for (int second = 0; second <= now_; second += kStep) Sample(second);
  Judge();
  Set("fleetlens_push_failing", "|us", 0);
  Live(60);
  EXPECT_THAT(Told(), IsEmpty());
}

TEST_F(NodeJudgeTest, BusyGpuIsStrayOnlyIfNoRunCouldHaveHeldIt) {
  List({{.name = "n1", .state = "MIXED", .gpus = 2, .gpus_allocated = 1}});
  for (const int gpu : {0, 1}) {
    Set("fleetlens_gpu_info", fmt::format("GPU-{0}|{0}|{0}|{0}", gpu), 1);
    Set("DCGM_FI_DEV_GPU_UTIL", fmt::format("GPU-{}", gpu), 90);
  }
  AddRun(0, std::nullopt, {.node = "n1", .grants = {{0}}});
  AddRun(1, 60, {.node = "n1", .grants = {{1}}});
  Live(930);
  EXPECT_THAT(Told(), IsEmpty());
  Live(60);
  slurm_.current = false;
  Live(60);
  slurm_.current = true;
  EXPECT_THAT(Told(), ElementsAre("stray_process ongoing"));
  EXPECT_EQ(Findings().at(0).device, "GPU-1");
  Set("DCGM_FI_DEV_GPU_UTIL", "GPU-1", 0);
  Live(180);
  EXPECT_THAT(Told(), ElementsAre("stray_process"));
}

TEST_F(NodeJudgeTest, PolicyApplies) {
  policy_ = {.exemptions = {{.kinds = {FindingKind::kFilesystemFull}}},
             .severities = {{FindingKind::kHardwareFault, Severity::kInfo}}};
  Restart();
  Disk("/|ext4|/dev/sda", 0);
  Xid(79, 1, 10);
  Live(60);
  EXPECT_THAT(Findings(), ElementsAre(testing::Field(&Finding::severity, Severity::kInfo)));
}

}  // namespace
}  // namespace fleetlens
