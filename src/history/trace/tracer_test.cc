#include "history/trace/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kA = "q-dy-c-1";
const std::string kB = "q-dy-c-2";
const std::string kC = "q-dy-c-3";

class TracerTest : public testing::Test {
 protected:
  std::vector<std::string> Tell(std::string_view key) const { return Told(TraceOf(logs_.Read().clues, key)); }

  // Job `job` wakes node A alone at `at`, and has instance `instance` 5 s later.
  void WakeAlone(double at, int job, int instance) {
    logs_.Wake(at, 100 + job, {{job, {kA}, {kA}}});
    logs_.Bind(at + 5, 100 + job, job, {{kA, instance}});
  }

  ClusterLogs logs_;
};

TEST_F(TracerTest, Trap1AWarmNodeTakesASecondJobWithNoResumeLine) {
  logs_.Allocate(9, 1, {kA});
  WakeAlone(10, 1, 7);
  logs_.Complete(400, 1);
  logs_.Allocate(700, 2, {kA});
  logs_.Complete(900, 2);
  logs_.Suspend(1500, kA);
  logs_.Terminate(1540, 7);
  EXPECT_THAT(Tell(InstanceId(7)), ElementsAre("1 q-dy-c-1 7 15..400", "2 q-dy-c-1 7 700..900"));
  EXPECT_THAT(Tell("2"), ElementsAre("2 q-dy-c-1 7 700..900"));
  const NodeSpan span = TraceOf(logs_.Read().clues, "2").links.at(0).instance.value();
  EXPECT_EQ(span.to, At(1540));
  EXPECT_FALSE(span.end_estimated);
}

TEST_F(TracerTest, Trap1TheResumeFileHasAJobsWarmNodesToo) {
  WakeAlone(10, 1, 7);
  logs_.Wake(500, 2, {{2, {kA, kB}, {kB}}});
  logs_.Bind(505, 2, 2, {{kB, 8}});
  EXPECT_THAT(Tell("2"), ElementsAre("2 q-dy-c-1 7 500..", "2 q-dy-c-2 8 505.."));
}

TEST_F(TracerTest, Trap2ABatchHasNoJobIdsButTheResumeFileHas) {
  logs_.Wake(10, 1, {{1, {kA}, {kA}}, {2, {kB}, {kB}}});
  logs_.Bind(15, 1, 0, {{kB, 8}, {kA, 7}});
  EXPECT_THAT(Tell("1"), ElementsAre("1 q-dy-c-1 7 15.."));
  EXPECT_THAT(Tell(InstanceId(8)), ElementsAre("2 q-dy-c-2 8 15.."));
}

TEST_F(TracerTest, Trap3AnInstanceThatWasLaunchedAndReleasedIsNoLink) {
  logs_.Wake(10, 1, {{1, {kA, kB}, {kA, kB}}, {2, {kC}, {kC}}});
  logs_.Release(12, 1, 1, 9);
  logs_.FailLaunch(13, 1, 1, {kA, kB});
  logs_.Bind(15, 1, 2, {{kC, 8}});
  EXPECT_THAT(Tell(InstanceId(9)), IsEmpty());
  EXPECT_THAT(Tell(InstanceId(8)), ElementsAre("2 q-dy-c-3 8 15.."));
  const Trace failed = TraceOf(logs_.Read().clues, "1");
  EXPECT_THAT(failed.links, IsEmpty());
  ASSERT_FALSE(failed.launch_failures.empty());
  EXPECT_THAT(failed.launch_failures.back().text, HasSubstr("InsufficientInstanceCapacity"));
}

TEST_F(TracerTest, Trap4ProcessesInterleaveAndNamesAndAddressesAreReused) {
  logs_.Wake(10, 1, {{1, {kA}, {kA}}});
  logs_.Wake(11, 2, {{2, {kB}, {kB}}});
  logs_.Bind(14, 2, 0, {{kB, 2}});
  logs_.Bind(15, 1, 0, {{kA, 1}});
  logs_.Terminate(1000, 1);
  WakeAlone(2000, 3, 6);
  EXPECT_THAT(Tell(kA), ElementsAre("1 q-dy-c-1 1 15..~1000", "3 q-dy-c-1 6 2005.."));
  EXPECT_THAT(Tell("10.0.0.1"), ElementsAre("1 q-dy-c-1 1 15..~1000", "3 q-dy-c-1 6 2005.."));
  EXPECT_THAT(Tell("ip-10-0-0-2.ec2.internal"), ElementsAre("2 q-dy-c-2 2 14.."));
}

