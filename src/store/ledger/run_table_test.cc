#include "store/ledger/run_table.h"

#include "store/ledger/schema.h"
#include "store/ledger/usage_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

class RunTableTest : public testing::Test {
 protected:
  // With a summary that is up to date.
  int64_t Save(const Job& job) {
    const int64_t id = Must(SaveRun(database_, {.job = job}));
    Must(SaveUsage(database_, id, {.revision = 1}));
    return id;
  }

  Database database_ = Must(Database::Open(":memory:", LedgerSchema(), Database::IfMissing::kCreate));
};

TEST_F(RunTableTest, EveryFieldMakesTheRoundTrip) {
  const NodeShare share{"n1", {"host", "192.0.2.1"}, 2, 3, 4, {{5, 0.25}, {6, 1}}, true};
  fleetlens::Run run{0, 2, true, {"c",
                                  "12",
                                  "4_1",
                                  "4",
                                  "sX",
                                  1,
                                  "'; DROP\n日",
                                  "u",
                                  "a",
                                  "p",
                                  "q",
                                  JobPhase::kFinished,
                                  "FAILED",
                                  "r",
                                  7,
                                  9,
                                  At(1),
                                  At(2),
                                  At(3),
                                  4min,
                                  5,
                                  6,
                                  7,
                                  2,
                                  {share, {.node = "n0"}}}};
  run.id = Must(SaveRun(database_, run));
  EXPECT_TRUE(Must(LoadRun(database_, run.id)) == run);
  run.job.state = "TIMEOUT";
  Must(SaveRun(database_, run));
  EXPECT_TRUE(Must(LoadRunsOfGroup(database_, "4")) == std::vector{run});
}

TEST_F(RunTableTest, NewSamplesMakeOnlyTheirRunsStale) {
  const int64_t hit = Save({.start = At(10), .end = At(20), .shares = {{.node = "n1", .aliases = {"host"}}}});
  Save({.start = At(30), .end = At(40), .shares = {{.node = "host"}}});
  Save({.start = At(10), .end = At(20), .shares = {{.node = "n2"}}});
  Must(MarkHostStale(database_, "host", {At(15), At(25)}));
  EXPECT_THAT(Must(LoadRunsToRefresh(database_, At(50))), ElementsAre(hit));
  EXPECT_EQ(Must(LoadUsage(database_, hit)).stale_from, At(15));
}

TEST_F(RunTableTest, ARefreshThatWasOvertakenLeavesTheRunStale) {
  const int64_t id = Save({.start = At(10), .end = At(20), .shares = {{.node = "n1"}}});
  const int64_t revision = Must(LoadUsage(database_, id)).revision;
  Must(MarkRunStale(database_, id, At(12)));
  Must(SaveUsage(database_, id, {.revision = revision}));
  EXPECT_THAT(Must(LoadRunsToRefresh(database_, At(50))), ElementsAre(id));
}

}  // namespace
}  // namespace fleetlens
