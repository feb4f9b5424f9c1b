#include "history/logs/testing.h"

namespace fleetlens::test_logs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::string_view kNoCapacity =
    "Error in CreateFleet request (1-2): InsufficientInstanceCapacity - None left.";

TEST(ClusterLog, ReadsARealResumeLog) {
  SAMPLE_OR_SKIP(log, "aws-samples/parallelcluster/resume-3.9.1-one-job.log");
  const LogReading reading = ReadText(log);
  EXPECT_THAT(Described(reading),
              ElementsAre("job_woke p2-dy-m6id8xlarge-1 17",
                          "bound p2-dy-m6id8xlarge-1 i-036b02fc6b18107d7 m6id.8xlarge spot",
                          "job_woke p2-dy-m6id8xlarge-1 17"));
  const Clue bound = Must(reading.clues.OfAddress("10.0.2.110")).at(0);
  EXPECT_EQ(FormatRfc3339(bound.time), "2024-05-05T00:50:12.055Z");
  EXPECT_EQ(bound.line, 8);
  EXPECT_THAT(reading.report.notes, IsEmpty());
}

TEST(ClusterLog, ReadsRealLinesOfManyVersions) {
  SAMPLE_OR_SKIP(log, "aws-samples/parallelcluster/mixed-lines.log");
  const LogReading reading = ReadText(log);
  EXPECT_THAT(
      Described(reading),
      ElementsAre("suspended m4-nxlarge-dy-m4xlarge-1", "terminated i-068f928953d0b84ba powering down nodes",
                  "bound q4-dy-c4-1-14 i-01ff7c213128a2379", "bound q4-dy-c4-1-15 i-0739d1e42597aa4cd",
                  StartsWith("launch_failed a10g-1x-spot-dy-a10g-1x-spot-cr-0-1 "),
                  StartsWith("launch_failed 189 InsufficientInstanceCapacity - We"),
                  "bound q4-dy-c4-1-4 i-0ad5528556d13495b", "job_woke q4-dy-c4-1-4 189"));
  EXPECT_EQ(reading.report.unread_count, 0);
}

TEST(ClusterLog, Trap2BatchedJobsComeFromTheResumeFile) {
  const std::string log =
      Line("00:00:01",
           "Slurm Resume File content: {'jobs': [{'extra': None, 'job_id': 7, 'nodes_alloc': 'q-dy-a-1', "
           "'nodes_resume': 'q-dy-a-1'}, {'job_id': 8, 'features': None, 'nodes_alloc': 'q-dy-a-[2-3]', "
           "'nodes_resume': 'q-dy-a-2'}], 'all_nodes_resume': 'q-dy-a-[1-2]'}",
           "9") +
      Line("00:00:02", "Launching EC2 instances for the following Slurm nodes: q-dy-a-[1-2]", "9") +
      Line("00:00:09", Binds("q-dy-a-1", 1), "9");
  EXPECT_THAT(Described(ReadText(log)),
              ElementsAre("job_woke q-dy-a-1 7", "job_woke q-dy-a-2 8", "job_woke q-dy-a-3 8",
                          "resumed q-dy-a-1", "resumed q-dy-a-2", "bound q-dy-a-1 i-00000001"));
}

TEST(ClusterLog, Trap3LaunchedAndReleasedInstancesAreNotBound) {
  const std::string log =
      Line("00:00:06", "JobID 7 - Launched the following instances (x2) ['i-00000001', 'i-00000002']") +
      Line("00:00:07",
           "JobID 7 - Releasing launched and booked instances (x1) [\"('q', 'a', " + Instance(1) + ")\"]") +
      Line("00:00:08", "JobID 8 - " + Binds("q-dy-a-5", 1)) +
      Line("00:00:09", "Terminating unassigned launched instances: {'q': {'a': [" + Instance(2) + "]}}") +
      Line("00:00:09", "Terminating instances (x1) ['i-00000002']");
  EXPECT_THAT(Described(ReadText(log)), ElementsAre("bound q-dy-a-5 i-00000001", "job_woke q-dy-a-5 8",
                                                    "terminated i-00000002 unassigned launched instances"));
}

