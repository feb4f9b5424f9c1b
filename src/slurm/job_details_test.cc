#include "slurm/job_details.h"

#include "base/bytes.h"
#include "base/hostlist.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Job Active(std::string id, std::string_view nodes) {
  Job job{.job_id = std::move(id), .phase = JobPhase::kActive, .start = At(0)};
  for (const std::string& node : Must(ExpandHostlist(nodes))) job.shares.push_back({.node = node});
  return job;
}

constexpr std::string_view kForgery =
    "x\n   JobState=RUNNING\n     Nodes=n1 GRES=gpu:1(IDX:7)\n   MinCPUsNode=1";

std::string Shown(const Job& job, std::string_view name = "train", std::string_view comment = "") {
  return fmt::format(
      "JobId={} JobName={}\n   UserId=ada(1000)\n   JobState=RUNNING Reason=None\n   JOB_GRES=gpu:1\n"
      "     Nodes=n1 CPU_IDs=0-1,4 Mem=64 GRES=gpu:1(IDX:2)\n   MinCPUsNode=1\n   Comment={}\n",
      job.job_id, name, comment);
}

TEST(ParseJobDetails, SeesPastANameThatImitatesScontrol) {
  Job job = Active("5", "n1");
  job.name = kForgery;
  EXPECT_THAT(Must(ParseJobDetails(Shown(job, kForgery), job)),
              ElementsAre(NodeDetail{3, 64 * kMiB, "gpu:1(IDX:2)"}));
}

TEST(ParseJobDetails, RefusesWhatCouldBeForged) {
  const Job job = Active("5", "n1");
  EXPECT_THAT(ErrorOf(ParseJobDetails(Shown(job, kForgery), job)), HasSubstr("more than one state"));
  EXPECT_THAT(ErrorOf(ParseJobDetails(Shown(job, "train", kForgery), job)), HasSubstr("more than one state"));
}

TEST(ParseJobDetails, RefusesAnotherJobOrAttempt) {
  const std::string shown = Shown(Active("55", "n1"));
  EXPECT_THAT(ErrorOf(ParseJobDetails(shown, Active("5", "n1"))), HasSubstr("another job"));
  EXPECT_THAT(ErrorOf(ParseJobDetails(shown, Active("55", "n2"))), HasSubstr("does not list node n2"));
}

TEST(ParseJobDetails, ReadsTheSampleWithEightNodesOnOneLine) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/unknown-scontrol-job-detail.txt");
  Job job = Active("8401413", "node[1433,1787,1795,1854,1889-1890,1968-1969]");
  const std::vector<NodeDetail> details = Must(ParseJobDetails(sample, job));
  EXPECT_THAT(details, Each(NodeDetail{256, 1500 * kGiB, "gpu:ampere:8(IDX:0-7)"}));
  ApplyDetails(details, job);
  EXPECT_EQ(job.gpus, 64);
}

class JobDetailCacheTest : public testing::Test {
 protected:
  // Returns how many questions it took.
  int Fill(std::vector<Job>& jobs) {
    int questions = 0;
    cache.Fill(jobs, [&](const Job& job) -> Result<std::string> {
      ++questions;
      if (failure) return Fail(*failure, "no");
      return Shown(job);
    });
    return questions;
  }

  JobDetailCache cache;
  std::optional<ErrorCode> failure;
};

TEST_F(JobDetailCacheTest, AsksOnceForEachAttempt) {
  std::vector<Job> jobs = {Active("5", "n1"), Job{.job_id = "6"}};
  EXPECT_EQ(Fill(jobs), 1);
  jobs[0] = Active("5", "n1");
  EXPECT_EQ(Fill(jobs), 0);
  EXPECT_THAT(jobs[0].shares[0].grants, ElementsAre(GpuGrant{2}));
  jobs[0].start = At(200);
  EXPECT_EQ(Fill(jobs), 1);
}

TEST_F(JobDetailCacheTest, SpreadsABurstOverPolls) {
  std::vector<Job> jobs;
  jobs.reserve(JobDetailCache::kMostQuestions + 7);
  for (int id = 0; id < JobDetailCache::kMostQuestions + 7; ++id)
    jobs.push_back(Active(std::to_string(id), "n1"));
  EXPECT_EQ(Fill(jobs), JobDetailCache::kMostQuestions);
  EXPECT_EQ(Fill(jobs), 7);
}

TEST_F(JobDetailCacheTest, StopsAtAnOutageAndTriesAgainLater) {
  std::vector<Job> jobs = {Active("5", "n1"), Active("6", "n1")};
  failure = ErrorCode::kUnavailable;
  EXPECT_EQ(Fill(jobs), 1);
  failure.reset();
  EXPECT_EQ(Fill(jobs), 2);
}

}  // namespace
}  // namespace fleetlens::slurm
