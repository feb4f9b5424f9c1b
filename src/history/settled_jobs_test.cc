#include "history/settled_jobs.h"

#include <random>

#include "history/import.h"
#include "history/recorder.h"
#include "store/ledger/run_table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

class NoSamples final : public SeriesSource {
 public:
  Status Read(const SeriesQuery&, const std::function<void(Series)>&) const override { return {}; }
};

// Job 8, the first task of array 4, in one of its attempts.
Job Attempt(int restarts, JobPhase phase, std::string state) {
  Job job{.cluster = "c",
          .job_id = "8",
          .display_id = "4_1",
          .group_id = "4",
          .restarts = restarts,
          .phase = phase,
          .state = std::move(state),
          .submit = At(100 * restarts)};
  if (phase == JobPhase::kWaiting) return job;
  job.shares = {{.node = "n1", .cpus = 4}, {.node = "n2", .cpus = 4}};
  if (phase != JobPhase::kCompleting) job.start = At(100 * restarts + 10);
  if (phase == JobPhase::kFinished) job.end = At(100 * restarts + 20);
  return job;
}

Job Accounted(int restarts, std::string job_id = "8") {
  Job job = Attempt(restarts, JobPhase::kFinished, "FAILED");
  job.job_id = std::move(job_id);
  job.restarts.reset();
  return job;
}

struct Recording {
  // Whether accounting could tell more.
  bool See(const std::vector<Job>& queue, double second, bool commit = true) {
    bool incomplete = false;
    const Status written = ledger->Write([&](Database& database) -> Status {
      ASSIGN_OR_RETURN(incomplete, RecordQueue(database, queue, nodes, At(second), settled));
      return commit ? Status() : Fail(ErrorCode::kUnavailable, "the disk is full");
    });
    EXPECT_EQ(written.has_value(), commit);
    return incomplete;
  }

  void Account(const Job& job) {
    Must(ledger->Write(
        [&](Database& database) { return RecordAccounting(database, {&job, 1}, nodes, settled); }));
  }

  void Import(Job job) const {
    Must(fleetlens::Import({.jobs = {std::move(job)}}, "c", *ledger, NoSamples(), At(1e6)));
  }

  std::vector<Run> Runs() const {
    return Must(ledger->Read([](Database& database) { return LoadRunsOfGroup(database, "4"); }));
  }

  TempFolder folder;
  std::unique_ptr<Ledger> ledger = Must(Ledger::Open(folder.Path("ledger.db")));
  std::vector<SchedulerNode> nodes;
  SettledJobs settled;
};

TEST(SettledJobs, TheLedgerIsNotAskedAboutAJobThatStaysTheSame) {
  Recording recording;
  const std::vector queue = {Attempt(0, JobPhase::kActive, "RUNNING")};
  recording.See(queue, 15);
  recording.See(queue, 30);
  Must(recording.ledger->Write(
      [](Database& database) { return database.Execute("UPDATE runs SET qos = 'x'"); }));
  recording.See(queue, 45);
  EXPECT_EQ(recording.Runs().at(0).job.qos, "x");
  Must(recording.ledger->Write(UnsettleJobs));
  recording.See(queue, 60);
  EXPECT_EQ(recording.Runs().at(0).job.qos, "");
}

TEST(SettledJobs, SuspendedTimeGoesOnAfterALookThatAddedNone) {
  Recording recording;
  for (const double second : {15, 15, 30, 45})
    recording.See({Attempt(0, JobPhase::kActive, "SUSPENDED")}, second);
  EXPECT_EQ(recording.Runs().at(0).job.suspended, 30s);
}

TEST(SettledJobs, ALookThatWasRolledBackSettlesNothing) {
  Recording recording;
  const Job job = Attempt(0, JobPhase::kWaiting, "PENDING");
  recording.See({job, job}, 15, /*commit=*/false);
  recording.See({job}, 30);
  EXPECT_EQ(recording.Runs().size(), 1);
}

TEST(SettledJobs, AnImportUnsettles) {
  Recording recording;
  const std::vector queue = {Attempt(0, JobPhase::kWaiting, "PENDING")};
  for (const double second : {1, 2}) recording.See(queue, second);
  recording.Import(Accounted(0));
  ASSERT_EQ(recording.Runs().size(), 1);
  recording.See(queue, 3);
  EXPECT_EQ(recording.Runs().size(), 2);  // The one that waited has run, and so this is another.
}

TEST(SettledJobs, ANewServerKnowsTheJobsThatHaveOnlyWaited) {
  const Job waiting = Attempt(0, JobPhase::kWaiting, "PENDING");
  Job requeued = Attempt(1, JobPhase::kWaiting, "PENDING");
  Job ran = Attempt(0, JobPhase::kActive, "RUNNING");
  requeued.job_id = ran.job_id = "9";
  Recording recording;
  recording.See({waiting, ran}, 15);
  recording.See({waiting, requeued}, 130);

  SettledJobs settled;
  Must(recording.ledger->Write([&](Database& database) { return settled.BeginLook(database); }));
  EXPECT_TRUE(settled.Contains(waiting));
  EXPECT_FALSE(settled.Contains(requeued));
}

TEST(RecordQueue, SavesALongQueueOnceAndInItsOrder) {
  std::vector<Job> queue;
  for (int i = 0; i < 600; ++i) {
    queue.push_back(i % 100 == 50 ? Attempt(0, JobPhase::kActive, "RUNNING")
                                  : Attempt(0, JobPhase::kWaiting, "PENDING"));
    queue.back().job_id = std::to_string(1000 + i);
  }
  queue.push_back(queue.back());
  Recording recording;
  recording.See(queue, 15);
  const std::vector runs = recording.Runs();
  ASSERT_EQ(runs.size(), 600);
  for (const auto& run : runs) EXPECT_TRUE(run.job == queue.at(static_cast<size_t>(run.id - 1))) << run.id;
}

// Records come in any order here, far beyond what Slurm does.
std::vector<Job> AnyQueue(std::mt19937& random) {
  using enum JobPhase;
  const std::vector<std::pair<JobPhase, std::string>> states = {{kWaiting, "PENDING"},
                                                                {kActive, "RUNNING"},
                                                                {kActive, "SUSPENDED"},
                                                                {kCompleting, "COMPLETING"},
                                                                {kFinished, "COMPLETED"}};
  if (random() % 6 == 0) return {};
  const auto& [phase, state] = states[random() % states.size()];
  Job job = Attempt(static_cast<int>(random() % 3), phase, state);
  if (job.shares.size() > 1 && random() % 4 == 0) job.shares.pop_back();
  return {job};
}

TEST(SettledJobs, RunsAreTheSameAsWithout) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    Recording with;
    Recording without;
    std::vector<Job> queue;
    for (int look = 0; look < 40; ++look) {
      const unsigned event = random() % 12;
      const int attempt = static_cast<int>(random() % 3);
      if (event < 3) queue = AnyQueue(random);
      for (Recording* recording : {&with, &without}) {
        if (event == 3) recording->Account(Accounted(attempt));
        if (event == 4) recording->Import(Accounted(attempt, look % 2 == 0 ? "8" : "4_1"));
        if (event == 5) recording->nodes = {{.name = "n1", .hostname = "host1", .cpus = 4 * attempt}};
      }
      without.settled.KeepOnly({});
      const bool commit = random() % 10 != 0;
      ASSERT_EQ(with.See(queue, 300 + 15 * look, commit), without.See(queue, 300 + 15 * look, commit));
      ASSERT_TRUE(with.Runs() == without.Runs()) << "seed " << seed << ", look " << look;
    }
  }
}

}  // namespace
}  // namespace fleetlens