TEST(ClusterLog, Trap4InterleavedProcessesAreKeptApart) {
  const std::string log =
      Line("00:00:01", "JobID 7 - The nodes_resume list from Slurm Resume File is (x1) ['q-dy-a-3']", "30") +
      Line("00:00:01", Fleet("q-a", "spot", {"c5.large", "c5.large"}), "10") +
      Line("00:00:02", Fleet("q-a", "on-demand", {"c5.large", "c6i.large"}), "20") +
      Line("00:00:02", Fleet("q-a", "spot", {"c5.large"}), "30") + Line("00:00:03", kNoCapacity, "30") +
      Line("00:00:03", Fleet("q-b", "spot", {"m5.large"}), "10") +
      Line("00:00:04", "Error in CreateFleet request (3): VcpuLimitExceeded - Ask for more.", "10") +
      Line("00:00:08", Binds("q-dy-a-1", 1), "10") + Line("00:00:09", Binds("q-dy-a-2", 2), "20") +
      Line("00:00:09", "Failed to launch following nodes, setting nodes to DOWN: (x1) ['q-dy-a-3']", "30") +
      Line("00:00:09",
           "Setting following failed nodes into DOWN state (x1) ['q-dy-a-3'] with reason: (Code:X)F", "30");
  EXPECT_THAT(Described(ReadText(log)),
              ElementsAre("job_woke q-dy-a-3 7", "bound q-dy-a-1 i-00000001 c5.large spot",
                          "bound q-dy-a-2 i-00000002 " + std::string(NameOf(Market::kOnDemand)),
                          "launch_failed q-dy-a-3 7 InsufficientInstanceCapacity - None left."));
}

TEST(ClusterLog, AFailureBeforeJobIdsHasTheExceptionsText) {
  const std::string log =
      Line("00:00:01", "Failed RunInstances request: 1-2") +
      Line("00:00:01",
           "Encountered exception when launching instances for nodes (x1) ['q-dy-a-1']: An error occurred "
           "(VcpuLimitExceeded) when calling the RunInstances operation (reached max retries: 1): Ask.") +
      Line("00:00:02", "Failed to launch following nodes, setting nodes to down: (x1) ['q-dy-a-1']");
  EXPECT_THAT(Described(ReadText(log)), ElementsAre("launch_failed q-dy-a-1 VcpuLimitExceeded - Ask."));
}

TEST(ClusterLog, APidThatIsUsedAgainInheritsNothing) {
  const std::string log = Line("00:00:01", Fleet("q-a", "spot", {"c5.large"}), "10") +
                          Line("00:00:02", "ResumeProgram startup.", "10") +
                          Line("00:00:08", Binds("q-dy-a-1", 1), "10");
  EXPECT_THAT(Described(ReadText(log)), ElementsAre("bound q-dy-a-1 i-00000001"));
}

TEST(ClusterLog, ACauseHoldsOnlyForTheTerminationThatFollows) {
  const std::string log =
      Line("00:00:01", "Terminating instances that are backing unhealthy static nodes") +
      Line("00:00:01", "Terminating instances (x1) ['i-00000001']") +
      Line("00:00:02", "Failed when terminating instances (x1) ['i-00000001'] with error No") +
      Line("00:05:00", "Terminating instances (x1) ['i-00000002']");
  EXPECT_THAT(Described(ReadText(log)),
              ElementsAre("terminated i-00000001 unhealthy static nodes", "termination_failed i-00000001",
                          "terminated i-00000002"));
}

TEST(ClusterLog, SelfTerminationNeedsTheInstanceInThePath) {
  const std::string log = Line("00:00:01", "Self terminating instance now!");
  EXPECT_THAT(Described(ReadText(log, "i-00000001/computemgtd")),
              ElementsAre("terminated i-00000001 shut itself down"));
  EXPECT_THAT(ReadText(log, "computemgtd").report.notes, ElementsAre(HasSubstr("but not which")));
}

