// Days in the life of a real ledger and series store, under a clock of the test's.
#include "server/bookkeeper.h"

#include "model/signal_table.h"
#include "server/run_usage.h"
#include "server/verdicts/run_judge.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_search.h"
#include "store/ledger/run_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

constexpr int kHour = 3600;

class BookkeeperTest : public testing::Test {
 protected:
  BookkeeperTest() {
    Restart();
    Save();
  }

  // Without a checkpoint, as after a crash.
  void Restart() {
    keeper_.reset();
    ledger_ = Must(Ledger::Open(folder_.Path("ledger.db")));
    store_ = Must(SeriesStore::Open(folder_.Path("series"), At(0)));
    keeper_.emplace(*ledger_, *store_, Retention{.age = 3h});
  }

  void Save() {
    Must(ledger_->Write(
        [&](Database& database) { return run_.id = Must(SaveRun(database, run_)), Status(); }));
  }

  void End(int second) {
    run_.job.end = At(second);
    Save();
  }

  // A sample a minute, of a job that keeps one of its two CPUs busy.
  void Send(int from, int to, int percent) {
    NodeBatch batch{"n1", {"GPU-a", "7"}, {}};
    for (int second = from; second < to; second += 60) {
      batch.samples.push_back({FindSignalRow("DCGM_FI_DEV_GPU_UTIL")->id, 0, At(second), percent});
      batch.samples.push_back(
          {FindSignalRow("fleetlens_job_cpu_seconds_total")->id, 1, At(second), (second - 600) * 100});
    }
    Must(store_->Append({&batch, 1}));
  }

  Summary Report(int second) {
    return Summarize(run_.job, Must(CurrentUsage(run_, *ledger_, *store_, At(second))).usage, At(second));
  }

  Headline Listed() {
    return Must(ledger_->Read([](Database& database) { return SearchRuns(database, {}, At(0)); }))
        .items.at(0)
        .headline;
  }

  size_t Blocks() {
    return Must(ledger_->Read([&](Database& database) { return LoadUsage(database, run_.id); }))
        .blocks.size();
  }

  TempFolder folder_;
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<SeriesStore> store_;
  std::optional<Bookkeeper> keeper_;
  fleetlens::Run run_{
      .job = {.job_id = "7", .start = At(600), .cpus = 2, .shares = {{.node = "n1", .whole = true}}}};
};

TEST_F(BookkeeperTest, OnlyALongRunIsReportedAsItWasLatelyStored) {
  const auto reported_until = [&](int second) {
    return Must(CurrentUsage(run_, *ledger_, *store_, At(second))).time;
  };
  Send(600, kHour, 40);
  keeper_->Tend(At(kHour));
  EXPECT_EQ(reported_until(kHour + 60), At(kHour + 60));

  Send(kHour, 13 * kHour, 40);
  keeper_->Tend(At(13 * kHour));
  EXPECT_EQ(reported_until(13 * kHour + 60), At(13 * kHour));
  EXPECT_EQ(reported_until(14 * kHour), At(14 * kHour));
  End(13 * kHour + 30);
  EXPECT_EQ(reported_until(13 * kHour + 60), At(13 * kHour + 60));
}

TEST_F(BookkeeperTest, SamplesThatCameJustBeforeACrashAreReportedBeforeTheNextRound) {
  Send(600, kHour, 40);
  End(2 * kHour + 600);
  keeper_->Tend(At(3 * kHour));
  Send(kHour, 2 * kHour + 600, 40);
  Restart();
  Must(keeper_->NoteNewSamples());
  EXPECT_EQ(Report(3 * kHour).coverage, 1);
}

TEST_F(BookkeeperTest, ALongRunIsSummarisedAndJudgedOverRoundsThatHaveNoTime) {
  const Time now = At(30 * kHour);
  const auto no_time = [] { return false; };
  const auto judge = [&] {
    Must(JudgeRuns({*ledger_, *store_, RunRules(), FindingPolicy(), no_time}, Which::kAll, now, {}));
    return Must(ledger_->Read([&](Database& db) { return LoadFindingsOfRun(db, run_.id); }));
  };
  const auto is_due = [&] {
    return !Must(ledger_->Read([&](Database& db) { return LoadRunsToRefresh(db, now); })).empty();
  };
  Send(600, 14 * kHour, 0);
  Send(14 * kHour, 30 * kHour, 90);

  int rounds = 0;
  for (; is_due() && rounds < 99; ++rounds) {
    EXPECT_THAT(judge(), testing::IsEmpty());
    const UsageUpdate update = Must(PrepareUsageUpdate(run_.id, *ledger_, *store_, now, no_time));
    Must(ledger_->Write([&](Database& db) { return SaveUsage(db, run_.id, update); }));
  }
  EXPECT_EQ(rounds, 30);
  EXPECT_EQ(Listed().coverage, 1);
  EXPECT_NEAR(*Listed().accelerator_utilization, 0.9 * 16 * kHour / (30 * kHour - 600), 1e-3);

  for (const int idle_until : {600 + 6 * kHour, 600 + 12 * kHour, 14 * kHour, 14 * kHour, 14 * kHour}) {
    std::vector<Finding> found = judge();
    std::erase_if(found, [](const Finding& one) { return one.kind != FindingKind::kIdleAccelerator; });
    ASSERT_EQ(found.size(), 1);
    EXPECT_NEAR(Seconds(found[0].span.to - At(0)), idle_until, 300);
    EXPECT_FALSE(found[0].ongoing);  // It would page someone for what is long over.
  }
  EXPECT_THAT(Must(ledger_->Read([&](Database& db) { return LoadOpenRunsToJudge(db, now); })),
              testing::IsEmpty());
}