TEST_F(TracerTest, Trap5WithNoTerminationTheSpanEndsAtTheNextSuspendOrBinding) {
  logs_.release = 5;
  WakeAlone(10, 1, 1);
  logs_.Suspend(900, kA);
  WakeAlone(2000, 2, 2);
  WakeAlone(5000, 3, 3);
  EXPECT_THAT(Tell(kA),
              ElementsAre("- q-dy-c-1 1 15..~900", "- q-dy-c-1 2 2005..~5005", "- q-dy-c-1 3 5005.."));
}

TEST_F(TracerTest, Trap5TheJobThatWakesTheNextInstanceWasNotOnTheLast) {
  WakeAlone(10, 1, 1);
  logs_.Allocate(4999, 2, {kA});
  WakeAlone(5000, 2, 2);
  logs_.Complete(6000, 2);
  EXPECT_THAT(Tell("2"), ElementsAre("2 q-dy-c-1 2 5005..6000"));
  EXPECT_THAT(Tell(InstanceId(1)), ElementsAre("1 q-dy-c-1 1 15..~5005"));
}

TEST_F(TracerTest, Trap6LocalTimesComeOutInUtc) {
  logs_.utc_offset = 5h + 30min;
  logs_.Allocate(57, 1, {kA});
  WakeAlone(58, 1, 1);  // Launched on the minute, so its launch_time has five numbers.
  logs_.Complete(400, 1);
  EXPECT_THAT(Tell("1"), ElementsAre("1 q-dy-c-1 1 63..400"));
}

TEST_F(TracerTest, Trap7HistoryGoesOnFromTheRotatedCopy) {
  WakeAlone(10, 1, 1);
  logs_.Allocate(700, 2, {kA});
  logs_.Terminate(1000, 1);
  EXPECT_THAT(Told(TraceOf(logs_.Read(/*rotated_at=*/12).clues, InstanceId(1))),
              ElementsAre("1 q-dy-c-1 1 15..~1000", "2 q-dy-c-1 1 700..~1000"));
}

TEST_F(TracerTest, AStaticNodeKeepsItsNameWhenItIsReplaced) {
  const std::string node = "q-st-c-1";
  logs_.BindStatic(10, {node, 1});
  logs_.Allocate(90000, 1, {node});
  logs_.Requeue(90500, 1, node);
  logs_.Terminate(90530, 1, "unhealthy static");
  logs_.BindStatic(90535, {node, 2});
  logs_.Allocate(90900, 1, {node});
  logs_.Complete(91000, 1);
  EXPECT_THAT(Tell("1"), ElementsAre("1 q-st-c-1 1 90000..90500", "1 q-st-c-1 2 90900..91000"));
}

TEST_F(TracerTest, ATerminationThatFailedIsNotTheEnd) {
  logs_.BindStatic(10, {kA, 1});
  logs_.Terminate(100, 1);
  logs_.Daemon(
      "clustermgtd", 101,
      fmt::format("Failed when terminating instances (x1) ['{}'] with error Throttled", InstanceId(1)));
  logs_.Terminate(160, 1);
  logs_.Terminate(220, 1);
  EXPECT_THAT(Tell(kA), ElementsAre("- q-dy-c-1 1 10..160"));
}

TEST_F(TracerTest, AFailedLaunchBeforeJobIdsWereLoggedIsTheAllocatedJobs) {
  logs_.release = 4;
  logs_.Allocate(9, 1, {kA});
  logs_.Wake(10, 1, {{1, {kA}, {kA}}});
  logs_.FailLaunch(13, 1, 1, {kA});
  logs_.Requeue(13.2, 1, kA);
  WakeAlone(300, 2, 1);
  const Trace trace = TraceOf(logs_.Read().clues, "1");
  EXPECT_THAT(trace.links, IsEmpty());
  ASSERT_EQ(trace.launch_failures.size(), 1);
  EXPECT_EQ(trace.launch_failures[0].node, kA);
}

