#include "server/clock_watch.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

using enum SampleFate;

class ClockWatchTest : public testing::Test {
 protected:
  SampleFate Fate(const std::string& node, Duration ahead) {
    return watch_.Note(node, now_ + ahead, now_ + ahead, now_).fate;
  }

  ClockWatch watch_;
  Time now_ = At(0);
};

TEST_F(ClockWatchTest, ABacklogIsNoSlowClock) {
  for (const std::string node : {"n1", "n2", "n3"}) EXPECT_EQ(Fate(node, 0s), kKept);
  EXPECT_EQ(watch_.Note("told", now_ - 1h, now_, now_).fate, kKept);
  EXPECT_EQ(watch_.Note("untold", now_ - 1h, std::nullopt, now_).fate, kKept);
  for (const auto& [node, clock] : watch_.Recent(now_)) EXPECT_EQ(clock.error(), 0s) << node;
}

TEST_F(ClockWatchTest, ASlowClockIsRefusedOnlyWhileMostAgreeWithTheServer) {
  EXPECT_EQ(Fate("n1", 0s), kKept);
  EXPECT_EQ(Fate("slow", -1h), kKept);
  EXPECT_EQ(Fate("n2", 0s), kKept);
  EXPECT_EQ(Fate("slow", -1h), kDropped);
  EXPECT_EQ(watch_.Recent(now_).at("slow").fate, kDropped);
  EXPECT_EQ(Fate("slow", -9min), kKept);

  now_ += 1h;  // The server's is set ahead.
  for (const std::string node : {"n1", "n2", "slow"}) EXPECT_EQ(Fate(node, -1h), kKept);
}

TEST_F(ClockWatchTest, WhatCannotBeStoredWaitsUntilMostAgreeWithTheServer) {
  EXPECT_EQ(Fate("fast", 1h), kPutOff);
  EXPECT_EQ(Fate("very slow", -25h), kPutOff);
  for (const std::string node : {"n1", "n2", "n3"}) EXPECT_EQ(Fate(node, 0s), kKept);
  EXPECT_EQ(Fate("fast", 1h), kDropped);
  EXPECT_EQ(Fate("very slow", -25h), kDropped);

  now_ -= 1h;  // The server's is set back.
  for (const std::string node : {"n1", "n2", "n3"}) EXPECT_EQ(Fate(node, 1h), kPutOff);
}

TEST_F(ClockWatchTest, ScrapedNodesDoNotVouchForTheServer) {
  for (const std::string node : {"n1", "n2", "n3"})
    EXPECT_EQ(watch_.Note(node, now_, std::nullopt, now_).fate, kKept);
  EXPECT_EQ(Fate("pushing", -1h), kKept);
}

TEST_F(ClockWatchTest, StampsAloneProveAFastClock) {
  EXPECT_EQ(watch_.Note("n1", now_ + 1h, std::nullopt, now_).fate, kDropped);
  EXPECT_EQ(watch_.Recent(now_).at("n1").error(), 1h);
  EXPECT_TRUE(watch_.Recent(now_ + 7min).empty());
}

}  // namespace
}  // namespace fleetlens