TEST(ControllerLog, ReadsEveryKindOfStartAndEnd) {
  std::string log;
  for (const std::string_view message : {
           "sched: Allocate JobId=4_1(12) NodeList=n[1,3] #CPUs=2 Partition=gpu",
           "sched/backfill: _start_job: Started JobId=5+1(6) in gpu on n2",
           "backfill: Started JobId=7 in on on n2",
           "sched: _slurm_rpc_allocate_resources JobId=8 NodeList=(null) usec=278",
           "sched: _slurm_rpc_allocate_resources JobId=9 NodeList=n1 usec=519",
           "_job_complete: JobId=4_1(12) WEXITSTATUS 0",
           "_job_complete: JobId=4_1(12) done",
           "Time limit exhausted for JobId=5+1(6)",
           "Killing JobId=7 StepId=extern on failed node n2",
           "Killing JobId=7 on failed node n2",
           "Requeuing JobId=8",
           "preempted JobId=9 suspended by gang scheduler to reclaim resources for JobId=10",
           "preempted JobId=9 has been killed to reclaim resources for JobId=10",
       }) {
    log += SlurmLine("00:00:01", message);
  }
  const LogReading reading = ReadText(log);
  EXPECT_THAT(
      Described(reading),
      ElementsAre("job_started n1 12 4_1", "job_started n3 12 4_1", "job_started n2 6 5+1",
                  "job_started n2 7", "job_started n1 9", "job_ended 12 finished", "job_ended 6 time limit",
                  "job_ended 7 node failure", "job_ended 8 requeued", "job_ended 9 preempted"));
  EXPECT_EQ(reading.report.unread_count, 0);
}

TEST(ControllerLog, ACancelEndsTheTasksThatItNamesUnlessItIsRefused) {
  std::string log;
  for (const std::string_view task : {"4_1(11)", "4_2(12)", "4_3(13)", "4_4(4)", "40_1(41)"})
    log += SlurmLine("00:00:01", fmt::format("sched: Allocate JobId={} NodeList=n1 #CPUs=1", task));
  for (const std::string_view request :
       {"REQUEST_KILL_JOB JobId=4_2 uid 0", "REQUEST_KILL_JOB JobId=40 uid 7",
        "job_str_signal() uid=7 JobId=40 sig=9 returned: Access/permission denied",
        "REQUEST_KILL_JOB JobId=4_[2-3] uid 0", "REQUEST_KILL_JOB JobId=4 uid 0"}) {
    log += SlurmLine("00:00:02", fmt::format("_slurm_rpc_kill_job: {}", request));
  }
  const std::vector<std::string> clues = Described(ReadText(log));
  EXPECT_THAT(std::span(clues).subspan(5), ElementsAre("job_ended 12 cancelled", "job_ended 13 cancelled",
                                                       "job_ended 4 cancelled", "job_ended 11 cancelled"));
}

TEST(ControllerLog, ReadsTheTimeFormatsThatHaveAYear) {
  const LogReading reading = ReadText(
      "[2026-01-01T09:00:01+09:00] Requeuing JobId=1\n"
      "[2025-12-31T19:00:02.500-0500] Requeuing JobId=2\n"
      "[2025-12-31T19:00:03] Requeuing JobId=3\n"
      "[Jan 01 00:00:04] sched: Allocate JobId=4 NodeList=n1 #CPUs=1\n");
  EXPECT_THAT(CluesOf(reading),
              ElementsAre(testing::Field(&Clue::time, At(1)), testing::Field(&Clue::time, At(2.5)),
                          testing::Field(&Clue::time, At(3))));
  EXPECT_EQ(reading.report.unread_count, 1);
}

std::string SlurmdLog() {
  return SlurmLine("00:00:01", "Launching batch job 9 for UID 0") +
         SlurmLine("00:00:30", "[9.batch] done with job");
}

