#include "store/series/series_store.h"

#include <rapidcheck.h>

#include "model/signal_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr double kHour = 3600;

// A store that can be crashed, with one series of watts.
class Subject {
 public:
  Subject() { Crash(); }

  void Crash() {
    store.reset();
    store = Must(SeriesStore::Open(folder.path(), At(0)));
  }

  void Put(double seconds, int64_t value, std::string_view metric = "DCGM_FI_DEV_POWER_USAGE",
           std::string_view key = "GPU-a") const {
    const NodeBatch batch{"n1", {key}, {{FindSignalRow(metric)->id, 0, At(seconds), value}}};
    Must(store->Append({&batch, 1}));
  }

  void Checkpoint() const {
    Must(store->Checkpoint(At(0), [](const SeriesChanges&) { return Status(); }));
  }

  std::vector<Series> Read(Duration step = 1ms) const {
    return Must(store->ReadAll({.nodes = {"n1"}, .span = {At(0), At(100 * kHour)}, .step = step}));
  }

  std::vector<std::pair<double, double>> Points() const {
    std::vector<std::pair<double, double>> points;
    for (const Series& series : Read()) {
      for (const Bucket& bucket : series.buckets)
        points.emplace_back(Seconds(bucket.first_time - At(0)), bucket.sum);
    }
    return points;
  }

  TempFolder folder;
  std::unique_ptr<SeriesStore> store;
};

TEST(SeriesStore, FirstValueWinsThroughAnyOrderOfCheckpointsAndCrashes) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& steps) {
    Subject subject;
    std::map<double, double> expected;
    int value = 0;
    for (const uint8_t step : steps) {
      if (step % 23 == 22) {
        subject.Checkpoint();
      } else if (step % 23 == 21) {
        subject.Crash();
      } else {
        subject.Put(step % 23 * 600, ++value);
        expected.emplace(step % 23 * 600, value);
      }
    }
    RC_ASSERT((subject.Points() == std::vector<std::pair<double, double>>(expected.begin(), expected.end())));
  }));
}

TEST(SeriesStore, AnAppendThatMustMakeALogIsNotAtOnce) {
  const Subject subject;
  EXPECT_FALSE(subject.store->AppendsAtOnce());
  subject.Put(1, 1);
  Must(subject.store->Sync());
  EXPECT_TRUE(subject.store->AppendsAtOnce());
  subject.Checkpoint();
  EXPECT_FALSE(subject.store->AppendsAtOnce());
}

TEST(SeriesStore, BucketsAreAlignedAndEmptyOnesAbsent) {
  const Subject subject;
  for (const auto& [seconds, value] : {std::pair{10, 5}, {20, 9}, {59, 1}, {180, 4}})
    subject.Put(seconds, value);
  const std::vector<Bucket> buckets = subject.Read(1min).at(0).buckets;
  ASSERT_EQ(buckets.size(), 2);
  const Bucket& first = buckets[0];
  EXPECT_THAT(std::vector({first.min, first.max, first.sum, first.first, first.last}),
              ElementsAre(1, 9, 15, 5, 1));
  EXPECT_EQ(first.count, 3);
  EXPECT_EQ(buckets[1].first_time, At(180));
}

TEST(SeriesStore, ARecentSpanHasItsSamplesWhateverOrderTheyCameIn) {
  EXPECT_TRUE(rc::check([](std::vector<uint8_t> seconds, uint8_t from, bool in_order) {
    if (in_order) std::ranges::sort(seconds);
    Subject subject;
    std::map<Time, double> expected;
    int64_t value = 0;
    for (const uint8_t second : seconds) {
      value = (value + 4999) % 10'000;
      subject.Put(second, value);
      if (second >= from) expected.emplace(At(second), value);
      if (second % 31 == 0) subject.Checkpoint();
      if (second % 53 == 0) subject.Crash();
      if (second % 7 == 0) Must(subject.store->Expire({}, At(kHour)));
    }
    std::map<Time, double> found;
    for (const Series& series :
         Must(subject.store->ReadAll({.nodes = {"n1"}, .span = {At(from), At(256)}}))) {
      for (const Bucket& bucket : series.buckets) found[bucket.first_time] = bucket.sum;
    }
    RC_ASSERT(found == expected);
  }));
}

TEST(SeriesStore, StockSeriesAreReadOnlyWhereOursAreAbsent) {
  const Subject subject;
  subject.Put(1, 100, "node_cpu_seconds_total", std::string("\x1f") + "0\x1fuser");
  EXPECT_THAT(subject.Read().at(0).details, ElementsAre("0", "user"));
  subject.Put(1, 700, "fleetlens_node_cpu_busy_seconds_total", "");
  EXPECT_THAT(subject.Points(), ElementsAre(Pair(1, 7)));
}

TEST(SeriesStore, AFailedCheckpointLosesNeitherSamplesNorNewsOfThem) {
  Subject subject;
  subject.Put(1, 1);
  EXPECT_FALSE(
      subject.store->Checkpoint(At(0), [](const SeriesChanges&) { return Status(Invalid("ledger full")); }));
  subject.Put(2, 2);
  EXPECT_THAT(subject.Points(), ElementsAre(Pair(1, 1), Pair(2, 2)));
  EXPECT_TRUE(subject.store->WantsCheckpoint(At(0)));

  subject.Crash();
  SeriesChanges changes;
  Must(subject.store->Checkpoint(
      At(0), [&](const SeriesChanges& reported) { return changes = reported, Status(); }));
  EXPECT_EQ(changes["n1"], (TimeSpan{At(1), At(2) + 1ms}));
  EXPECT_THAT(Must(ListFolder(subject.folder.Path("log"))), ElementsAre());
  EXPECT_THAT(subject.Points(), ElementsAre(Pair(1, 1), Pair(2, 2)));
}

TEST(SeriesStore, ExpiresByAgeAndThenBySize) {
  const Subject subject;
  for (int hour = 1; hour <= 9; hour += 2) subject.Put(hour * kHour, hour);
  subject.Checkpoint();
  const int64_t four_files = Must(subject.store->Expire({.age = 8h}, At(10 * kHour)));
  EXPECT_EQ(subject.Points().front().second, 3);
  Must(subject.store->Expire({.bytes = four_files - 1}, At(10 * kHour)));
  EXPECT_EQ(subject.Points().front().second, 5);
  EXPECT_GT(Must(subject.store->Expire({.bytes = 1}, At(10 * kHour))), 1);
  EXPECT_THAT(subject.Points(), ElementsAre(Pair(9 * kHour, 9)));
}

TEST(SeriesStore, ADamagedFileCostsOnlyItsOwnHours) {
  Subject subject;
  subject.Put(1 * kHour, 1);
  subject.Put(3 * kHour, 3);
  subject.Checkpoint();
  subject.Crash();  // Until then they are in memory too.
  subject.folder.Write("2026-01-01T00.db", std::string(5000, 'x'));
  EXPECT_THAT(subject.Points(), ElementsAre(Pair(3 * kHour, 3)));
  EXPECT_TRUE(PathExists(subject.folder.Path("2026-01-01T00.db.damaged")));
}

TEST(SeriesStore, RefusesALogOfANewerFormat) {
  const TempFolder folder = {{"log/000000000001.log", "fleetlens series log 2\n"}};
  EXPECT_THAT(ErrorOf(SeriesStore::Open(folder.path(), At(0))), HasSubstr("newer fleetlens"));
}

}  // namespace
}  // namespace fleetlens
