#include "base/subprocess.h"

#include <numeric>

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

Command Shell(std::string script) {
  return {{"/bin/sh", "-c", std::move(script)}, {"PATH=/usr/bin:/bin", "GREETING=hi"}};
}

TEST(Subprocess, GivesBothStreamsAndTheStatus) {
  const CommandOutput result =
      Must(RunCommand(Shell("head -c 300000 /dev/zero; echo $GREETING$HOME >&2; exit 3"), 1min));
  EXPECT_EQ(result.output.size(), 300000);
  EXPECT_EQ(result.errors, "hi\n");
  EXPECT_EQ(result.exit_status, 3);
}

TEST(Subprocess, PassesOutputOnAsItComes) {
  std::vector<size_t> sizes;
  const CommandOutput result =
      Must(RunCommand(Shell("head -c 3000000 /dev/zero; echo $GREETING >&2"), 1min, {},
                      [&](std::string_view piece) { sizes.push_back(piece.size()); }));
  EXPECT_EQ(std::reduce(sizes.begin(), sizes.end()), 3000000);
  EXPECT_THAT(sizes, testing::Each(testing::Le(1 << 20)));
  EXPECT_EQ(result.output, "");
  EXPECT_EQ(result.errors, "hi\n");
}

TEST(Subprocess, GivesUpAtTheDeadline) {
  EXPECT_THAT(ErrorOf(RunCommand(Shell("sleep 600"), 50ms)), HasSubstr("did not finish"));
  EXPECT_THAT(ErrorOf(RunCommand(Shell("exec >&- 2>&-; sleep 600"), 50ms)), HasSubstr("did not finish"));
}

TEST(Subprocess, GivesUpWhenStopped) {
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(ErrorOf(RunCommand(Shell("sleep 600"), 1h, stop.get_token())), HasSubstr("stopped"));
}

TEST(Subprocess, NamesAMissingProgram) {
  EXPECT_THAT(ErrorOf(RunCommand({{"/nonexistent/squeue"}, {}}, 1min)),
              HasSubstr("cannot run /nonexistent/squeue"));
}

}  // namespace
}  // namespace fleetlens
