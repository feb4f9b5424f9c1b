#include "slurm/text_jobs.h"

#include "base/bytes.h"
#include "base/file.h"
#include "base/text.h"
#include "slurm/job_details.h"
#include "slurm/json_jobs.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::HasSubstr;

std::string Fixture(std::string_view name) { return Must(ReadFile(FixturePath(JoinPath("slurm", name)))); }

Result<std::vector<Job>> Parse(std::string_view text) { return ParseTextJobs(text, {"@f@", "@r@"}); }

TEST(ParseTextJobs, AgreesWithJson) {
  std::vector<Job> jobs = Must(Parse(Fixture("squeue.txt")));
  JobDetailCache().Fill(jobs, [](const Job& job) {
    return ReadFile(FixturePath(fmt::format("slurm/scontrol-job-{}.txt", job.job_id)));
  });
  std::vector<Job> expected = Must(ParseJsonJobs(Fixture("squeue.json")));
  ASSERT_EQ(jobs.size(), 11);
  ASSERT_EQ(expected.size(), 11);
  // There is no scontrol output for this one.
  ASSERT_EQ(expected[1].job_id, "8");
  expected[1].shares.at(0).grants.clear();
  for (size_t i = 0; i < jobs.size(); ++i) EXPECT_EQ(jobs[i], expected[i]) << "job " << expected[i].job_id;
}

TEST(ParseTextJobs, AnUnreadableJobFailsTheListing) {
  std::string text = Fixture("squeue.txt");
  EXPECT_THAT(ErrorOf(Parse(text.substr(0, text.size() - 5))), HasSubstr("not a whole record"));
  text.replace(text.find("RUNNING"), 3, "PUN");
  EXPECT_EQ(ErrorOf(Parse(text)), "job 7: 'PUNNING' is not a known job state");
}

TEST(ParseTextJobs, NoOutputIsNoJobs) { EXPECT_THAT(Must(Parse("")), testing::IsEmpty()); }

// The sample has fewer columns than we ask for, so its values are set into a record of ours.
TEST(ParseTextJobs, ReadsTheValuesOfTheSample) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/26.05-squeue.txt");
  std::string text;
  for (const std::string_view line : Split(Trim(sample), "\n")) {
    const auto f = Split(line, "|");
    text += fmt::format("{0}|{0}|c|0|{2}|1|{1}|{3}|q|{4}|None|0:0|1|2|3|5:00|n1|{5}|{6}|OK|{7}|N/A|N/A|x;\n",
                        f.at(0), f.at(1), f.at(2), f.at(3), f.at(4), f.at(5), f.at(6), f.at(7));
  }
  const std::vector<Job> jobs = Must(ParseTextJobs(text, {"|", ";"}));
  ASSERT_EQ(jobs.size(), 14);
  EXPECT_EQ(std::ranges::count(jobs, JobPhase::kActive, &Job::phase), 8);
  EXPECT_EQ(jobs[0].shares.at(0), (NodeShare{.node = "n1", .cpus = 4, .memory_bytes = 8 * kGiB}));
  EXPECT_EQ(jobs[5].memory_bytes, 15867 * kMiB);
  EXPECT_EQ(jobs[5].time_limit, 5min);
}

}  // namespace
}  // namespace fleetlens::slurm
