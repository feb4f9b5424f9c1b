#include "store/ledger/run_search.h"

#include <algorithm>
#include <random>

#include "store/ledger/run_table.h"
#include "store/ledger/schema.h"
#include "store/ledger/usage_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RunSearchTest : public testing::Test {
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

TEST_F(RunSearchTest, SearchFiltersSortsAndPages) {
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

TEST_F(RunSearchTest, ANameIsFoundByAnyPartInEitherCaseWithoutWildcards) {
  Save({.job_id = "1", .name = "Train_100%", .start = At(1), .end = At(2)});
  Save({.job_id = "2", .name = "train-1000", .start = At(2), .end = At(3)});
  Save({.job_id = "3", .name = R"(pre\TRAIN)", .start = At(3)});

  EXPECT_THAT(Find({.name = "tRaIn"}), ElementsAre("3", "2", "1"));
  EXPECT_THAT(Find({.name = "n_1"}), ElementsAre("1"));
  EXPECT_THAT(Find({.name = "0%"}), ElementsAre("1"));
  EXPECT_THAT(Find({.name = R"(\)"}), ElementsAre("3"));
}

TEST_F(RunSearchTest, RunsAreFoundHoweverTheyCameToHaveEnded) {
  const Job cancelled{.job_id = "1", .name = "never", .partition = "a,b", .submit = At(1), .end = At(2)};
  Must(SaveRuns(database_, std::vector<fleetlens::Run>(64, {.job = cancelled})));
  fleetlens::Run run{.job = {.job_id = "2", .name = "first", .partition = "c", .start = At(1)}};
  run.id = Must(SaveRun(database_, run));
  run.job.end = At(2);
  Must(SaveRun(database_, run));
  run.job.name = "second";
  Must(SaveRun(database_, run));

  EXPECT_EQ(Must(CountRuns(database_, {.name = "never"}, At(3))), 64);
  EXPECT_EQ(Must(CountRuns(database_, {.partitions = {"b", "c"}}, At(3))), 65);
  EXPECT_THAT(Find({.name = "first"}), ElementsAre());
  EXPECT_THAT(Find({.name = "second"}), ElementsAre("2"));
}

// Plain SQL, since today's writers need today's tables.
TEST_F(RunSearchTest, RunsFromBeforeTheIndexesAreFound) {
  const TempFolder folder;
  {
    const Schema ninth{LedgerSchema().application_id, LedgerSchema().migrations.first(9)};
    Database old = Must(Database::Open(folder.Path("ledger"), ninth, Database::IfMissing::kCreate));
    Must(old.Execute(R"(
        INSERT INTO runs (attempt, end_estimated, cluster, job_id, display_id, group_id, sluid, name, user,
                          account, partition, qos, state, reason, start_time, end_time, suspended, phase)
        VALUES (1, 0, 'c', '7', '7', '7', '', 'train', 'ana', 'lab', 'gpu', '', 'FAILED', '', 1, 2, 0, 3))"));
  }
  Database database = Must(Database::Open(folder.Path("ledger"), LedgerSchema(), Database::IfMissing::kFail));
  EXPECT_EQ(Must(CountRuns(database, {.name = "rain"}, At(3))), 1);
  EXPECT_EQ(Must(CountRuns(database, {.partitions = {"gpu"}}, At(3))), 1);
}

// Enough runs for every way of finding a page, each checked against sorting them all here.
class ManyRunsTest : public RunSearchTest {
 protected:
  static constexpr int kRuns = 18'000;
  static constexpr int kLimit = 7;
  const Time now_ = At(2 * kRuns);

  // Three are rare in every way, the first third is "old", and the last few have not ended.
  void SetUp() override {
    std::minstd_rand random(1);
    const auto figure = [&]() -> std::optional<int> {
      const int drawn = static_cast<int>(random() % 5000);
      return drawn < 4000 ? std::optional(drawn) : std::nullopt;
    };
    Must(database_.Transaction([&] {
      for (int i = 0; i < kRuns; ++i) {
        std::string kind = i < kRuns / 3 ? "old" : "new";
        if (i < 3) kind = "rare";
        ListedRun& item = runs_.emplace_back();
        item.run.job = {.job_id = std::to_string(i),
                        .name = fmt::format("{}-{}", kind, i % 100),
                        .user = kind,
                        .account = kind,
                        .partition = kind,
                        .state = kind,
                        .submit = At(i - i % 6),
                        .start = At(i - i % 2),
                        .gpus = i % 9};
        if (i < kRuns - 20) item.run.job.end = At(i + figure().value_or(0));
        item.headline = {.coverage = figure(),
                         .cpu_efficiency = figure(),
                         .memory_peak_bytes = figure(),
                         .accelerator_utilization = figure()};
        item.run.id = Must(SaveRun(database_, item.run));
        Must(SaveUsage(database_, item.run.id, {.revision = 1, .headline = item.headline}));
      }
      return Status();
    }));
  }

  static bool Passes(const Job& job, const RunSearch& search) {
    for (const auto* list : {&search.users, &search.accounts, &search.partitions, &search.states}) {
      if (!list->empty() && std::ranges::count(*list, job.user) == 0) return false;
    }
    return job.name.contains(search.name) && job.end.value_or(Time::max()) >= search.since &&
           job.start < search.until.value_or(Time::max());
  }

  std::optional<double> Figure(const ListedRun& item, std::string_view key) const {
    const Job& job = item.run.job;
    const auto millis = [](Time time) { return static_cast<double>(UnixMillis(time)); };
    if (key == "start") return millis(*job.start);
    if (key == "submit") return millis(*job.submit);
    if (key == "end") return job.end ? std::optional(millis(*job.end)) : std::nullopt;
    if (key == "elapsed") return millis(job.end.value_or(now_)) - millis(*job.start);
    if (key == "id") return std::stod(job.job_id);
    if (key == "gpus") return job.gpus;
    if (key == "cpu") return item.headline.cpu_efficiency;
    if (key == "memory") return item.headline.memory_peak_bytes;
    return key == "gpu" ? item.headline.accelerator_utilization : item.headline.coverage;
  }

  // The count, and as many pages as asked for.
  void Check(RunSearch search, int pages) {
    const int sign = search.descending ? -1 : 1;
    std::vector<std::pair<double, int64_t>> order;
    for (const ListedRun& item : runs_) {
      if (!Passes(item.run.job, search)) continue;
      order.emplace_back(sign * Figure(item, search.sort).value_or(sign * 1e99), sign * item.run.id);
    }
    EXPECT_EQ(Must(CountRuns(database_, search, now_)), std::ssize(order));
    std::ranges::sort(order);
    order.resize(std::min(order.size(), static_cast<size_t>(pages * search.limit)));
    std::vector<int64_t> expected;
    expected.reserve(order.size());
    for (const auto& [figure, id] : order) expected.push_back(sign * id);

    std::vector<int64_t> found;
    do {
      const RunPage page = Must(SearchRuns(database_, search, now_));
      for (const ListedRun& item : page.items) found.push_back(item.run.id);
      search.cursor = page.next_cursor;
    } while (!search.cursor.empty() && --pages > 0);
    EXPECT_EQ(found, expected) << "by " << search.sort << (search.descending ? ", descending" : "");
  }

  void CheckBothWays(RunSearch search, std::string_view key) {
    search.sort = key;
    search.limit = kLimit;
    for (const bool descending : {false, true}) {
      search.descending = descending;
      Check(search, 2);
    }
  }

  std::vector<ListedRun> runs_;
};

TEST_F(ManyRunsTest, EveryOrderIsRightWithAndWithoutAFilter) {
  for (const std::string_view key : RunSortKeys()) {
    CheckBothWays({}, key);
    CheckBothWays({.users = {"old"}}, key);
  }
}

TEST_F(ManyRunsTest, EveryFilterIsRightWhetherFewOrManyPass) {
  for (const std::string_view key : {"start", "id"}) {
    for (const auto list :
         {&RunSearch::users, &RunSearch::accounts, &RunSearch::partitions, &RunSearch::states}) {
      for (const std::vector<std::string>& values :
           {std::vector<std::string>{"rare"}, {"new"}, {"rare", "old"}}) {
        RunSearch search;
        search.*list = values;
        CheckBothWays(search, key);
      }
    }
    for (const char* name : {"rare", "old", "new", "-42", "none"}) CheckBothWays({.name = name}, key);
    CheckBothWays({.partitions = {"new"}, .name = "-1", .since = At(kRuns)}, key);
    CheckBothWays({.states = {"old"}, .since = At(2), .until = At(kRuns / 10.0)}, key);
  }
}

TEST_F(ManyRunsTest, PagesGoOnIntoTheRunsWithoutTheFigure) {
  Check({.sort = "gpu", .limit = 1000}, kRuns / 1000);
}

}  // namespace
}  // namespace fleetlens
