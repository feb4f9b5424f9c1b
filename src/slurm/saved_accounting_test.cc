#include "slurm/saved_accounting.h"

#include "base/bytes.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Result<SavedAccounting> Read(std::string_view text, std::string_view zone = "UTC") {
  EXPECT_TRUE(IsSavedAccounting(text)) << text;
  return ReadSavedAccounting(text, Must(TimeZone::Parse(zone)));
}

Job OnlyJob(std::string_view text, std::string_view zone = "UTC") {
  const SavedAccounting saved = Must(Read(text, zone));
  for (const UnreadRecord& unread : saved.unread) ADD_FAILURE() << unread.why << " in " << text;
  EXPECT_EQ(saved.jobs.size(), 1) << text;
  return saved.jobs.empty() ? Job() : saved.jobs.front();
}

// With the times At(0) and At(60) for $S and $E.
std::string Timed(std::string text) {
  for (size_t at = 0; (at = text.find("$S")) != std::string::npos;)
    text.replace(at, 2, "2026-01-01T00:00:00");
  for (size_t at = 0; (at = text.find("$E")) != std::string::npos;)
    text.replace(at, 2, "2026-01-01T00:01:00");
  return text;
}

TEST(SavedText, IsTheSameInEveryDress) {
  const Job plain = OnlyJob(Timed("JobID|JobName|State|Start|End|NodeList\n7|x|FAILED|$S|$E|n[1,3]\n"));
  EXPECT_EQ(plain.start, At(0));
  EXPECT_EQ(plain.end, At(60));
  EXPECT_EQ(plain.shares.at(1).node, "n3");
  for (const char* text : {
           "nodelist|END|start|STATE|jobname|jobid|\nn[1,3]|$E|$S|FAILED|x|7|\n",
           "[ann@head ~]$ sacct -P \\\n -o User,JobID,State\nJobID|JobName|State|Start|End|NodeList\n\n"
           "7|x|FAILED|$S|$E|n[1,3]\n7.batch|batch|FAILED|$S|$E|n1\n[ann@head ~]$ ",
           "JobID@f@JobName@f@State@f@Start@f@End@f@NodeList\n7@f@x@f@FAILED@f@$S@f@$E@f@n[1,3]\n",
           "JobID,JobName,State,Start,End,NodeList\n7,x,FAILED,$S,$E,n[1,3]\n",
           "\"JobID\",\"JobName\",\"State\",\"Start\",\"End\",\"NodeList\"\n7,\"x\",FAILED,$S,$E,\"n[1,3]"
           "\"\n,,,,,\n",
           "Job ID\tJobName\tState\tStart\tEnd\tNodeList\n7\tx\tfailed\t2026/01/01 0:00:00\t$E\tn[1,3]\n",
           "JobID|JobName|State|Start|End|NodeList,\n7|x|FAILED|$S|$E|n[1,3]\n7.0|x|FAILED|$S|$E|n1,\n",
           "JobID;JobName;State;Start;End;NodeList\n7;x;FAILED;$S;$E;n[1,3]\n7;step 0;FAILED;$E;$E;n1\n",
           "JobIDRaw|JobName|State|Start|Elapsed|NodeList\n7|x|FAILED|1767225600|00:01:00|n[1,3]\n",
           "JobID|JobName|State|End|ElapsedRaw|NodeList\n7|x|FAILED|2026-01-01T09:01:00+0900|60|n[1,3]\n"
           "State|JobID|JobName|Start|End|NodeList\nFAILED|7|x|$S|$E|n[1,3]\n",
       }) {
    EXPECT_EQ(OnlyJob(Timed(text)), plain) << text;
  }
}

