#include "net/connection_roster.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

class ConnectionRosterTest : public testing::Test {
 protected:
  ConnectionId Stranger() {
    const ConnectionId id{++count};
    roster.Add(id, now);
    now += 1s;
    return id;
  }

  ConnectionId Trusted() {
    const ConnectionId id = Stranger();
    roster.Trust(id, now);
    now += 1s;
    return id;
  }

  ConnectionRoster roster{{.connections = 6, .strangers = 4, .unsent_bytes = 100}};
  SteadyTime now;
  uint64_t count = 0;
};

TEST_F(ConnectionRosterTest, StrangersMakeWayForEachOther) {
  Trusted();
  const ConnectionId first = Stranger();
  Stranger();
  Stranger();
  EXPECT_FALSE(roster.IsFull());
  Stranger();
  EXPECT_TRUE(roster.IsFull());
  EXPECT_EQ(roster.Dispensable(now), first);
  roster.Remove(first);
  EXPECT_FALSE(roster.IsFull());
}

TEST_F(ConnectionRosterTest, AmongTheTrustedTheLongestIdleGoesAndNeverOneWithAHandler) {
  const ConnectionId served = Trusted();
  const ConnectionId active = Trusted();
  const ConnectionId idle = Trusted();
  Trusted();
  Trusted();
  Stranger();
  ASSERT_TRUE(roster.AwaitHandler(served));
  roster.AwaitClient(active, 0, now);
  EXPECT_TRUE(roster.IsFull());
  EXPECT_EQ(roster.Dispensable(now), idle);
}

TEST_F(ConnectionRosterTest, ANewcomerGetsTimeToSpeak) {
  roster.Add(ConnectionId{1}, now);
  EXPECT_EQ(roster.Dispensable(now + 99ms), std::nullopt);
  EXPECT_EQ(roster.Dispensable(now + 100ms), ConnectionId{1});
}

TEST_F(ConnectionRosterTest, FewStrangersMayWaitForHandlers) {
  const ConnectionId first = Stranger();
  const ConnectionId second = Stranger();
  EXPECT_TRUE(roster.AwaitHandler(first));
  EXPECT_FALSE(roster.AwaitHandler(second));
  EXPECT_TRUE(roster.AwaitHandler(Trusted()));
  roster.AwaitClient(first, 0, now);
  EXPECT_TRUE(roster.AwaitHandler(second));
}

TEST_F(ConnectionRosterTest, TheSlowestReaderGoesWhileTooMuchIsUnsent) {
  Stranger();
  const ConnectionId reading = Stranger();
  const ConnectionId stalled = Trusted();
  const ConnectionId newest = Stranger();
  roster.AwaitClient(reading, 50, now);
  roster.AwaitClient(stalled, 50, now + 1s);
  roster.AwaitClient(reading, 50, now + 2s);
  EXPECT_EQ(roster.SlowestReader(reading), std::nullopt);
  roster.AwaitClient(newest, 500, now + 3s);
  EXPECT_EQ(roster.SlowestReader(newest), stalled);
  roster.Remove(stalled);
  roster.Remove(reading);
  EXPECT_EQ(roster.SlowestReader(newest), std::nullopt);
}

}  // namespace
}  // namespace fleetlens
