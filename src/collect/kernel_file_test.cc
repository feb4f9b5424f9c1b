#include "collect/kernel_file.h"

#include <array>

#include "collect/cooldown.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class KernelFileTest : public testing::Test {
 protected:
  Status Read() {
    lines_.clear();
    return file_.ForEachLine([&](std::string_view line) { return lines_.emplace_back(line) != "bad"; });
  }

  TempFolder folder_;
  ReadBuffer buffer_;
  KernelFile file_{folder_.Path("file"), buffer_};
  std::vector<std::string> lines_;
};

TEST_F(KernelFileTest, RereadsThroughTheOpenDescriptor) {
  folder_.Write("file", "first\nsecond\n");
  Must(Read());
  folder_.Write("file", "third\n");
  folder_.Remove("file");
  Must(Read());
  EXPECT_THAT(lines_, ElementsAre("third"));
}

TEST_F(KernelFileTest, ReopensAfterEachKindOfFailure) {
  EXPECT_EQ(Read().error().code, ErrorCode::kNotFound);
  for (const std::string_view content : {"", "bad\n"}) {
    folder_.Write("file", content);
    EXPECT_EQ(Read().error().code, ErrorCode::kInvalid);
    folder_.Remove("file");
  }
  folder_.Write("file", "good\n");
  EXPECT_TRUE(Read());
}

TEST_F(KernelFileTest, ReadsOnAfterABadLineAndWithholdsACutOne) {
  folder_.Write("file", "one\nbad\ntwo\nthr");
  EXPECT_THAT(ErrorOf(Read()), HasSubstr("line 2 of " + folder_.Path("file")));
  EXPECT_THAT(lines_, ElementsAre("one", "bad", "two"));
}

TEST_F(KernelFileTest, GrowsForALargeFile) {
  const std::string line(100'000, 'x');
  folder_.Write("file", line + "\n");
  Must(Read());
  EXPECT_THAT(lines_, ElementsAre(line));
}

TEST_F(KernelFileTest, RefusesAnEndlessFile) {
  KernelFile endless("/dev/zero", buffer_);
  EXPECT_THAT(ErrorOf(endless.ForEachLine([](std::string_view) { return true; })), HasSubstr("larger than"));
}

TEST(ParseColumns, TakesWhatFitsAndNothingGarbled) {
  std::array<uint64_t, 2> numbers{};
  EXPECT_THAT(ParseColumns("  7", numbers), ElementsAre(7));
  EXPECT_THAT(ParseColumns("1 2 3", numbers), ElementsAre(1, 2));
  EXPECT_THAT(ParseColumns("1 -2", numbers), IsEmpty());
  EXPECT_THAT(ParseColumns("1 99999999999999999999", numbers), IsEmpty());
}

TEST(FindKeyedNumber, MatchesWholeKeysOnWholeLines) {
  EXPECT_EQ(FindKeyedNumber("oom_kill_disable 1\noom_kill 2\n", "oom_kill"), 2);
  EXPECT_EQ(FindKeyedNumber("anon 12", "anon"), std::nullopt);
}

TEST(Cooldown, EndsOnTimeOrWhenTheClockIsSetBack) {
  Cooldown cooldown;
  EXPECT_TRUE(cooldown.Renew(At(0), 30s));
  EXPECT_FALSE(cooldown.Renew(At(29), 30s));
  EXPECT_FALSE(cooldown.IsOver(At(-1)));
  EXPECT_TRUE(cooldown.IsOver(At(30)));
  EXPECT_TRUE(cooldown.IsOver(At(-3600)));
}

}  // namespace
}  // namespace fleetlens
