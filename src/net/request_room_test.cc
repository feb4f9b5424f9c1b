#include "net/request_room.h"

#include <rapidcheck.h>

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr ConnectionId kA{1};
constexpr ConnectionId kB{2};
constexpr ConnectionId kC{3};
constexpr ConnectionId kD{4};

class RequestRoomTest : public testing::Test {
 protected:
  // Whether the request was let grow to `bytes`.
  bool Grow(ConnectionId id, int64_t bytes) {
    if (!room.MayRead(id, now)) return false;
    room.Hold(id, bytes, now);
    return true;
  }

  RequestRoom room{kMiB};
  SteadyTime now;
};

TEST_F(RequestRoomTest, AFullRoomLetsOneFinishAndTheOthersWaitInOrder) {
  ASSERT_TRUE(Grow(kA, kMiB / 2) && Grow(kB, kMiB / 2) && Grow(kC, 1));
  EXPECT_FALSE(Grow(kD, 1));
  EXPECT_FALSE(Grow(kB, kMiB));
  EXPECT_TRUE(Grow(kC, 4 * kMiB));
  room.Complete(kC);
  EXPECT_EQ(room.Next(), std::nullopt) << "what waits for a handler still counts";
  room.Leave(kC);
  EXPECT_EQ(room.Next(), kB);
}

TEST_F(RequestRoomTest, ASenderLagsOnlyWhileAnotherWaits) {
  ASSERT_TRUE(Grow(kA, kMiB) && Grow(kB, kMiB));
  now += 1min;
  EXPECT_THAT(room.Laggards(now), IsEmpty());
  room.Complete(kA);
  ASSERT_FALSE(Grow(kC, 1));
  EXPECT_THAT(room.Laggards(now), ElementsAre(kB));
}

TEST_F(RequestRoomTest, ATrickleLagsAndASteadySenderDoesNot) {
  for (const int64_t pace : {int64_t{100}, RequestRoom::kSlowestBytesPerSecond}) {
    ASSERT_TRUE(Grow(kA, kMiB) && Grow(kA, kMiB));
    ASSERT_FALSE(Grow(kB, 1));
    for (int second = 1; second <= 5; ++second) {
      now += 1s;
      ASSERT_TRUE(Grow(kA, kMiB + second * pace));
    }
    EXPECT_EQ(room.Laggards(now + 100ms).size(), pace == 100 ? 1 : 0);
    room.Leave(kA);
    room.Leave(kB);
  }
}

TEST_F(RequestRoomTest, WaitingIsNoFaultButHasAnEnd) {
  ASSERT_TRUE(Grow(kA, 2 * kMiB));
  room.Complete(kA);
  ASSERT_FALSE(Grow(kB, 1));
  EXPECT_THAT(room.Overdue(now + 19s), IsEmpty());
  now += 20s;
  EXPECT_THAT(room.Overdue(now), ElementsAre(kB));
  EXPECT_THAT(room.Laggards(now), IsEmpty());
  room.Leave(kA);
  ASSERT_TRUE(Grow(kB, 2 * kMiB));
  room.MayRead(kC, now);
  EXPECT_THAT(room.Laggards(now + 1s), IsEmpty());
}

TEST_F(RequestRoomTest, WaitsAddUp) {
  for (int round = 1; round <= 2; ++round) {
    ASSERT_TRUE(Grow(kA, 2 * kMiB));
    room.Complete(kA);
    ASSERT_FALSE(Grow(kB, round));
    now += 10s;
    EXPECT_EQ(room.Overdue(now).size(), round - 1);
    room.Leave(kA);
    ASSERT_TRUE(Grow(kB, round));
  }
}

TEST(RequestRoom, AnyCrowdGetsThroughWithinTheBound) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& sizes) {
    constexpr int64_t kCapacity = 100;
    RequestRoom room(kCapacity);
    std::map<ConnectionId, std::pair<int64_t, int64_t>> unfinished;  // What each has, and its size.
    for (const uint8_t size : sizes) unfinished[ConnectionId{unfinished.size()}] = {0, size + 1};
    std::vector<ConnectionId> whole;
    while (!unfinished.empty()) {
      bool moved = false;
      for (auto request = unfinished.begin(); request != unfinished.end();) {
        auto& [has, size] = request->second;
        if (room.MayRead(request->first, {})) {
          has = std::min(has + 10, size);
          room.Hold(request->first, has, {});
          moved = true;
        }
        RC_ASSERT(room.held_bytes() <= kCapacity * 3 / 2 + 256);
        if (has == size) room.Complete(whole.emplace_back(request->first));
        request = has == size ? unfinished.erase(request) : std::next(request);
      }
      if (moved) continue;
      // The handlers are as slow as they can be: one answers only when nothing else moves.
      RC_ASSERT(!whole.empty());
      room.Leave(whole.back());
      whole.pop_back();
    }
  }));
}

}  // namespace
}  // namespace fleetlens
