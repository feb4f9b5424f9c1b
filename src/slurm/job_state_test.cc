#include "slurm/job_state.h"

#include "base/text.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

std::pair<std::string_view, JobPhase> Parse(std::string_view words) {
  const JobState state = Must(ParseJobState(Split(words, "+")));
  return {state.word, state.phase};
}

TEST(ParseJobState, WeighsFlagsAgainstTheBaseState) {
  using enum JobPhase;
  using testing::Pair;
  EXPECT_THAT(Parse("PENDING+COMPLETING+REQUEUED"), Pair("COMPLETING", kCompleting));
  EXPECT_THAT(Parse("CANCELLED+COMPLETING"), Pair("COMPLETING", kCompleting));
  EXPECT_THAT(Parse("CANCELLED+CONFIGURING"), Pair("CANCELLED", kFinished));
  EXPECT_THAT(Parse("RUNNING+CONFIGURING"), Pair("CONFIGURING", kWaiting));
  EXPECT_THAT(Parse("RUNNING+SOME_NEW_FLAG"), Pair("RUNNING", kActive));
  EXPECT_THAT(Parse("PENDING+REQUEUE_HOLD"), Pair("REQUEUE_HOLD", kWaiting));
  EXPECT_THAT(Parse("REQUEUED"), Pair("REQUEUED", kWaiting));
  EXPECT_THAT(Parse("SIGNALING"), Pair("SIGNALING", kActive));
}

TEST(ParseJobState, DoesNotGuess) {
  EXPECT_EQ(ErrorOf(ParseJobState("DOZING")), "'DOZING' is not a known job state");
}

TEST(MeaningfulExit, KeepsOnlyWhatTheProgramDid) {
  const auto exit = [](std::string_view state, int status) {
    return MeaningfulExit(Must(ParseJobState(state)), DecodeWaitStatus(status));
  };
  EXPECT_EQ(exit("COMPLETED", 0), Exit{.code = 0});
  EXPECT_EQ(exit("FAILED", 768), Exit{.code = 3});
  EXPECT_EQ(exit("FAILED", 128 + 11), Exit{.signal = 11});
  EXPECT_EQ(exit("FAILED", 4021), Exit());
  EXPECT_EQ(exit("FAILED", 0), Exit());
  EXPECT_EQ(exit("OUT_OF_MEMORY", 253), Exit());
  EXPECT_EQ(exit("TIMEOUT", 15), Exit());
  EXPECT_EQ(exit("RUNNING", 0), Exit());
}

}  // namespace
}  // namespace fleetlens::slurm