TEST(NodeLog, GivesAStretchForEachAttempt) {
  const std::string log = SlurmdLog() + SlurmLine("00:00:31", "[9.extern] done with step") +
                          SlurmLine("00:03:00", "[9.extern] task/cgroup: _memcg_initialize") +
                          SlurmLine("00:03:00", "Launching batch JobId=9 SLUID=s1 for UID 0") +
                          SlurmLine("00:04:00", "launch task 5+1.0 (StepId=6.0) request from UID:0");
  const LogReading reading = ReadText(log, "slurmd-n1.log");
  EXPECT_THAT(Described(reading), ElementsAre("job_seen n1 9", "job_seen n1 6", "job_seen n1 9"));
  const Clue first = CluesOf(reading).at(0);
  EXPECT_EQ(first.until - first.time, 30s);
}

TEST(NodeLog, FindsTheNodeInTheNameOrTheLines) {
  const auto described = [](const std::string& log, std::string_view name) {
    return Described(ReadText(log, name));
  };
  for (const std::string_view name : {"slurmd.n1.log.2", "n1.slurmd.log", "slurmd_n1.log-20260102"})
    EXPECT_THAT(described(SlurmdLog(), name), ElementsAre("job_seen n1 9")) << name;
  for (const std::string_view name :
       {"ip-10-0-0-1.i-00000001.slurmd", "ip-10-0-0-1.i-00000001.slurmd/000000"})
    EXPECT_THAT(described(SlurmdLog(), name), ElementsAre("job_seen ip-10-0-0-1 i-00000001 9")) << name;
  EXPECT_THAT(described(SlurmdLog() + SlurmLine("00:00:30", "[9.0] error: *** STEP 9.0 ON n2 CANCELLED AT"),
                        "slurmd.log"),
              ElementsAre("job_seen n2 9"));
  EXPECT_THAT(described("a/slurmd-n1.log:3:" + SlurmLine("00:00:01", "[9.0] done with job") +
                            "a/slurmd-n2.log-4-" + SlurmLine("00:00:01", "[9.0] done with job"),
                        "grepped"),
              ElementsAre("job_seen n1 9", "job_seen n2 9"));
  EXPECT_THAT(ReadText(SlurmdLog(), "slurmd.log").report.notes, ElementsAre(HasSubstr("slurmd-NODE.log")));
}

TEST(LogZone, Trap6LaunchTimesRevealTheZoneToAllFiles) {
  // The suspend log is read first here, and Python has left out the launch time's seconds.
  const TempFolder folder{
      {"a.log", Line("06:00:00", "Suspending following nodes. Clustermgtd will: q-dy-a-1")},
      {"b.log", Line("05:46:07", Binds("q-dy-a-1", 1, "2026, 1, 1, 0, 1"))}};
  const LogReading reading = ReadFolder(folder);
  const std::vector<Clue> clues = CluesOf(reading);
  EXPECT_EQ(clues.at(0).time, At(900));
  EXPECT_EQ(clues.at(0).utc_offset, 5h + 45min);
  EXPECT_FALSE(clues.at(0).zone_assumed);
  EXPECT_EQ(clues.at(1).time, At(67));
  EXPECT_THAT(reading.report.notes, IsEmpty());
  EXPECT_EQ(CluesOf(ReadLogs({.paths = {folder.path()}, .zone = TimeZone::Fixed(1h)})).at(0).time,
            At(5 * 3600));
}

TEST(LogZone, Trap6TheNearestLaunchTimeFollowsSummerTime) {
  const std::vector<Clue> clues =
      CluesOf(ReadText(SlurmLine("03:00:00", "Requeuing JobId=1") +
                       SlurmLine("19:00:00", "Requeuing JobId=2") + Line("01:00:09", Binds("q-dy-a-1", 1)) +
                       Line("22:00:09", Binds("q-dy-a-1", 2, "2026, 1, 1, 20, 0, 5"))));
  EXPECT_EQ(clues.at(0).utc_offset, 1h);
  EXPECT_EQ(clues.at(1).utc_offset, 2h);
}

