#include <filesystem>
#include <fstream>

#include "history/logs/log_files.h"
#include "history/logs/log_follower.h"
#include "history/logs/testing.h"

namespace fleetlens::test_logs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::vector<std::string> CleanLines() {
  return {
      Line("00:00:01", Fleet("q-a", "spot", {"c5.large"}), "10"),
      Line("00:00:09", "JobID 17 - " + Binds("q-dy-a-12", 1), "10"),
      SlurmLine("00:00:10", "sched/backfill: _start_job: Started JobId=17 in q on q-dy-a-12"),
      SlurmLine("00:01:00", "Time limit exhausted for JobId=17"),
      Line("00:11:00", "Suspending following nodes. Clustermgtd will cleanup orphaned instances: q-dy-a-12"),
      Line("00:12:00", "Terminating instances (x1) ['i-00000001']")};
}

std::string Clean() { return Join(CleanLines(), ""); }

std::string WithEachLine(std::string_view before, std::string_view after) {
  std::string text;
  for (const std::string& line : CleanLines()) text += fmt::format("{}{}{}", before, Trim(line), after);
  return text;
}

std::string Utf16(std::string_view text) {
  std::string wide;
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

TEST(ReadLogs, FilesAsPeopleHaveThemGiveTheSameClues) {
  const std::vector<std::string> expected = Described(ReadText(Clean()));
  ASSERT_THAT(expected, SizeIs(6));
  const std::vector<std::pair<std::string_view, std::string>> forms = {
      {"gzip", Gzipped(Clean())},
      {"gzip members", Gzipped(Clean().substr(0, 99)) + Gzipped(Clean().substr(99))},
      {"CRLF", WithEachLine("", "\r\n")},
      {"CR", WithEachLine("", "\r")},
      {"byte-order mark", "\xEF\xBB\xBF" + Clean()},
      {"UTF-16", "\xFF\xFE" + Utf16(WithEachLine("", "\r\n"))},
      {"UTF-16 without a mark", Utf16(Clean())},
      {"grep", WithEachLine("logs/2026-01-01/slurm_resume.log:", "\n")},
      {"grep -n -C", WithEachLine("a.log.1-12-", "\n--\n")},
      {"grep --color", WithEachLine("\x1B[35m\x1B[Ka.log\x1B[m\x1B[K:", "\x1B[m\n")},
      {"pasted from a page", Clean().replace(Clean().find(" - JobID"), 3, "\u00A0\u2013 ")},
      {"export", WithEachLine("2026-01-01T00:00:00.000Z ", "\n")},
      {"aws logs tail", WithEachLine("2026-01-01T00:00:00.000000+00:00 h.i-00000009.clustermgtd ", "\n")},
      {"tracebacks", WithEachLine("", "\nTraceback (most recent call last):\n  File \"a.py\", line 3\n\n")},
      {"zeros after a crash", std::string(100, '\0') + Clean()},
      {"no last newline", std::string(Trim(Clean()))},
      {"a line longer than a block", std::string(1'200'000, 'x') + "\n" + Clean()},
  };
  for (const auto& [form, text] : forms) {
    const LogReading reading = ReadText(text);
    EXPECT_EQ(Described(reading), expected) << form;
    EXPECT_EQ(reading.report.unread_count, 0) << form;
    EXPECT_THAT(reading.report.failures, IsEmpty()) << form;
  }
}

TEST(ReadLogs, ALongLogKeepsItsOrderAndLineNumbers) {
  constexpr int kRepeats = 8000;
  const std::string part = Clean() + Line("00:13:00", "Managing cluster...");
  std::string log;
  for (int i = 0; i < kRepeats; ++i) log += part;
  const LogReading reading = ReadText(log + "[2026-01-01T00:14:00.000] Requeuing JobId=1");
  const std::vector<Clue> once = CluesOf(ReadText(part));
  const std::vector<Clue> all = CluesOf(reading);
  ASSERT_EQ(all.size(), kRepeats * once.size());
  for (size_t i = 0; i < all.size(); ++i) {
    ASSERT_EQ(all[i].line, once[i % once.size()].line + 7 * static_cast<int64_t>(i / once.size()));
    ASSERT_EQ(all[i].instance_type, once[i % once.size()].instance_type);
  }
  EXPECT_EQ(reading.report.unread.at(0).line, 7 * kRepeats + 1);
}

TEST(ReadLogs, ALineCutAnywhereGivesNoHalfName) {
  for (const std::string& line : CleanLines()) {
    const std::vector<std::string> whole = Described(ReadText(line));
    const TempFolder folder;
    for (size_t size = 1; size < line.size(); ++size)
      folder.Write(fmt::format("cut{}", size), line.substr(0, size));
    for (const std::string& clue : Described(ReadFolder(folder))) EXPECT_THAT(whole, testing::Contains(clue));
  }
}

TEST(ReadLogs, CountsAndShowsWhatItCannotRead) {
  const std::string cut = CleanLines()[1].substr(0, 150);
  const LogReading reading = ReadText(Clean() + cut + CleanLines()[5] + cut);
  EXPECT_EQ(reading.report.unread_count, 2);
  EXPECT_EQ(reading.report.unread.at(1).line, 8);
  EXPECT_EQ(reading.report.unread.at(1).text, cut);
  EXPECT_THAT(Must(reading.clues.OfInstance("i-00000001")), SizeIs(3));
}

TEST(ReadLogs, ReadsRotatedCopiesOldestFirstAndEachFileOnce) {
  const std::vector<std::string> lines = CleanLines();
  const TempFolder folder{{"r.log", lines[5]}, {"r.log.2", lines[1]}, {"r.log.10.gz", Gzipped(lines[0])}};
  const LogReading reading =
      ReadLogs({.paths = {folder.Path("r.log"), folder.Path("r.log.2"), folder.path()}});
  EXPECT_THAT(Described(reading), ElementsAre("bound q-dy-a-12 i-00000001 c5.large spot",
                                              "job_woke q-dy-a-12 17", "terminated i-00000001"));
}

TEST(ReadLogs, ACutGzipKeepsWhatWasReadableAndFails) {
  const LogReading reading = ReadText(Gzipped(Clean()) + Gzipped(Clean()).substr(0, 30));
  EXPECT_EQ(reading.clues.size(), 6);
  EXPECT_THAT(reading.report.failures.at(0).message, HasSubstr("cut short"));
}

TEST(ReadLogs, PassesQuietlyOverWhatElseAFolderHolds) {
  const TempFolder folder{{"deep/er/a", Clean()},
                          {"notes.txt", "hello\n"},
                          {"core", std::string("\x7F"
                                               "ELF\0\0",
                                               6)}};
  std::filesystem::create_symlink(folder.path(), folder.Path("deep/up"));
  std::filesystem::create_symlink("self", folder.Path("self"));
  const LogReport report = ReadFolder(folder).report;
  EXPECT_THAT(report.searched, ElementsAre(folder.Path("deep/er/a")));
  EXPECT_THAT(report.failures, IsEmpty());
  EXPECT_THAT(report.notes, IsEmpty());
}

TEST(ReadLogs, ReportsNamedFilesThatCannotBeRead) {
  const TempFolder folder{{"logs.zst", "\x28\xB5\x2F\xFD"}};
  const std::vector<Error> failures =
      ReadLogs({.paths = {folder.Path("gone"), folder.Path("logs.zst")}}).report.failures;
  ASSERT_THAT(failures, SizeIs(2));
  EXPECT_EQ(failures[0].code, ErrorCode::kInvalid);
  EXPECT_THAT(failures[1].message, HasSubstr("zstd archive; unpack it"));
}

TEST(ReadLogs, ReportsAnArchiveInAFolderUnlessItIsSomethingElse) {
  const TempFolder folder{{"e.zip", "PK\x03\x04"}, {"prices.xlsx", "PK\x03\x04"}};
  const std::vector<Error> failures = ReadFolder(folder).report.failures;
  ASSERT_THAT(failures, SizeIs(1));
  EXPECT_THAT(failures[0].message, HasSubstr("e.zip: it is a zip archive; unpack it"));
}

TEST(ReadLogs, HandsOverOtherKindsOfFileWhole) {
  const TempFolder folder{{"jobs", Gzipped("JobID|State\r\n1|DONE\r\n")}, {"log", Clean()}};
  std::string taken;
  const LogReading reading =
      ReadLogs({.paths = {folder.path()},
                .is_other = [](std::string_view start) { return start.starts_with("JobID"); },
                .take_other = [&](const std::string&, std::string text) -> Status {
                  taken = std::move(text);
                  return {};
                }});
  EXPECT_EQ(taken, "JobID|State\n1|DONE\n");
  EXPECT_EQ(reading.clues.size(), 6);
}

TEST(ReadLogs, ReadsCloudTrailAndHyperPodFiles) {
  const TempFolder folder{
      {"a.json.gz", Gzipped(R"({"Records": [{"eventName": "RunInstances", "eventTime": "2026-01-01T00:00:00Z",
         "responseElements": {"instancesSet": {"items": [{"instanceId": "i-00000001", "instanceType": "c5.large",
         "instanceLifecycle": "spot"}]}}}]})")},
      {"resource_config.json", R"({"ClusterConfig": {}, "InstanceGroups": [{"InstanceType": "ml.g5.xlarge",
         "Instances": [{"InstanceId": "i-00000002", "CustomerIpAddress": "10.1.5.52"}]}]})"}};
  EXPECT_THAT(Described(ReadFolder(folder)),
              ElementsAre("described i-00000001 c5.large spot", "seen ip-10-1-5-52 i-00000002 ml.g5.xlarge"));
}