TEST_F(TracerTest, AJobCancelledDuringTheLaunchNeverHadTheInstance) {
  logs_.Allocate(9, 1, {kA});
  logs_.Complete(12, 1);
  WakeAlone(10, 1, 1);
  EXPECT_THAT(Tell("1"), ElementsAre("1 q-dy-c-1 - 9..12"));
  EXPECT_THAT(Tell(InstanceId(1)), ElementsAre("- q-dy-c-1 1 15.."));
}

TEST_F(TracerTest, ASignalIsLoggedAsACancelAndIsNotTheEnd) {
  logs_.BindStatic(5, {kA, 1});
  logs_.Allocate(9, 1, {kA});
  logs_.Controller(100, "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=1 uid 1000");
  logs_.Complete(900, 1);
  EXPECT_THAT(Tell("1"), ElementsAre("1 q-dy-c-1 1 9..900"));
}

TEST_F(TracerTest, AnInstanceWithNoBindingIsTheNodeOfItsJobs) {
  logs_.Allocate(10, 1, {kA});
  logs_.Complete(100, 1);
  logs_.Allocate(200, 2, {kA, kB});
  logs_.Complete(300, 2);
  logs_.RunOnInstance("ip-10-0-0-1." + InstanceId(1) + ".slurmd", 1, 11, 99);
  logs_.RunOnInstance("ip-10-0-0-1." + InstanceId(1) + ".slurmd", 2, 201, 299);
  logs_.RunOnInstance(InstanceId(2) + "/slurmd.log", 2, 201, 299);
  EXPECT_THAT(Tell("2"), ElementsAre("2 q-dy-c-1 1 200..300", "2 q-dy-c-2 2 200..300"));
  EXPECT_THAT(Tell(kA), ElementsAre("1 q-dy-c-1 1 10..100", "2 q-dy-c-1 1 200..300"));
  EXPECT_THAT(Tell("10.0.0.1"), ElementsAre("1 q-dy-c-1 1 10..100", "2 q-dy-c-1 1 200..300"));
  EXPECT_THAT(Tell(InstanceId(2)), ElementsAre("2 q-dy-c-2 2 200..300"));
}

TEST(Tracer, ReadsThePublishedResumeLogBothWays) {
  SAMPLE_OR_SKIP(log, "aws-samples/parallelcluster/resume-3.9.1-one-job.log");
  const TempFolder folder({{"log", log}});
  const LogReading reading = ReadLogs({.paths = {folder.Path("log")}});
  for (const char* key : {"17", "i-036b02fc6b18107d7", "p2-dy-m6id8xlarge-1", "10.0.2.110"}) {
    const Trace trace = TraceOf(reading.clues, key);
    ASSERT_EQ(trace.links.size(), 1) << key;
    const Link& link = trace.links[0];
    EXPECT_EQ(link.stay.value().job_id, "17");
    EXPECT_EQ(link.node, "p2-dy-m6id8xlarge-1");
    EXPECT_EQ(link.instance.value().instance_id, "i-036b02fc6b18107d7");
    EXPECT_EQ(link.instance->instance_type, "m6id.8xlarge");
    EXPECT_EQ(link.instance->market, Market::kSpot);
  }
}

TEST(TraceKey, IsToldByItsShape) {
  const auto kind = [](std::string_view text) { return Must(ParseTraceKey(text)).kind; };
  EXPECT_EQ(kind("4_1"), KeyKind::kJob);
  EXPECT_EQ(Must(ParseTraceKey(" 17.batch ")).text, "17");
  EXPECT_EQ(Must(ParseTraceKey("I-0123ABCD")).text, "i-0123abcd");
  EXPECT_EQ(kind("10.0.0.1"), KeyKind::kAddress);
  EXPECT_EQ(kind("fd00::7"), KeyKind::kAddress);
  EXPECT_EQ(kind("GPU-5fd4"), KeyKind::kDevice);
  EXPECT_EQ(kind("gpu-1"), KeyKind::kNode);
  EXPECT_THAT(ErrorOf(ParseTraceKey(" ")), HasSubstr("names nothing"));
}

TEST(TraceKey, AnAddressIsAllOfIt) {
  EXPECT_EQ(Must(ParseTraceKey(std::string("10.0.0.1") + '\0' + "x")).kind, KeyKind::kNode);
}

}  // namespace
}  // namespace fleetlens
