#include "store/ledger/run_table.h"

#include "store/ledger/run_search.h"
#include "store/ledger/schema.h"
#include "store/ledger/usage_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RunTableTest : public testing::Test {
 protected:
  int64_t Save(const Job& job, std::optional<double> efficiency = {}) {
    const int64_t id = Must(SaveRun(database_, {.job = job}));
    Must(SaveUsage(database_, id, {.revision = 1, .headline = {.cpu_efficiency = efficiency}}));
    return id;
  }

  // Every page of a search, two runs at a time.
  std::vector<std::string> Find(RunSearch search) {
    std::vector<std::string> ids;
    search.limit = 2;
    do {
      const RunPage page = Must(SearchRuns(database_, search, At(1000)));
      for (const ListedRun& item : page.items) ids.push_back(item.run.job.job_id);
      search.cursor = page.next_cursor;
    } while (!search.cursor.empty());
    return ids;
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

TEST_F(RunTableTest, SearchFiltersSortsAndPages) {
  Save({.job_id = "1",
        .user = "ann",
        .partition = "gpu",
        .start = At(10),
        .end = At(20),
        .shares = {{.node = "n1"}}},
       0.5);
  Save({.job_id = "2", .user = "b\"ob", .partition = "gpu2", .start = At(10), .shares = {{.node = "n2"}}},
       0.1);
  Save({.job_id = "3", .user = "ann", .partition = "cpu,gpu", .state = "PENDING", .submit = At(30)});
  Save({.job_id = "10", .user = "cy", .start = At(5), .end = At(40), .shares = {{.node = "n1"}}}, 0.5);

  EXPECT_THAT(Find({}), ElementsAre("3", "2", "1", "10"));
  EXPECT_THAT(Find({.sort = "id"}), ElementsAre("10", "3", "2", "1"));
  EXPECT_THAT(Find({.sort = "cpu"}), ElementsAre("10", "1", "2", "3"));
  EXPECT_THAT(Find({.sort = "cpu", .descending = false}), ElementsAre("2", "1", "10", "3"));
  EXPECT_THAT(Find({.sort = "elapsed"}), ElementsAre("2", "10", "1", "3"));
  EXPECT_THAT(Find({.users = {"b\"ob", "cy"}}), ElementsAre("2", "10"));
  EXPECT_THAT(Find({.users = {"' OR 1=1 --"}}), ElementsAre());
  EXPECT_THAT(Find({.partitions = {"gpu"}}), ElementsAre("3", "1"));
  EXPECT_THAT(Find({.users = {"ann"}, .nodes = {"n1"}}), ElementsAre("1"));
  EXPECT_THAT(Find({.since = At(21), .until = At(30)}), ElementsAre("2", "10"));
  EXPECT_THAT(ErrorOf(SearchRuns(database_, {.sort = "memroy"}, At(0))), HasSubstr("'memory'"));
}

TEST_F(RunTableTest, SearchesFindTheSameWhicheverIndexTheyTake) {
  constexpr int kRuns = 6000;  // The first three are rare in every way.
  for (int i = 0; i < kRuns; ++i) {
    const std::string kind = i < 3 ? "rare" : "usual";
    Save({.job_id = std::to_string(i),
          .user = kind,
          .account = kind,
          .state = kind,
          .start = At(i),
          .end = At(i + 1)});
  }
  const auto expect = [&](RunSearch search, int count, int newest) {
    EXPECT_EQ(Must(CountRuns(database_, search, At(kRuns))), count);
    for (const char* sort : {"start", "id"}) {
      search.sort = sort;
      EXPECT_EQ(Must(SearchRuns(database_, search, At(kRuns))).items.at(0).run.job.job_id,
                std::to_string(newest));
    }
  };
  for (const auto list : {&RunSearch::users, &RunSearch::accounts, &RunSearch::states}) {
    const auto with = [&](RunSearch search, std::vector<std::string> values) {
      search.*list = std::move(values);
      return search;
    };
    expect(with({.since = At(2)}, {"rare"}), 2, 2);
    expect(with({.until = At(kRuns - 1)}, {"usual"}), kRuns - 4, kRuns - 2);
    expect(with({.since = At(0)}, {"rare", "usual"}), kRuns, kRuns - 1);
    expect(with({.since = At(kRuns - 1)}, {"usual"}), 2, kRuns - 1);
  }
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
