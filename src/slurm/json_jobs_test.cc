#include "slurm/json_jobs.h"

#include "base/bytes.h"
#include "base/file.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Job Captured(std::string_view id) {
  for (const Job& job : Must(ParseJsonJobs(Must(ReadFile(FixturePath("slurm/squeue.json")))))) {
    if (job.job_id == id) return job;
  }
  throw std::runtime_error("no such job");
}

Result<std::vector<Job>> Parse(std::string_view members) {
  return ParseJsonJobs(fmt::format(R"({{"jobs": [{{"job_id": 5, {}}}]}})", members));
}

Job Running(std::string_view members) {
  return Must(Parse(fmt::format(R"("job_state": ["RUNNING"], "start_time": 9, "nodes": "n[1-2]", {})",
                                members)))
      .at(0);
}

TEST(ParseJsonJobs, ReadsARunningJob) {
  const Job expected{
      .cluster = "rig",
      .job_id = "7",
      .display_id = "7",
      .group_id = "7",
      .restarts = 0,
      .name = "multi",
      .user = "root",
      .account = "root",
      .partition = "gpu",
      .qos = "normal",
      .phase = JobPhase::kActive,
      .state = "RUNNING",
      .submit = FromUnixSeconds(1798186438),
      .start = FromUnixSeconds(1798186440),
      .time_limit = 90min,
      .cpus = 3,
      .memory_bytes = 384 * kMiB,
      .gpus = 4,
      .node_count = 2,
      .shares = {{.node = "n1", .cpus = 2, .memory_bytes = 256 * kMiB, .gpus = 2, .grants = {{0}, {1}}},
                 {.node = "n2", .cpus = 1, .memory_bytes = 128 * kMiB, .gpus = 2, .grants = {{0}, {1}}}}};
  EXPECT_EQ(Captured("7"), expected);
}

TEST(ParseJsonJobs, KeepsArraysAndHeterogeneousJobsApart) {
  EXPECT_EQ(Captured("9").display_id, "9_[2%1]");
  EXPECT_EQ(Captured("16").display_id, "9_1");
  EXPECT_EQ(Captured("16").group_id, "9");
  EXPECT_EQ(Captured("11").display_id, "10+1");
  EXPECT_EQ(Captured("11").group_id, "10");
}

TEST(ParseJsonJobs, ANameMayHoldAnything) {
  EXPECT_THAT(Captured("12").name, StartsWith("a|b\n日本語\x1b[31m\uFFFD\"\nJobId=99 "));
}

TEST(ParseJsonJobs, AWaitingJobHasOnlyItsRequest) {
  const Job held = Captured("13");
  EXPECT_EQ(held.phase, JobPhase::kWaiting);
  EXPECT_EQ(held.reason, "JobHeldUser");
  EXPECT_EQ(held.gpus, 3);
  EXPECT_EQ(held.time_limit, 51h);
  EXPECT_THAT(held.shares, IsEmpty());
  EXPECT_EQ(
      Must(Parse(R"("job_state": "PENDING", "node_count": 3, "tres_per_node": "gres/gpu:2")")).at(0).gpus, 6);
}

TEST(ParseJsonJobs, AJobCancelledWhileWaitingNeverStarted) {
  const Job job = Captured("21");
  EXPECT_EQ(job.phase, JobPhase::kFinished);
  EXPECT_EQ(job.start, std::nullopt);
  EXPECT_EQ(job.end, FromUnixSeconds(1798186984));
  EXPECT_THAT(job.shares, IsEmpty());
}

TEST(ParseJsonJobs, TellsHowJobsEnded) {
  EXPECT_EQ(Captured("20").exit_code, 3);
  EXPECT_EQ(Captured("24").signal, 11);
  EXPECT_EQ(Captured("24").reason, "");
  const Job killed = Captured("23");
  EXPECT_EQ(killed.state, "OUT_OF_MEMORY");
  EXPECT_EQ(killed.exit_code, std::nullopt);
  EXPECT_EQ(killed.signal, std::nullopt);
  const std::string_view as_on_23_02 =
      R"("job_state": "FAILED", "end_time": 9, "exit_code": {"set": true, "infinite": false, "number": 512})";
  EXPECT_EQ(Must(Parse(as_on_23_02)).at(0).exit_code, 2);
}

TEST(ParseJsonJobs, ACompletingJobHasNoTimes) {
  const Job job =
      Must(Parse(R"("job_state": ["PENDING", "COMPLETING"], "nodes": "n1", "start_time": 1798186480,
                                "end_time": 6093153716)"))
          .at(0);
  EXPECT_EQ(job.phase, JobPhase::kCompleting);
  EXPECT_EQ(job.start, std::nullopt);
  EXPECT_EQ(job.end, std::nullopt);
}

TEST(ParseJsonJobs, UnlimitedIsNoLimit) {
  EXPECT_EQ(Running(R"("time_limit": 525600)").time_limit, std::nullopt);
  EXPECT_EQ(Running(R"("time_limit": {"set": false, "infinite": true, "number": 0})").time_limit,
            std::nullopt);
}

TEST(ParseJsonJobs, FallsBackOnTheUid) {
  EXPECT_EQ(Running(R"("user_name": "", "user_id": 1042)").user, "1042");
}

TEST(ParseJsonJobs, OnlyExclusiveJobsHoldWholeNodes) {
  EXPECT_TRUE(Captured("8").shares.at(0).whole);
  EXPECT_TRUE(Running(R"("exclusive": ["true"])").shares.at(1).whole);
  EXPECT_TRUE(Running(R"("shared": [], "job_resources": {"nodes": {"whole": true}})").shares.at(0).whole);
  EXPECT_FALSE(
      Running(R"("shared": ["user"], "job_resources": {"nodes": {"whole": true}})").shares.at(0).whole);
}

TEST(ParseJsonJobs, DoesNotSpreadGpusOverNodesByGuessing) {
  const Job unknown = Running(R"("gres_detail": [], "tres_alloc_str": "node=2,gres/gpu=4,gres/gpu:h100=4")");
  EXPECT_EQ(unknown.gpus, 4);
  EXPECT_EQ(unknown.shares.at(0).gpus, std::nullopt);
  const Job uneven = Running(R"json("gres_detail": ["", "gpu(CNT:2)"])json");
  EXPECT_EQ(uneven.gpus, 2);
  EXPECT_THAT(uneven.shares,
              ElementsAre(NodeShare{.node = "n1", .gpus = 0}, NodeShare{.node = "n2", .gpus = 2}));
}

TEST(ParseJsonJobs, CountsThreadsWhereCoresAreListed) {
  const Job job = Running(R"("cpus": 6, "job_resources": {"allocated_nodes": [
      {"nodename": "n1", "sockets": {"0": {"cores": {"0": "allocated", "1": "allocated_and_in_use"}}}},
      {"nodename": "n2", "sockets": {"1": {"cores": {"0": "unallocated", "1": "allocated"}}}}]})");
  EXPECT_EQ(job.shares.at(0).cpus, 4);
  EXPECT_EQ(job.shares.at(1).cpus, 2);
}

