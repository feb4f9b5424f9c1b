#include "server/slurm_metrics.h"

#include "base/bytes.h"
#include "base/text.h"
#include "prom/exposition.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class SlurmMetricsTest : public testing::Test {
 protected:
  // It has 8 CPUs and 4 GPUs, and `in_use` of each are allocated.
  SchedulerNode& AddNode(std::string state, std::vector<std::string> flags = {}, int in_use = 0) {
    return nodes.emplace_back(SchedulerNode{.name = "n" + std::to_string(nodes.size() + 1),
                                            .state = std::move(state),
                                            .flags = std::move(flags),
                                            .partitions = {"gpu"},
                                            .cpus = 8,
                                            .cpus_allocated = in_use,
                                            .memory_bytes = 2048 * kMiB,
                                            .memory_allocated_bytes = in_use * kMiB,
                                            .gpus = 4,
                                            .gpus_allocated = in_use});
  }

  Job& AddJob(std::string id, JobPhase phase, std::string state) {
    return jobs.emplace_back(Job{.display_id = std::move(id),
                                 .user = "ann",
                                 .account = "lab",
                                 .partition = "gpu",
                                 .phase = phase,
                                 .state = std::move(state),
                                 .cpus = 3,
                                 .gpus = 2});
  }

  // The lines of a scrape that start with `prefix`.
  std::vector<std::string> Lines(std::string_view prefix = "slurm_") const {
    MetricSet metrics;
    AddSlurmNodeMetrics(nodes, metrics);
    AddSlurmJobMetrics(jobs, nodes, metrics);
    AddSlurmSchedulerMetrics(diagnostics, metrics);
    const std::string text = FormatExposition(metrics);
    std::vector<std::string> lines;
    for (const std::string_view line : Split(text, "\n")) {
      if (line.starts_with(prefix)) lines.emplace_back(line);
    }
    return lines;
  }

  std::vector<SchedulerNode> nodes;
  std::vector<Job> jobs;
  slurm::Diagnostics diagnostics;
};

TEST_F(SlurmMetricsTest, CountsANodeOnceInTotalsAndInEachOfItsPartitions) {
  AddNode("MIXED", {}, 1).partitions = {"all", "gpu"};
  AddNode("IDLE");
  EXPECT_THAT(Lines(), IsSupersetOf({"slurm_nodes_total 2", "slurm_nodes_mix 1", "slurm_cpus_total 16",
                                     "slurm_gpus_total 8", "slurm_gpus_utilization 0.125",
                                     R"(slurm_partition_cpus_allocated{partition="all"} 1)",
                                     R"(slurm_partition_cpus_total{partition="all"} 8)",
                                     R"(slurm_partition_gpus_idle{partition="gpu"} 7)",
                                     R"(slurm_node_cpu_idle{node="n1",status="mixed"} 7)",
                                     R"(slurm_node_gpu_alloc{node="n1",status="mixed"} 1)",
                                     R"(slurm_node_mem_total{node="n2",status="idle"} 2048)"}));
}

TEST_F(SlurmMetricsTest, WhatNoJobCanHaveIsNotIdle) {
  AddNode("IDLE", {"DRAIN"});
  AddNode("MIXED", {"DRAIN"}, 1);
  AddNode("DOWN");
  AddNode("IDLE", {"CLOUD", "POWERED_DOWN"});
  EXPECT_THAT(Lines(), IsSupersetOf({"slurm_nodes_drain 2", "slurm_nodes_down 1", "slurm_nodes_idle 1",
                                     "slurm_nodes_mix 0", "slurm_cpus_alloc 1", "slurm_cpus_idle 8",
                                     "slurm_cpus_other 23", "slurm_gpus_idle 4", "slurm_gpus_other 11"}));
}

TEST_F(SlurmMetricsTest, PutsEveryNodeInOneGroup) {
  for (const char* state : {"ALLOCATED", "DOWN", "ERROR", "MIXED", "UNKNOWN"}) AddNode(state);
  for (const char* flag : {"COMPLETING", "FAIL", "INVALID_REG", "MAINTENANCE", "PLANNED", "RESERVED"}) {
    AddNode("IDLE", {flag});
  }
  EXPECT_THAT(
      Lines("slurm_nodes_"),
      ElementsAre("slurm_nodes_alloc 1", "slurm_nodes_comp 1", "slurm_nodes_down 1", "slurm_nodes_drain 1",
                  "slurm_nodes_err 1", "slurm_nodes_fail 1", "slurm_nodes_idle 1", "slurm_nodes_maint 1",
                  "slurm_nodes_mix 1", "slurm_nodes_resv 1", "slurm_nodes_other 1", "slurm_nodes_total 11"));
}

TEST_F(SlurmMetricsTest, SaysNothingOfGpusThatSlurmDoesNotHandOut) {
  AddNode("IDLE").gpus = 0;
  AddJob("1", JobPhase::kActive, "RUNNING").gpus.reset();
  EXPECT_THAT(Lines(), Not(Contains(testing::ContainsRegex("_gpus?_"))));
  EXPECT_THAT(Lines(), Contains(R"(slurm_partition_jobs_pending{partition="gpu"} 0)"));
}

