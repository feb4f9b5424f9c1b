#include "slurm/accounting.h"

#include "base/bytes.h"
#include "base/file.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Job> Captured() {
  return Must(ParseAccounting(Must(ReadFile(FixturePath("slurm/sacct.txt"))), "@f@"));
}

Job Captured(std::string_view id) {
  for (const Job& job : Captured()) {
    if (job.job_id == id) return job;
  }
  throw std::runtime_error("no such job");
}

Result<std::vector<Job>> Parse(std::string_view records) {
  return ParseAccounting(fmt::format("JobID|State|Start|End|NodeList|JobName\n{}", records), "|");
}

TEST(ParseAccounting, KeepsFinishedAttemptsOldestFirst) {
  std::vector<std::string> outcomes;
  for (const Job& job : Captured()) outcomes.push_back(job.job_id + " " + job.state);
  EXPECT_THAT(outcomes, ElementsAre("1 COMPLETED", "2 FAILED", "3 OUT_OF_MEMORY", "4 FAILED", "14 REQUEUED",
                                    "17 CANCELLED", "21 CANCELLED", "22 FAILED"));
}

TEST(ParseAccounting, ReadsAJob) {
  const Job expected{.cluster = "rig",
                     .job_id = "1",
                     .display_id = "1",
                     .group_id = "1",
                     .name = "ok",
                     .user = "root",
                     .account = "root",
                     .partition = "gpu",
                     .qos = "normal",
                     .phase = JobPhase::kFinished,
                     .state = "COMPLETED",
                     .exit_code = 0,
                     .submit = FromUnixSeconds(1798186433),
                     .start = FromUnixSeconds(1798186433),
                     .end = FromUnixSeconds(1798186433),
                     .cpus = 1,
                     .memory_bytes = 128 * kMiB,
                     .gpus = 1,
                     .node_count = 1,
                     .shares = {{.node = "n1", .cpus = 1, .memory_bytes = 128 * kMiB, .gpus = 1}}};
  EXPECT_EQ(Captured("1"), expected);
}

TEST(ParseAccounting, InventsNoSignals) {
  EXPECT_EQ(Captured("2").exit_code, 3);
  EXPECT_EQ(Captured("3").signal, std::nullopt);
  EXPECT_EQ(Captured("4").signal, 11);
  EXPECT_EQ(Captured("22").signal, std::nullopt);
}

TEST(ParseAccounting, AJobCancelledWhileWaitingNeverStarted) {
  EXPECT_EQ(Captured("21").start, std::nullopt);
  EXPECT_THAT(Captured("21").shares, IsEmpty());
}

TEST(ParseAccounting, AResizedJobIsOneAttempt) {
  EXPECT_EQ(Captured("17").submit, FromUnixSeconds(1798186480));
  const auto jobs =
      Must(Parse("5|COMPLETED|30|40|n1|x\n5|RESIZING|10|20|n[1-3]|x\n5|RESIZING|20|30|n[1-2]|x\n"));
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0].start, FromUnixSeconds(10));
  EXPECT_EQ(jobs[0].end, FromUnixSeconds(40));
}

TEST(ParseAccounting, ANameMayHoldAnything) {
  const auto jobs =
      Must(ParseAccounting("end@@JOBIDRAW@@jobid@@State@@Start@@NodeList@@JobName\r\n"
                           "20@@12@@4_1@@FAILED@@10@@n1@@a|b\n日本語\x1b\xff\n9|FAILED|1|2\n"
                           "\n"
                           "30@@6@@5+1@@TIMEOUT@@11@@n2@@last\r\n",
                           "@@"));
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0].name, "a|b\n日本語\x1b\uFFFD\n9|FAILED|1|2");
  EXPECT_EQ(jobs[0].group_id, "4");
  EXPECT_EQ(jobs[1].job_id, "6");
  EXPECT_EQ(jobs[1].name, "last");
}

TEST(ParseAccounting, ErrorsSayWhatToChange) {
  EXPECT_THAT(ErrorOf(ParseAccounting("", "|")), HasSubstr("no column 'jobid'"));
  EXPECT_THAT(ErrorOf(Parse("1|FAILED|1|2|n1|a|b\n")), HasSubstr("another --delimiter"));
  EXPECT_THAT(ErrorOf(Parse("1|FAILED|1|2|n1|a\n2|FAILED|1")), HasSubstr("line 3: it has fewer fields"));
  EXPECT_THAT(ErrorOf(Parse("4_1|FAILED|1|2|n1|a\n")), HasSubstr("add JobIDRaw"));
  EXPECT_THAT(ErrorOf(Parse("1|FAILED|Ystday 12:00|2|n1|a\n")),
              HasSubstr("line 2: start 'Ystday 12:00' is not"));
  EXPECT_THAT(Must(Parse("")), IsEmpty());
}

TEST(ParseAccounting, ReadsTheMultilineSample) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/unknown-sacct-multiline.txt");
  const std::vector<Job> jobs = Must(ParseAccounting(sample, "|#"));
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0].job_id, "201729");
  EXPECT_EQ(jobs[0].exit_code, 6);
  EXPECT_EQ(jobs[0].reason, "");
  EXPECT_EQ(FormatLocalTime(*jobs[0].start), "2023-01-15 03:01:10");
  EXPECT_EQ(jobs[0].time_limit, 24h * 7);
  EXPECT_EQ(jobs[0].gpus, 1024);
  EXPECT_EQ(jobs[0].shares.size(), 128);
  EXPECT_EQ(jobs[1].state, "REQUEUED");
  EXPECT_EQ(*jobs[1].end - *jobs[1].start, 87356s);
  EXPECT_EQ(jobs[1].cpus, 2048);
}

TEST(SacctArguments, GiveTimesRelativeToNow) {
  EXPECT_THAT(SacctArguments({At(0), At(600)}, At(1000), "@"),
              testing::IsSupersetOf({"--starttime=now-1060", "--endtime=now-400"}));
  EXPECT_THAT(SacctArguments({At(0), At(2000)}, At(1000), "@"), Contains("--endtime=now"));
}

}  // namespace
}  // namespace fleetlens::slurm
