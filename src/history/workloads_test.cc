#include "history/workloads.h"

#include "history/recorder.h"
#include "store/ledger/run_table.h"
#include "store/ledger/schema.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

class WorkloadsTest : public testing::Test {
 protected:
  static PlacedPod On(std::string node, std::string uid, double start, std::optional<double> end = {},
                      std::string state = "RUNNING") {
    Pod pod{.uid = std::move(uid), .requests = {0.1, 100, 1}, .start = At(start), .state = std::move(state)};
    if (end) pod.end = At(*end);
    return {std::move(node), At(start), std::move(pod)};
  }

  const Job& See(double now, std::vector<PlacedPod> placed) {
    seen_.placed = std::move(placed);
    ApplyWorkload(runs_, seen_, {std::exchange(last_look_, At(now)), At(now)});
    return runs_.back().job;
  }

  Workload seen_{.job = {.job_id = "uid", .kind = "Deployment"}};
  std::vector<::fleetlens::Run> runs_;
  Time last_look_ = At(0);
};

TEST_F(WorkloadsTest, ARollingUpdateIsOneRun) {
  See(10, {On("n1", "a", 0)});
  See(110, {On("n1", "a", 0, 105, "CANCELLED"), On("n2", "b", 100)});
  const Job& job = See(210, {On("n2", "b", 100), On("n2", "c", 200)});
  EXPECT_EQ(runs_.size(), 1);
  EXPECT_EQ(std::tuple(job.state, job.start, job.end, job.gpus, job.cpus),
            std::tuple("RUNNING", At(0), std::nullopt, 2, 1));
  EXPECT_EQ(job.shares.at(0).released, At(105));
  EXPECT_EQ(HeldSpan(job.shares.at(1), {At(0), At(210)}), (TimeSpan{At(100), At(210)}));
}

TEST_F(WorkloadsTest, GoesOnAfterAShortGapAndBeginsAnewAfterALongOne) {
  EXPECT_EQ(See(60, {On("n1", "a", 0, 50, "FAILED")}).state, "FAILED");
  EXPECT_EQ(See(310, {On("n1", "a", 0, 50, "FAILED"), On("n1", "b", 300)}).end, std::nullopt);
  const Job& job = See(410, {On("n1", "b", 300, 400, "COMPLETED")});
  EXPECT_EQ(job.state, "COMPLETED");
  EXPECT_EQ(HeldTime(job.shares.at(0), {At(0), At(400)}), 150s);

  EXPECT_EQ(See(2000, {On("n1", "b", 300, 400, "COMPLETED"), On("n1", "c", 1990)}).shares.at(0).pods.size(),
            1);
  ASSERT_EQ(runs_.size(), 2);
  EXPECT_EQ(std::tuple(runs_[0].job.end, runs_[1].attempt), std::tuple(At(400), 2));
}

TEST_F(WorkloadsTest, TheFirstFailureOrTheLeadersSuccessDecides) {
  EXPECT_EQ(See(60, {On("n1", "a", 0, 50, "COMPLETED"), On("n1", "b", 0, 55, "CANCELLED")}).state,
            "COMPLETED");
  runs_.clear();
  EXPECT_EQ(See(60, {On("n1", "a", 0, 50, "NODE_FAIL"), On("n2", "b", 0, 55, "FAILED")}).state, "NODE_FAIL");
  runs_.clear();
  seen_.job.kind = "Job";
  EXPECT_EQ(See(60, {On("n1", "a", 0, 50, "COMPLETED"), On("n1", "b", 0, 55, "CANCELLED")}).state,
            "CANCELLED");
}

TEST_F(WorkloadsTest, AJobsWordStandsAfterItIsGone) {
  seen_.goes_on = true;
  EXPECT_EQ(See(60, {On("n1", "a", 0, 50, "CANCELLED")}).state, "PENDING");
  seen_.goes_on = false;
  seen_.job.state = "TIMEOUT";
  EXPECT_EQ(See(70, {}).state, "TIMEOUT");
  seen_.job.state.clear();
  const Job& job = See(80, {On("n1", "a", 0, 50, "CANCELLED")});
  EXPECT_EQ(std::tuple(job.state, job.end), std::tuple("TIMEOUT", At(50)));
}

TEST_F(WorkloadsTest, APodThatVanishedEndsWhenItWasLastSeen) {
  See(10, {On("n1", "a", 0)});
  const Job& job = See(5000, {});
  EXPECT_EQ(std::tuple(job.state, job.end, runs_[0].end_estimated), std::tuple("UNKNOWN", At(10), true));
}

TEST_F(WorkloadsTest, CountsEachKillOnce) {
  PlacedPod placed = On("n1", "a", 0);
  placed.pod.oom_kills = 1;
  for (const double killed : {5, 5, 25}) {
    placed.pod.last_oom_kill = At(killed);
    See(30, {placed});
  }
  EXPECT_EQ(runs_[0].job.shares.at(0).pods.at(0).oom_kills, 2);
}

// Plain SQL, since today's writers need today's columns.
TEST_F(WorkloadsTest, ALedgerFromBeforePodsOpensWholeAndMayChangeItsScheduler) {
  const TempFolder folder;
  {
    const Schema sixth{LedgerSchema().application_id, LedgerSchema().migrations.first(6)};
    Database old = Must(Database::Open(folder.Path("ledger"), sixth, Database::IfMissing::kCreate));
    Must(old.Execute(R"(
        INSERT INTO runs (attempt, end_estimated, cluster, job_id, display_id, group_id, sluid, name, user,
                          account, partition, qos, state, reason, start_time, gpus, suspended, phase)
        VALUES (1, 0, 'c', '7', '7', '7', '', 'train', 'ana', 'lab', 'gpu', '', 'RUNNING', '', ?, 1, 5000, ?))",
                     {At(0), std::to_underlying(JobPhase::kActive)}));
    Must(old.Execute("INSERT INTO run_nodes VALUES (1, 0, 'n1', '', 4, NULL, 1, 0, NULL, '3:1')", {}));
    Must(old.Execute("INSERT INTO facts VALUES ('queue_time', ?)", {At(30)}));
  }
  Database database = Must(Database::Open(folder.Path("ledger"), LedgerSchema(), Database::IfMissing::kFail));
  const auto load = [&](std::string_view id) { return Must(LoadRunsOfJob(database, id)).at(0).job; };
  const Job job = load("7");
  EXPECT_EQ(std::tuple(job.name, job.user, job.kind, job.start, job.end, job.suspended, job.phase),
            std::tuple("train", "ana", "", At(0), std::nullopt, 5s, JobPhase::kActive));
  EXPECT_EQ(job.shares, (std::vector<NodeShare>{{.node = "n1", .cpus = 4, .gpus = 1, .grants = {{3, 1}}}}));

  seen_.placed = {On("n1", "a", 40)};
  const std::vector<const Workload*> changed = {&seen_};
  Must(RecordWorkloads(database, changed, {}, At(60)));
  Must(RecordWorkloads(database, {}, {}, At(90)));
  EXPECT_EQ(std::tuple(load("7").end, load("uid").end), std::tuple(At(30), std::nullopt));

  Must(RecordQueue(database, {}, {}, At(120)));
  EXPECT_EQ(std::tuple(load("uid").end, load("uid").shares.at(0).pods.at(0).end), std::tuple(At(90), At(90)));
  Must(RecordWorkloads(database, changed, {}, At(150)));
  EXPECT_EQ(load("uid").state, "RUNNING");
}

}  // namespace
}  // namespace fleetlens