TEST(ParseJsonJobs, AnErrorIsNotAnEmptyList) {
  const auto down = ParseJsonJobs(
      R"({"errors": [{"description": "Failed while looking for jobs", "error": "Unspecified error"}], "jobs": []})");
  EXPECT_THAT(ErrorOf(down), HasSubstr("Failed while looking for jobs"));
  EXPECT_EQ(down.error().code, ErrorCode::kUnavailable);
  EXPECT_EQ(ErrorOf(ParseJsonJobs(R"({"errors": []})")), "it has no list of jobs");
  EXPECT_THAT(ErrorOf(ParseJsonJobs(R"({"jobs": [)")), HasSubstr("not JSON"));
  EXPECT_THAT(ErrorOf(ParseJsonJobs("")), HasSubstr("not JSON"));
  EXPECT_THAT(Must(ParseJsonJobs(R"({"errors": [], "jobs": []})")), IsEmpty());
}

TEST(ParseJsonJobs, AnUnreadableJobFailsTheListing) {
  EXPECT_EQ(ErrorOf(Parse(R"("job_state": "DOZING")")), "job 5: 'DOZING' is not a known job state");
  EXPECT_THAT(ErrorOf(Parse(R"("job_state": "RUNNING")")), HasSubstr("lacks its start time"));
  EXPECT_THAT(ErrorOf(Parse(R"("job_state": "FAILED", "nodes": "n[1")")), HasSubstr("job 5: cannot expand"));
}

TEST(ParseJsonJobs, ReadsTheSampleWithTwoGpuTypes) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/23.11-rest-job-two-gpu-types.json");
  const Job job = Must(ParseJsonJobs(sample)).at(0);
  EXPECT_EQ(job.display_id, "793");
  EXPECT_EQ(job.start, FromUnixSeconds(1747046307));
  EXPECT_EQ(job.gpus, 12);
  EXPECT_EQ(job.shares.at(1), (NodeShare{.node = "ia2",
                                         .cpus = 1,
                                         .memory_bytes = 512 * kMiB,
                                         .gpus = 6,
                                         .grants = {{0}, {1}, {2}, {3}, {4}, {5}}}));
}

TEST(ParseJsonJobs, ReadsTheMultiNodeSample) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/24.05-rest-job-multi-node.json");
  const Job job = Must(ParseJsonJobs(sample)).at(0);
  EXPECT_EQ(job.time_limit, 1min);
  EXPECT_EQ(job.gpus, 8);
  EXPECT_EQ(
      job.shares.at(0),
      (NodeShare{
          .node = "gpu1", .cpus = 1, .memory_bytes = 512 * kMiB, .gpus = 4, .grants = {{0}, {1}, {2}, {3}}}));
}

TEST(ParseJsonJobs, ReadsTheSampleListing) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/25.05-rest-jobs.json");
  const std::vector<Job> jobs = Must(ParseJsonJobs(sample));
  ASSERT_EQ(jobs.size(), 14);
  EXPECT_EQ(jobs[0].state, "TIMEOUT");
  EXPECT_EQ(jobs[0].end, FromUnixSeconds(1747754647));
  EXPECT_EQ(jobs[1].exit_code, 0);
  EXPECT_EQ(jobs[2].exit_code, 1);
  EXPECT_EQ(jobs[3].end, std::nullopt);
  EXPECT_EQ(jobs[3].gpus, std::nullopt);
  EXPECT_EQ(jobs[3].shares.at(1), (NodeShare{.node = "cn2", .cpus = 64, .memory_bytes = 32 * kGiB}));
  EXPECT_EQ(jobs[8].reason, "Priority");
  EXPECT_EQ(jobs[8].start, std::nullopt);
  EXPECT_EQ(jobs[8].node_count, 2);
  EXPECT_EQ(jobs[8].memory_bytes, 64 * kGiB);
}

TEST(ParseJsonJobs, CountsOutOfRangeAreAbsent) {
  const Job job = Must(Parse(R"("job_state": "PENDING", "restart_cnt": 2147483647, "cpus": -1,
      "node_count": 2147483647, "tres_per_node": "gres/gpu:8")"))
                      .at(0);
  EXPECT_EQ(job.restarts, std::nullopt);
  EXPECT_EQ(job.cpus, std::nullopt);
  EXPECT_EQ(job.gpus, std::nullopt);
}

}  // namespace
}  // namespace fleetlens::slurm
