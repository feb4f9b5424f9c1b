#include "slurm/ids.h"

#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

TEST(GroupId, IsWhatComesFirst) {
  EXPECT_EQ(GroupId("4_[1-3]"), "4");
  EXPECT_EQ(GroupId("5+1"), "5");
  EXPECT_EQ(GroupId("7"), "7");
}

TEST(CoversArrayTask, FollowsRangesAndSteps) {
  for (const char* id : {"4_3", "4_5", "4_9", "4_12"})
    EXPECT_TRUE(CoversArrayTask("4_[3-9:2,12%5]", id)) << id;
  for (const char* id : {"4_1", "4_4", "4_11", "44_3", "4", "4_x"}) {
    EXPECT_FALSE(CoversArrayTask("4_[3-9:2,12%5]", id)) << id;
  }
}

TEST(CoversArrayTask, IsFalseForOtherForms) {
  EXPECT_FALSE(CoversArrayTask("4_1", "4_1"));
  EXPECT_FALSE(CoversArrayTask("4", "4_1"));
  EXPECT_FALSE(CoversArrayTask("4_[1-3:0]", "4_1"));
}

TEST(CountTasks, FollowsRangesAndSteps) {
  EXPECT_EQ(CountTasks("4_[3-9:2,12%5]"), 5);
  EXPECT_EQ(CountTasks("4_[0-4000000]"), 4000001);
  EXPECT_EQ(CountTasks("4_[1-3,9-5,7...]"), 5);
  for (const char* id : {"4", "4_7", "5+1", "4_[]", ""}) EXPECT_EQ(CountTasks(id), 1) << id;
}

}  // namespace
}  // namespace fleetlens::slurm
