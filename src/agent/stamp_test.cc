#include "agent/stamp.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

TEST(Stamp, LeavesOutJitterAndNothingMore) {
  EXPECT_EQ(StampFor(At(15) + 3ms, At(0), 15s), At(15));
  EXPECT_EQ(StampFor(At(15) - 3ms, At(0), 15s), At(15));
  EXPECT_EQ(StampFor(At(15) + 50ms, At(0), 15s), At(15) + 50ms);
  EXPECT_EQ(StampFor(At(0), At(3600), 15s), At(0));  // The clock was set back.
}

TEST(Stamp, IsAfterOneThatWasMovedAhead) { EXPECT_EQ(StampFor(At(15) - 2ms, At(15), 15s), At(15) + 1ms); }

}  // namespace
}  // namespace fleetlens