TEST_F(BookkeeperTest, ThePresentIsSummarisedBeforeABacklog) {
  End(kHour);
  const int64_t old = run_.id;
  run_ = {.job = {.job_id = "8", .start = At(5 * kHour), .shares = {{.node = "n1", .whole = true}}}};
  Save();
  EXPECT_THAT(Must(ledger_->Read([](Database& db) { return LoadRunsToRefresh(db, At(6 * kHour)); })),
              testing::ElementsAre(run_.id, old));
}

TEST_F(BookkeeperTest, AStockExportersNodeKeepsItsDevicesUntilOthersCome) {
  const auto devices_after = [&](const std::vector<std::string>& gpus, int second) {
    NodeBatch batch{.node = "n1"};
    for (const std::string& gpu : gpus) batch.keys.Add(gpu);
    for (uint32_t i = 0; i < gpus.size(); ++i)
      batch.samples.push_back({FindSignalRow("DCGM_FI_DEV_GPU_UTIL")->id, i, At(second), 50});
    Must(store_->Append({&batch, 1}));
    keeper_->Tend(At(second));
    std::string ids;
    for (const auto& seen :
         Must(ledger_->Read([](Database& db) { return LoadDevices(db, Must(FindNode(db, "n1", 1))); })))
      ids += seen.what.id;
    return ids;
  };
  EXPECT_EQ(devices_after({"a", "b"}, 600), "ab");
  EXPECT_EQ(devices_after({"a"}, kHour), "ab");
  EXPECT_EQ(devices_after({}, 2 * kHour), "ab");  // Which is what keeps a scale-down from taking it.
  EXPECT_EQ(devices_after({"c", "d"}, 2 * kHour + 60), "cd");
}

TEST_F(BookkeeperTest, ReportIsThereWhileTheRunGoesOn) {
  Send(600, 1200, 40);
  EXPECT_NEAR(*Report(1200).accelerator_totals.utilization, 0.4, 1e-9);
  EXPECT_EQ(Report(1200).coverage, 1);
  keeper_->Tend(At(1200));
  EXPECT_EQ(Listed().coverage, 1);
  keeper_->Tend(At(1800));  // Its agent has gone silent.
  EXPECT_EQ(Listed().coverage, 0.5);
}

TEST_F(BookkeeperTest, LateSamplesCorrectAFinishedRunEvenAcrossACrash) {
  Send(600, 600 + kHour, 20);
  End(600 + 2 * kHour);
  keeper_->Tend(At(600 + 2 * kHour));
  EXPECT_NEAR(*Listed().coverage, 0.5, 1e-9);

  Send(600 + kHour, 600 + 2 * kHour, 60);
  Restart();
  keeper_->Tend(At(3 * kHour));
  EXPECT_EQ(Listed().coverage, 1);
  EXPECT_NEAR(*Listed().accelerator_utilization, 0.4, 1e-9);
  EXPECT_NEAR(*Listed().cpu_efficiency, 0.5, 1e-9);
}

TEST_F(BookkeeperTest, RunLongerThanTheRetentionKeepsAllItsTime) {
  const int end = 600 + 30 * kHour;
  for (int second = 600; second < end; second += 1800) {
    Send(second, second + 1800, second < 600 + 15 * kHour ? 90 : 10);
    keeper_->Tend(At(second + 1800));
  }
  End(end);
  for (const int days : {0, 2}) keeper_->Tend(At(end + days * 24 * kHour));
  ASSERT_TRUE(Must(store_->ReadAll({.nodes = {"n1"}, .span = {At(0), At(end)}})).empty());
  EXPECT_EQ(Blocks(), 1);

  Restart();
  const Summary summary = Report(end + 3 * 24 * kHour);
  EXPECT_NEAR(*summary.coverage, 1, 1e-9);
  EXPECT_NEAR(*summary.accelerator_totals.utilization, 0.5, 1e-9);
  EXPECT_NEAR(*summary.cpu.seconds, 30 * kHour - 60, 1e-6);
  const Means& timeline = summary.accelerators.at(0).utilization.means;
  EXPECT_LE(timeline.size(), kMostTimelineCells);
  EXPECT_NEAR(*timeline.front(), 0.9, 0.002);
  EXPECT_NEAR(*timeline.back(), 0.1, 0.002);
}

TEST_F(BookkeeperTest, ALateSampleDoesNotEraseWhatExpiredSeriesSaid) {
  Send(600, 1800, 50);
  End(1800);
  for (const int second : {1800, 6 * kHour}) keeper_->Tend(At(second));
  ASSERT_TRUE(Must(store_->ReadAll({.nodes = {"n1"}, .span = {At(0), At(1800)}})).empty());
  Send(630, 631, 100);
  keeper_->Tend(At(6 * kHour + 5));
  EXPECT_EQ(Listed().coverage, 1);
  EXPECT_NEAR(*Listed().accelerator_utilization, 0.5, 1e-9);
}

TEST_F(BookkeeperTest, ANodeThatWasGivenUpStopsCountingAtOnce) {
  Send(600, 1200, 20);
  Send(1200, 1800, 100);
  keeper_->Tend(At(1800));
  run_.job.shares[0].released = At(1200);
  Save();
  EXPECT_NEAR(*Report(1800).accelerator_totals.utilization, 0.2, 1e-9);
}

TEST_F(BookkeeperTest, AnEndThatIsMovedBackDropsWhatCameAfterIt) {
  Send(600, 1200, 20);
  Send(1200, 2 * kHour, 100);
  keeper_->Tend(At(2 * kHour));
  End(1200);
  keeper_->Tend(At(2 * kHour + 5));
  EXPECT_NEAR(*Listed().accelerator_utilization, 0.2, 1e-9);
  EXPECT_EQ(Blocks(), 1);
}

}  // namespace
}  // namespace fleetlens