TEST_F(SlurmMetricsTest, CountsEveryTaskOfAnArrayInEachPartitionThatItWaitsFor) {
  AddNode("IDLE");
  AddJob("4_[1-10%2]", JobPhase::kWaiting, "PENDING").partition = "gpu,empty";
  AddJob("5", JobPhase::kWaiting, "PENDING").reason = "Dependency";
  AddJob("6_[0-2]", JobPhase::kFinished, "CANCELLED");
  EXPECT_THAT(Lines(), IsSupersetOf({"slurm_queue_pending 11", "slurm_queue_pending_dependency 1",
                                     "slurm_queue_cancelled 3", "slurm_gpus_pending 22",
                                     R"(slurm_partition_jobs_pending{partition="gpu"} 11)",
                                     R"(slurm_partition_jobs_pending{partition="empty"} 10)",
                                     R"(slurm_partition_gpus_pending{partition="gpu"} 22)",
                                     R"(slurm_user_jobs_pending{user="ann"} 11)"}));
}

TEST_F(SlurmMetricsTest, ChargesOwnersForUnfinishedJobsOnly) {
  AddJob("1", JobPhase::kActive, "RUNNING");
  AddJob("2", JobPhase::kActive, "RUNNING").account = "";
  AddJob("3", JobPhase::kActive, "SUSPENDED").user = "b\"ob";
  AddJob("4", JobPhase::kFinished, "NODE_FAIL").user = "gone";
  AddJob("5", JobPhase::kWaiting, "CONFIGURING").user = "soon";
  EXPECT_THAT(
      Lines("slurm_user_"),
      ElementsAre(R"(slurm_user_jobs_running{user="ann"} 2)", R"(slurm_user_gpus_running{user="ann"} 4)",
                  R"(slurm_user_cpus_running{user="ann"} 6)", R"(slurm_user_jobs_suspended{user="b\"ob"} 1)",
                  R"(slurm_user_gpus_suspended{user="b\"ob"} 2)"));
  EXPECT_THAT(Lines("slurm_account_jobs_running"),
              ElementsAre(R"(slurm_account_jobs_running{account="lab"} 1)"));
  EXPECT_THAT(Lines(),
              IsSupersetOf({"slurm_queue_running 2", "slurm_queue_suspended 1", "slurm_queue_failed 0",
                            "slurm_queue_node_fail 1", "slurm_queue_configuring 1"}));
}

TEST_F(SlurmMetricsTest, LeavesOutTheSmallestUsersPastTheLimitButCountsTheirJobs) {
  for (int i = 0; i < 1002; ++i) {
    Job& job = AddJob(std::to_string(i), JobPhase::kActive, "RUNNING");
    job.user = "u" + std::to_string(i);
    job.gpus = 2000 - i;
  }
  const std::vector<std::string> users = Lines("slurm_user_jobs_running");
  EXPECT_EQ(users.size(), 1000);
  EXPECT_THAT(users, Not(Contains(testing::ContainsRegex("u100[01]"))));
  EXPECT_THAT(Lines("slurm_queue_running"), ElementsAre("slurm_queue_running 1002"));
  EXPECT_THAT(Lines("fleetlens_"), ElementsAre(R"(fleetlens_metrics_omitted{what="slurm_accounts"} 0)",
                                               R"(fleetlens_metrics_omitted{what="slurm_users"} 2)"));
}

TEST_F(SlurmMetricsTest, GivesTheStatisticsThatAreKnownAsGauges) {
  diagnostics = {.threads = 3, .backfilled_since_start = 0};
  EXPECT_THAT(Lines("slurm_scheduler_"), ElementsAre("slurm_scheduler_threads 3",
                                                     "slurm_scheduler_backfilled_jobs_since_start_total 0"));
  EXPECT_THAT(Lines("# TYPE"), testing::Each(HasSubstr(" gauge")));
}

TEST_F(SlurmMetricsTest, TheLedgersFiguresCountEachNodeOnce) {
  AddNode("MIXED", {}, 1);
  AddNode("ALLOCATED", {"DRAIN"}, 4);
  AddNode("IDLE", {"CLOUD", "POWERED_DOWN"});
  AddNode("IDLE", {"NOT_RESPONDING"});
  AddNode("IDLE", {"MAINTENANCE"});
  const std::vector<Job> queue = {{.display_id = "4_[1-3]", .state = "PENDING", .gpus = 2}};
  const ClusterFigures expected = {{"jobs_running", 0},    {"jobs_pending", 3}, {"gpus_pending", 6},
                                   {"gpus_allocated", 5},  {"gpus_idle", 7},    {"gpus_unavailable", 8},
                                   {"nodes_allocated", 0}, {"nodes_mixed", 1},  {"nodes_idle", 0},
                                   {"nodes_drained", 1},   {"nodes_down", 1},   {"nodes_powered_down", 1},
                                   {"nodes_other", 1}};
  EXPECT_EQ(QueueFigures(queue, nodes), expected);
}

}  // namespace
}  // namespace fleetlens