TEST(SavedText, NamesAnIdThatBecameANumberAndTakesNoStepForOne) {
  const std::string head = "JobID|JobIDRaw|User|State|Start|End|NodeList\n7|7|ann|FAILED|$S|$E|n1\n";
  for (const char* ids :
       {"8.0|8.0|ann", "8|8.0|ann", "8|8.0E+00|ann", "1.23E+07|1.23E+07|", "1e+07|1e+07|ann"}) {
    const SavedAccounting saved = Must(Read(Timed(head + ids + "|FAILED|$S|$E|n1\n")));
    EXPECT_EQ(saved.jobs.size(), 1) << ids;
    EXPECT_THAT(saved.unread, ElementsAre(Field(&UnreadRecord::why, HasSubstr("rewritten as the number"))))
        << ids;
  }
  for (const char* ids : {"7.0|7.0|", "7.1|7.1|ann", "7.extern|7.extern|", "8.0|8.0|"})
    EXPECT_EQ(OnlyJob(Timed(head + ids + "|FAILED|$S|$E|n1\n")).job_id, "7") << ids;
}

TEST(SavedText, FindsWhichFieldsHoldTheDelimiterOrNewlines) {
  const Job job =
      OnlyJob(Timed("Constraints|JobID|JobName|User|State|Start|End|SubmitLine|NodeList\n"
                    "a100|h100|7|JobID|State\nend|ann|FAILED|$S|$E|sbatch --wrap 'a || b\n\nc'|n1\n"));
  EXPECT_EQ(job.job_id, "7");
  EXPECT_EQ(job.name, "JobID|State\nend");
  EXPECT_EQ(job.user, "ann");
  EXPECT_EQ(job.shares.at(0).node, "n1");
}

TEST(SavedText, CountsWhatItCannotReadAndKeepsTheRest) {
  const SavedAccounting saved =
      Must(Read(Timed("JobID|JobName|User|Comment|State|Start|End|NodeList\n"
                      "1|a|b|ann|c|FAILED|$S|$E|n1\n"
                      "2|a|ann||FAILED|1/2/2026 0:00|$E|n1\n"
                      "3|a|ann||FAIL\n"
                      "4|a|ann||CANCELLED by 0|None|$E|None assigned\n"
                      "5|a|ann||RUNNING|$S|Unknown|n1\n"
                      "6|a|ann||FAILED|$E|$S|n1\n"
                      "7|a|ann||FAILED|$S|$E|")));
  EXPECT_THAT(saved.jobs, ElementsAre(Field(&Job::job_id, "4")));
  EXPECT_EQ(saved.unfinished, 1);
  std::vector<std::string> unread;
  unread.reserve(saved.unread.size());
  for (const auto& [line, why] : saved.unread) unread.push_back(fmt::format("{}: {}", line, why));
  EXPECT_THAT(unread, ElementsAre(HasSubstr("another --delimiter"), HasSubstr("3: start '1/2/2026 0:00'"),
                                  "4: it has 5 of the header's 8 fields", "7: it ends before it starts",
                                  "8: it has no nodes"));
}

TEST(SavedText, NoticesACutInTheLastField) {
  const std::string text = Timed(
      "JobID | State | Start | End | NodeList | "
      "AllocTRES\n1|FAILED|$S|$E|n1|mem=64G,node=1\n2|FAILED|$S|$E|n1|mem=64");
  EXPECT_THAT(Must(Read(text)).unread, ElementsAre(Field(&UnreadRecord::line, 3)));
  EXPECT_EQ(Must(Read(text + "G,node=1")).jobs.size(), 2);
}

TEST(SavedText, TakesResourcesFromOlderColumns) {
  const Job job =
      OnlyJob(Timed("JobID|State|Start|End|NodeList|AllocCPUS|ReqMem|AllocGRES\n"
                    "4_1|FAILED|$S|$E|n[1-2]|8|500Mc|gpu:a100:4\n"));
  EXPECT_EQ(job.job_id, "4_1");
  EXPECT_EQ(job.group_id, "4");
  EXPECT_EQ(job.cpus, 8);
  EXPECT_EQ(job.memory_bytes, 4000 * kMiB);
  EXPECT_EQ(job.gpus, 4);
}