TEST(ReadLogs, ReadsEventsThatTheAwsCliPrinted) {
  const LogReading reading = ReadText(R"({"events": [{"logStreamName": "ip-10-0-0-1.i-00000001.slurmd",
      "timestamp": 1767225601000, "message": "[2026-01-01T09:00:01.000] [9.0] done with job", "ingestionTime": 1}]})");
  EXPECT_THAT(Described(reading), ElementsAre("job_seen ip-10-0-0-1 i-00000001 9"));
  EXPECT_EQ(CluesOf(reading).at(0).time, At(1));
}

TEST(DefaultLogPaths, AreThoseThatExist) {
  const TempFolder root{{"var/log/parallelcluster/clustermgtd", ""},
                        {"var/log/slurmctld.log.1", ""},
                        {"var/log/slurm/slurmctld.log", ""},
                        {"var/log/slurmctld.logic", ""}};
  EXPECT_THAT(DefaultLogPaths(root.path()),
              ElementsAre(root.Path("var/log/parallelcluster"), root.Path("var/log/slurmctld.log.1"),
                          root.Path("var/log/slurm/slurmctld.log")));
}

TEST(ClueBook, GivesBackWhatItWasGivenByEachKey) {
  const Clue clue{ClueKind::kSeen,
                  At(1),
                  At(9),
                  "n1",
                  "i-00000001",
                  "12",
                  "4_1",
                  "10.0.0.1,10.0.0.2",
                  "c5.large",
                  "us-east-1a",
                  Market::kSpot,
                  "why",
                  Witness::kAgent,
                  "here",
                  7,
                  -5h,
                  true};
  ClueBook book;
  // Enough to fill several pages and to share buckets.
  for (int i = 0; i < 100'000; ++i) book.Add({.node = "other", .job_id = std::to_string(100 + i)});
  book.Add(clue);
  for (const auto& found : {book.OfNode("n1"), book.OfInstance("i-00000001"), book.OfAddress("10.0.0.2"),
                            book.OfJob("12"), book.OfJob("4"), book.OfJob("4_1")}) {
    EXPECT_THAT(Must(found), ElementsAre(clue));
  }
  for (const auto& found : {book.OfJob("4_2"), book.OfJob(""), book.OfJob("n1"), book.OfAddress("10.0.0")})
    EXPECT_THAT(Must(found), IsEmpty());
}

class Following : public testing::Test {
 protected:
  static std::string End(int job) { return SlurmLine("00:00:01", fmt::format("Requeuing JobId={}", job)); }

  void Append(std::string_view text, std::string_view name = "log") {
    std::ofstream(folder_.Path(name), std::ios::app) << text;
  }

  // The jobs of the clues that are new.
  std::string Poll() {
    std::vector<std::string> jobs;
    Must(follower_.Poll([&](std::span<const Clue> clues) -> Status {
      for (const Clue& clue : clues) jobs.push_back(clue.job_id);
      saved_.insert(saved_.end(), clues.begin(), clues.end());
      return {};
    }));
    return Join(jobs, " ");
  }

  TempFolder folder_;
  LogFollower follower_{{folder_.Path("log")}, std::nullopt};
  std::vector<Clue> saved_;
};

TEST_F(Following, WaitsForTheFileAndForWholeLines) {
  EXPECT_EQ(Poll(), "");
  Append(End(1) + End(23).substr(0, End(23).size() - 2));
  EXPECT_EQ(Poll(), "1");
  EXPECT_EQ(Poll(), "");
  Append("3\n");
  EXPECT_EQ(Poll(), "23");
  EXPECT_EQ(saved_.back().line, 2);
}

TEST_F(Following, Trap7RotationByRenaming) {
  Append(End(1));
  EXPECT_EQ(Poll(), "1");
  Append(End(2));
  std::filesystem::rename(folder_.Path("log"), folder_.Path("log.1"));
  Append(End(3));
  EXPECT_EQ(Poll(), "2 3");
  Append(End(4), "log.1");  // From a writer that has not opened the new file yet.
  EXPECT_EQ(Poll(), "4");
}

TEST_F(Following, Trap7RotationByCopyingAndTruncating) {
  Append(End(1));
  EXPECT_EQ(Poll(), "1");
  Append(End(2));
  folder_.Write("log.1", End(1) + End(2));
  folder_.Write("log", End(3) + End(4) + End(5));  // It is already longer than it was.
  EXPECT_EQ(Poll(), "2 3 4 5");
}

TEST_F(Following, Trap7TwoRotationsAndCompressionBetweenPolls) {
  std::string long_log;
  for (int i = 0; i < 20'000; ++i) long_log += End(1);
  Append(long_log);
  Poll();
  Append(End(2));
  EXPECT_EQ(Poll(), "2");
  folder_.Write("log.2.gz", Gzipped(long_log + End(2) + End(3)));
  folder_.Write("log.1", End(4));
  folder_.Write("log", End(5));
  EXPECT_EQ(Poll(), "3 4 5");
}

TEST_F(Following, OffersAgainWhatCouldNotBeSaved) {
  Append(End(1));
  EXPECT_EQ(ErrorOf(follower_.Poll([](std::span<const Clue>) -> Status { return Invalid("full"); })), "full");
  Append(End(2));
  EXPECT_EQ(Poll(), "1 2");
}

TEST_F(Following, CorrectsEarlierCluesOnceTheZoneIsRevealed) {
  Append(End(1));
  Poll();
  Append(Line("09:00:09", Binds("q-dy-a-1", 1)));
  Poll();
  ASSERT_THAT(saved_, SizeIs(3));
  EXPECT_TRUE(saved_[0].zone_assumed);
  EXPECT_EQ(saved_[1].time, At(1) - 9h);
}

TEST(ReadLogs, AnEventsTimeOutOfRangeIsUnknown) {
  const LogReading reading = ReadText(R"({"events": [{"logStreamName": "ip-10-0-0-1.i-00000001.slurmd",
      "timestamp": -9223372036854775808, "message": "[2026-01-01T09:00:01.000] [9.0] done", "ingestionTime": 1}]})");
  EXPECT_TRUE(CluesOf(reading).at(0).zone_assumed);
}

TEST(ModifiedNanos, IsUnknownPastItsRange) {
  EXPECT_EQ(ModifiedNanos(2, 5), 2'000'000'005);
  EXPECT_EQ(ModifiedNanos(0777777777777), 0);  // The latest that a tar's header can say.
}

}  // namespace
}  // namespace fleetlens::test_logs
