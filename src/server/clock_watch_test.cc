#include "server/clock_watch.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

class ClockWatchTest : public testing::Test {
 protected:
  bool Refuses(const std::string& node, Duration ahead) {
    return watch_.NoteAndRefuse(node, now_ + ahead, now_ + ahead, now_);
  }

  ClockWatch watch_;
  Time now_ = At(0);
};

TEST_F(ClockWatchTest, ABacklogIsNoSlowClock) {
  for (const std::string node : {"n1", "n2", "n3"}) EXPECT_FALSE(Refuses(node, 0s));
  EXPECT_FALSE(watch_.NoteAndRefuse("told", now_ - 1h, now_, now_));
  EXPECT_FALSE(watch_.NoteAndRefuse("untold", now_ - 1h, std::nullopt, now_));
  for (const auto& [node, clock] : watch_.Recent(now_)) EXPECT_EQ(clock.error(), 0s) << node;
}

TEST_F(ClockWatchTest, ASlowClockIsRefusedOnlyWhileMostAgreeWithTheServer) {
  EXPECT_FALSE(Refuses("n1", 0s));
  EXPECT_FALSE(Refuses("slow", -1h));
  EXPECT_FALSE(Refuses("n2", 0s));
  EXPECT_TRUE(Refuses("slow", -1h));
  EXPECT_TRUE(watch_.Recent(now_).at("slow").dropped);
  EXPECT_FALSE(Refuses("slow", -9min));

  now_ += 1h;  // The server's is set ahead.
  for (const std::string node : {"n1", "n2", "slow"}) EXPECT_FALSE(Refuses(node, -1h));
}

TEST_F(ClockWatchTest, ScrapedNodesDoNotVouchForTheServer) {
  for (const std::string node : {"n1", "n2", "n3"})
    EXPECT_FALSE(watch_.NoteAndRefuse(node, now_, std::nullopt, now_));
  EXPECT_FALSE(Refuses("pushing", -1h));
}

TEST_F(ClockWatchTest, StampsAloneProveAFastClock) {
  EXPECT_FALSE(watch_.NoteAndRefuse("n1", now_ + 1h, std::nullopt, now_));
  EXPECT_EQ(watch_.Recent(now_).at("n1").error(), 1h);
  EXPECT_TRUE(watch_.Recent(now_).at("n1").dropped);
  EXPECT_TRUE(watch_.Recent(now_ + 7min).empty());
}

}  // namespace
}  // namespace fleetlens