TEST(SavedText, TellsApartTheHourThatClocksRepeat) {
  const std::string header = "JobID|State|Start|End|Elapsed|NodeList\n";
  const auto times = [&](std::string_view start, std::string_view end, std::string_view elapsed) {
    const Job job =
        OnlyJob(fmt::format("{}7|FAILED|2026-11-01T{}|2026-11-01T{}|{}|n1\n", header, start, end, elapsed),
                "America/New_York");
    return FormatRfc3339(*job.start).substr(11, 5) + " " + FormatRfc3339(*job.end).substr(11, 5);
  };
  EXPECT_EQ(times("01:50:00", "01:10:00", ""), "05:50 06:10");
  EXPECT_EQ(times("00:30:00", "01:30:00", "02:00:00"), "04:30 06:30");
  EXPECT_EQ(times("01:30:00", "02:30:00", "01:00:00"), "06:30 07:30");
}

TEST(SavedText, SaysWhatToRunForAFormThatCannotBeUsed) {
  EXPECT_THAT(ErrorOf(Read("JobID|JobName|State\n7|x|FAILED\n")),
              HasSubstr("no column Start, End, NodeList; run: sacct"));
  EXPECT_THAT(ErrorOf(Read("JobID           JobName      State \n------------ ---------- ---------- \n")),
              HasSubstr("aligned"));
  EXPECT_THAT(ErrorOf(Read("7|x|FAILED|n1\n")), HasSubstr("no header; run: sacct"));
}

TEST(IsSavedAccounting, LeavesLogsAlone) {
  EXPECT_FALSE(IsSavedAccounting("[2026-01-31T05:43:57.145] _job_complete: JobId=9 done\n"));
  EXPECT_FALSE(
      IsSavedAccounting("2026-01-31 05:43:57,145 - INFO - content: {\"jobs\": [{\"job_id\": 1}]}\n"));
  EXPECT_FALSE(IsSavedAccounting(R"({"Records": [{"eventName": "RunInstances"}]})"));
}

constexpr std::string_view kOldJob = R"({"job_id": 12, "allocation_nodes": 1, "name": "a\"}", "nodes": "n1",
  "array": {"job_id": 4, "task_id": 1}, "state": {"current": "FAILED"},
  "exit_code": {"return_code": null, "signal": {"signal_id": 11}},
  "time": {"start": 1767225600, "end": 1767225660, "limit": 5}, "steps": [{"nodes": {"list": ["n1"]}}],
  "tres": {"allocated": [{"type": "mem", "name": null, "count": 128}, {"type": "energy", "count": -2},
                         {"type": "gres", "name": "gpu", "count": 2}]}})";

constexpr std::string_view kNewJob = R"({"job_id": 12, "name": "a\"}", "nodes": "n1",
  "array": {"job_id": 4, "task_id": {"set": true, "number": 1}}, "state": {"current": ["FAILED"]},
  "exit_code": {"return_code": {"set": false, "number": 0}, "signal": {"id": {"set": true, "number": 11}}},
  "time": {"start": 1767225600, "end": 1767225660, "limit": {"set": true, "number": 5}},
  "tres": {"allocated": [{"type": "mem", "name": "", "count": 128}, {"type": "gres", "name": "gpu", "count": 2}]}})";

TEST(SavedJson, IsTheSameInEveryReleaseAndWrapping) {
  const Job job = OnlyJob(fmt::format(R"({{"meta": {{}}, "jobs": [{}]}})", kOldJob));
  EXPECT_EQ(job,
            OnlyJob(Timed("JobIDRaw|JobID|JobName|State|ExitCode|Start|End|Timelimit|NodeList|AllocTRES\n"
                          "12|4_1|a\"}|FAILED|0:11|$S|$E|05:00|n1|mem=128M,gres/gpu=2\n")));
  EXPECT_EQ(job, OnlyJob(fmt::format("[ann@head ~]$ sacct --json\n{{\"jobs\": [{}], \"errors\": []}}\n$ ",
                                     kNewJob)));
  EXPECT_EQ(job, OnlyJob(fmt::format("[\n{}]", kOldJob)));
  EXPECT_EQ(job, OnlyJob(fmt::format("{}\n{}", kOldJob, kNewJob)));
}

