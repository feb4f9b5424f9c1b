#include "prom/stale_tracker.h"

#include <cmath>

#include "prom/remote_write.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

std::string Collection(std::initializer_list<std::string_view> names, int second) {
  MetricSet metrics;
  for (const std::string_view name : names) metrics.Add(Gauge(name, ""), {{"UUID", "u"}}, 1);
  WriteRequestBuilder builder;
  builder.Add(metrics, {}, At(second));
  return std::string(builder.message());
}

std::vector<std::string> Events(std::string_view body) {
  std::vector<std::string> events;
  Must(DecodeMessage(Must(DecompressBody(body)), [&](const WrittenSeries& series) {
    const auto [time, value] = series.samples.at(0);
    events.push_back(fmt::format("{}{}@{}", series.Find(kMetricNameLabel), std::isnan(value) ? " ends" : "",
                                 Seconds(time - At(0))));
  }));
  return events;
}

class StaleTrackerTest : public testing::Test {
 protected:
  std::vector<std::string> Follow(std::initializer_list<std::string_view> names, int second,
                                  std::string_view last_readings = "") {
    return Events(tracker_.Follow(last_readings, Collection(names, second), At(second)));
  }

  StaleTracker tracker_{[](std::string_view metric) { return metric == "job"; }};
};

TEST_F(StaleTrackerTest, ASeriesThatLeavesIsMarkedOnce) {
  EXPECT_THAT(Follow({"a", "b"}, 1), ElementsAre("a@1", "b@1"));
  EXPECT_THAT(Follow({"c", "a"}, 2), ElementsAre("c@2", "a@2", "b ends@2"));
  EXPECT_THAT(Follow({"a"}, 3), ElementsAre("a@3", "c ends@3"));
  EXPECT_THAT(Follow({"a", "b", "job"}, 4), ElementsAre("a@4", "b@4", "job@4"));
  EXPECT_THAT(Events(tracker_.End(At(5))), ElementsAre("a ends@5", "b ends@5", "job ends@5"));
  EXPECT_EQ(tracker_.End(At(6)), "");
}

TEST_F(StaleTrackerTest, AJobIsMarkedOnlyAfterItsLastReading) {
  Follow({"a", "job"}, 10);
  EXPECT_THAT(Follow({"a"}, 20), ElementsAre("a@20"));
  EXPECT_THAT(Follow({"a"}, 30, Collection({"job"}, 15)), ElementsAre("job@15", "a@30", "job ends@30"));
  EXPECT_THAT(Events(tracker_.End(At(40))), ElementsAre("a ends@40"));
}

TEST_F(StaleTrackerTest, ALastReadingThatWasSentIsNotSentAgain) {
  Follow({"job"}, 10);
  EXPECT_THAT(Follow({}, 20, Collection({"job"}, 10)), ElementsAre("job ends@20"));
}

TEST_F(StaleTrackerTest, AJobBetweenTwoCollectionsIsSentAndEnded) {
  EXPECT_THAT(Follow({}, 20, Collection({"job"}, 20)), ElementsAre("job@20", "job ends@20.001"));
}

TEST_F(StaleTrackerTest, ARequeuedJobGoesOn) {
  Follow({"job"}, 10);
  EXPECT_THAT(Follow({"job"}, 20, Collection({"job"}, 15)), ElementsAre("job@15", "job@20"));
}

TEST_F(StaleTrackerTest, AJobWithoutALastReadingIsForgottenInTime) {
  Follow({"job"}, 10);
  Follow({}, 400);
  EXPECT_EQ(tracker_.End(At(410)), "");
}

}  // namespace
}  // namespace fleetlens
