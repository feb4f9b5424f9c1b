#include "slurm/node_state.h"

#include "base/text.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

std::string StatusOf(std::string_view state) {
  SchedulerNode node{.name = "n1"};
  Must(SetNodeState(Split(state, "+"), node));
  return NodeStatus(node);
}

TEST(NodeStatus, IsTheBaseStateUnlessAFlagSaysMore) {
  EXPECT_EQ(StatusOf("idle+cloud+powered_down"), "idle");
  EXPECT_EQ(StatusOf("down+not_responding"), "down");
  EXPECT_EQ(StatusOf("idle+reserved"), "reserved");
  EXPECT_EQ(StatusOf("idle+maintenance+reserved"), "maint");
  EXPECT_EQ(StatusOf("down+reboot_issued"), "reboot");
  EXPECT_EQ(StatusOf("mixed+completing"), "completing");
  EXPECT_EQ(StatusOf("idle+drain+invalid_reg"), "inval");
}

TEST(NodeStatus, TellsWhetherJobsAreLeft) {
  EXPECT_EQ(StatusOf("idle+drain"), "drained");
  EXPECT_EQ(StatusOf("down+drain"), "drained");
  EXPECT_EQ(StatusOf("idle+completing+drain"), "draining");
  EXPECT_EQ(StatusOf("mixed+drain"), "draining");
  EXPECT_EQ(StatusOf("allocated+fail"), "failing");
  EXPECT_EQ(StatusOf("allocated+completing"), "allocated");
  EXPECT_EQ(StatusOf("mixed+maintenance+reserved+reboot_requested"), "mixed");
}

}  // namespace
}  // namespace fleetlens::slurm