TEST(LogZone, ThisMachinesZoneFollowsSummerTimeIfNothingContradictsIt) {
  const WrittenTime january = *ParseWrittenTime("2026-01-10 10:00:00");
  const WrittenTime july = *ParseWrittenTime("2026-07-10 10:00:00");
  ZoneFinder here(std::nullopt, Must(TimeZone::Parse("America/New_York")));
  here.Learn(january, -5h);
  here.Learn(*ParseWrittenTime("2025-11-02 01:30:00"), -5h);  // The second time that the clock showed it.
  EXPECT_EQ(here.At(july).utc_offset, -4h);
  EXPECT_FALSE(here.MayMissSummerTime(july));

  ZoneFinder elsewhere(std::nullopt, Must(TimeZone::Parse("Asia/Tokyo")));
  elsewhere.Learn(january, -5h);
  EXPECT_EQ(elsewhere.At(july).utc_offset, -5h);
  EXPECT_TRUE(elsewhere.MayMissSummerTime(july));
  EXPECT_FALSE(elsewhere.MayMissSummerTime(january + 48h));
  EXPECT_THAT(
      ReadText(Line("05:45:09", Binds("q-dy-a-1", 1)) + "[2026-07-10T10:00:00.000] Requeuing JobId=1\n")
          .report.notes,
      ElementsAre(kSummerTimeNote));
}

TEST(LogZone, EachComputeNodeKeepsUtcOrTheHeadNodesTime) {
  // The nodes are static, so their instances' time has room for both readings where the zone is west of UTC.
  for (const int hours : {9, -5}) {
    const auto local = [&](std::string_view minutes) { return fmt::format("{:02}:{}", 10 + hours, minutes); };
    const auto launch = [](std::string_view clock, int job) {
      return SlurmLine(clock, fmt::format("Launching batch job {} for UID 1", job));
    };
    const TempFolder folder{
        {"clustermgtd", Line(local("00:09"), Binds("n1", 1, "2026, 1, 1, 10, 0, 5"))},
        {"slurmctld.log",
         SlurmLine(local("50:00"), "sched: Allocate JobId=7 NodeList=n[1-3] #CPUs=4 Partition=q")},
        {"h.i-00000001.slurmd", launch("10:50:01", 7)},
        {"slurmd-n2.log", launch(local("50:01"), 7)},
        {"slurmd-n3.log", launch("10:50:01", 7)},
        {"slurmd-n4.log", launch("10:50:01", 8)}};  // Nothing bears on this one, so it goes with most.
    for (const auto& zone : {std::optional<TimeZone>(), std::optional(TimeZone::Fixed(hours * 1h))}) {
      std::vector<Time> seen;
      for (const Clue& clue : CluesOf(ReadLogs({.paths = {folder.path()}, .zone = zone}))) {
        if (clue.kind == ClueKind::kJobSeen) seen.push_back(clue.time);
      }
      EXPECT_EQ(seen, std::vector(4, At(10 * 3600 + 50 * 60 + 1))) << hours;
    }
  }
}

TEST(LogZone, AnExportsTimeRevealsTheZone) {
  const LogReading reading =
      ReadText("2026-01-01T00:00:01.000Z " + SlurmLine("09:00:01", "Requeuing JobId=1"));
  EXPECT_EQ(CluesOf(reading).at(0).time, At(1));
  EXPECT_THAT(reading.report.notes, IsEmpty());
}

TEST(LogZone, SaysWhenItAssumes) {
  const LogReading reading = ReadText(SlurmLine("09:00:01", "Requeuing JobId=1"));
  EXPECT_TRUE(CluesOf(reading).at(0).zone_assumed);
  EXPECT_THAT(reading.report.notes, ElementsAre(HasSubstr("--timezone")));
}

TEST(LogZone, ALaunchTimeOutOfRangeRevealsNothing) {
  const auto assumed = [](std::string_view launched) {
    return CluesOf(ReadText(Line("09:00:10", Binds("n1", 1, launched)))).at(0).zone_assumed;
  };
  EXPECT_FALSE(assumed("2026, 1, 1, 0, 0, 5"));
  EXPECT_TRUE(assumed("2026, 257, 1, 0, 0, 5"));
  EXPECT_TRUE(assumed("2025, 12, 31, 24, 0, 5"));
}

}  // namespace
}  // namespace fleetlens::test_logs