TEST(SavedJson, KeepsTheJobsBeforeACut) {
  const SavedAccounting saved =
      Must(Read(fmt::format("{{\"jobs\": [{},\n{}", kOldJob, kNewJob.substr(0, 70))));
  EXPECT_EQ(saved.jobs.size(), 1);
  EXPECT_THAT(saved.unread, ElementsAre(Field(&UnreadRecord::line, 7)));
}

TEST(SavedJson, NamesTheTasksThatNeverStarted) {
  EXPECT_EQ(
      OnlyJob(R"({"jobs": [{"job_id": 4, "array": {"job_id": 4, "task": "0x13E"}, "nodes": "None assigned",
                        "state": {"current": ["CANCELLED"]}, "time": {"start": 0, "end": 1767225660}}]})")
          .display_id,
      "4_[1-5,8]");
  EXPECT_THAT(ErrorOf(Read(R"({"jobs": [{"job_id": 4, "job_state": "RUNNING"}]})")),
              HasSubstr("output of squeue"));
}

TEST(SavedAccounting, ACutAnywhereLosesJobsAndChangesNone) {
  const std::string table = Timed(
      "JobID|NodeList|JobName|Start|End|State\n1|n[1-2]|a|b\nc|$S|$E|FAILED\n1.0|n1|x|$S|$E|FAILED\n"
      "22|n12|\"|$S|$E|TIMEOUT\n");
  for (const std::string& text : {table, fmt::format("{{\"jobs\": [{}]}}", kOldJob)}) {
    const std::vector<Job> whole = Must(Read(text)).jobs;
    ASSERT_FALSE(whole.empty());
    for (size_t size = 0; size < text.size(); ++size) {
      const auto saved = ReadSavedAccounting(text.substr(0, size), TimeZone::Fixed(0s));
      EXPECT_THAT(saved.value_or(SavedAccounting()).jobs, testing::IsSubsetOf(whole)) << size;
    }
  }
}

TEST(SavedAccounting, ReadsTheSamples) {
  SAMPLE_OR_SKIP(text, "slurm-samples/unknown-sacct-multiline.txt");
  SAMPLE_OR_SKIP(json, "slurm-samples/23.02-sacct.json");
  const SavedAccounting table = Must(Read(text, "-08:00"));
  EXPECT_THAT(table.unread, IsEmpty());
  ASSERT_THAT(table.jobs, ElementsAre(Field(&Job::gpus, 1024), Field(&Job::state, "REQUEUED")));
  EXPECT_EQ(FormatRfc3339(*table.jobs[0].start), "2023-01-15T11:01:10Z");
  EXPECT_EQ(Must(Read(json)).unfinished, 1);
}

TEST(SavedJson, AListOfJobsIsNoJobThoughItHasAnId) {
  EXPECT_THAT(Must(Read("{\"jobs\": [\n{\"name\": \"x\"}],\n\"job_id\": 1}")).unread,
              ElementsAre(Field(&UnreadRecord::line, 2)));
}

TEST(SavedText, FitsARecordThatManyCommentsCouldShare) {
  const Job job =
      OnlyJob(Timed("JobID|Comment|Extra|Flags|StdOut|StdErr|WorkDir|State|Start|End|NodeList\n7" +
                    std::string(40, '|') + "FAILED|$S|$E|n1\n"));
  EXPECT_EQ(job.end, At(60));
}

TEST(SavedText, ARecordThatOutgrowsAHugeHeaderIsUnread) {
  const std::string unnamed(100'000, '|');
  const SavedAccounting saved = Must(ReadSavedAccounting(
      Timed("JobID|State|Start|End|NodeList" + unnamed + "Comment\n7|FAILED|$S|$E|n1" + unnamed + "a|b\n"),
      TimeZone::Fixed(0s)));
  EXPECT_THAT(saved.unread, ElementsAre(Field(&UnreadRecord::why, HasSubstr("more fields than the header"))));
}

}  // namespace
}  // namespace fleetlens::slurm
