#include "scale/journal.h"

#include "base/text.h"
#include "scale/testing.h"

namespace fleetlens::scale {
namespace {

using ::testing::HasSubstr;

// As version 1 wrote it. Every later release must read this.
constexpr std::string_view kVersion1 =
    R"({"format":"fleetlens scale journal","version":1,"cluster_arn":"arn:c/abc","cluster_name":"prod"}
{"time":"2026-01-01T00:00:00Z","operation":"0badcafe","step":"begun","action":"down","group":"w","actor":"ana","requested":2,"idle_for_ms":600000,"wait":true,"targets":[{"node":"n1","instance_id":"i-1","why":"idle"},{"node":"n2","instance_id":"i-2","why":"idle"}]}
{"time":"2026-01-01T00:00:01Z","operation":"0badcafe","step":"kept","instances":["i-2"],"guard":"reservation","why":"booked"}
{"time":"2026-01-01T00:00:02Z","operation":"0badcafe","step":"removed","instances":["i-1"]}
{"time":"2026-01-01T00:00:03Z","operation":"0badcafe","step":"ended"}
)";

TEST(JournalTest, ReadsVersion1) {
  const JournalContent content = Must(ParseJournal(kVersion1));
  const Operation expected{
      .id = "0badcafe",
      .action = Action::kDown,
      .group = "w",
      .actor = "ana",
      .requested = 2,
      .leeway = {.idle_for = 10min, .wait = true},
      .targets = {{"n1", "i-1", "idle", Step::kRemoved, At(2)},
                  {"n2", "i-2", "idle", Step::kKept, At(1), {Guard::kReservation, "booked"}}},
      .begun = At(0),
      .ended = At(3)};
  EXPECT_EQ(content.cluster_name, "prod");
  EXPECT_EQ(content.operations, std::vector{expected});
}

TEST(JournalTest, GoesOnAfterACutAtAnyByte) {
  for (size_t size = 0; size < kVersion1.size(); size += 7) {
    const TempFolder folder{{"scale/abc.journal", kVersion1.substr(0, size)}};
    const size_t before = Must(ReadJournal(folder.path(), "arn:c/abc")).operations.size();
    Must(Must(Journal::Open(folder.path(), "arn:c/abc", "prod"))
             .Begin({.action = Action::kUp, .why = "a \"line\"\nbreak"}, At(9)));
    const JournalContent after = Must(ReadJournal(folder.path(), "arn:c/abc"));
    ASSERT_EQ(after.operations.size(), before + 1);
    EXPECT_EQ(after.operations.back().why, "a \"line\"\nbreak");
  }
}

TEST(JournalTest, RefusesDamageAndNewerVersionsUntouched) {
  const std::map<std::string, std::string> cases = {
      {ReplaceAll(std::string(kVersion1), R"("version":1)", R"("version":2)"), "line 1: it has version 2"},
      {ReplaceAll(std::string(kVersion1), R"("step":"kept")", R"("step":"ke)"), "line 3: it is not JSON"},
      {ReplaceAll(std::string(kVersion1), R"(["i-1"])", R"(["i-9"])"), "line 4: it names an instance"}};
  for (const auto& [text, message] : cases) {
    const TempFolder folder{{"scale/abc.journal", text}};
    EXPECT_THAT(ErrorOf(Journal::Open(folder.path(), "arn:c/abc", "prod")),
                HasSubstr("abc.journal: " + message));
    EXPECT_EQ(Must(ReadFile(folder.Path("scale/abc.journal"))), text);
  }
}

TEST(JournalTest, HasOneWriterForEachCluster) {
  const TempFolder folder;
  const Journal first = Must(Journal::Open(folder.path(), "arn:c/abc", "prod"));
  EXPECT_THAT(ErrorOf(Journal::Open(folder.path(), "arn:c/abc", "prod")),
              HasSubstr("another process is scaling prod"));
  Must(Journal::Open(folder.path(), "arn:c/def", "test"));
  EXPECT_EQ(Must(ReadJournals(folder.path())).size(), 2);
}

TEST(JournalTest, NumbersOutOfRangeAreDamage) {
  for (const auto& [right, wrong] : {std::pair{R"("requested":2)", R"("requested":1e99)"},
                                     {"600000", "1e300"},
                                     {"600000", "9223372036854775807"},
                                     {"600000", "-1"}}) {
    EXPECT_THAT(ErrorOf(ParseJournal(ReplaceAll(std::string(kVersion1), right, wrong))),
                HasSubstr("line 2: one of its numbers is out of range"));
  }
}

TEST(JournalTest, AnAgeIsNoTime) {
  EXPECT_THAT(ErrorOf(ParseJournal(ReplaceAll(std::string(kVersion1), "2026-01-01T00:00:01Z", "5m"))),
              HasSubstr("line 3: it has no time"));
}

}  // namespace
}  // namespace fleetlens::scale
