#include <future>

#include "base/bytes.h"
#include "setup/doctor/cgroups.h"
#include "setup/doctor/devices.h"
#include "setup/doctor/disk.h"
#include "setup/doctor/examination.h"
#include "setup/doctor/outputs.h"
#include "setup/doctor/permissions.h"
#include "setup/doctor/place.h"
#include "setup/doctor/slurm_access.h"
#include "setup/doctor/testing.h"

namespace fleetlens::doctor {
namespace {

using enum State;
using testing::ElementsAre;
using testing::Pair;

TEST(Diagnosis, AdviceStartsAtTheFirstSemicolonOutsideAQuotation) {
  EXPECT_THAT(CauseAndAdvice("it failed (a; b); do this; or that"),
              Pair("it failed (a; b)", "do this; or that"));
  EXPECT_THAT(kAws.Failing(Error{.message = "no; do this"}, "Otherwise"), Is(kFailing, "no.", "Do this."));
  EXPECT_THAT(kAws.Failing(Error{.message = "no"}, "Otherwise"), Is(kFailing, "no.", "Otherwise."));
}

TEST(Diagnosis, WhatCouldNotBeCheckedIsNoPass) {
  Diagnoses all = {kAws.Ok("a"), kAws.Warning("b", "c"), kAws.Skipped("d")};
  EXPECT_TRUE(Conclude(all));
  all.push_back(kSlurm.Unchecked("e"));
  EXPECT_EQ(Conclude(all).error().code, ErrorCode::kNotFound);
  all.insert(all.end(), 2, kNvidia.Failing("f", "g"));
  EXPECT_EQ(ErrorOf(Conclude(all)), "failing: nvidia");
}

TEST(Examination, ACheckThatHangsCostsOnlyItself) {
  Examination examination(1ms);
  auto stopped = std::make_shared<std::promise<void>>();
  examination.Start(kSlurm, [stopped](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { stopped->set_value(); });
    stopped->get_future().wait();
    return Diagnoses{kSlurm.Ok("too late")};
  });
  examination.Add(kAws.Ok("known"));
  EXPECT_THAT(std::move(examination).Finish(),
              ElementsAre(Is(kUnchecked, "did not finish", "--timeout"), Is(kOk, "known")));
}

TEST(Place, SystemdCountsForMoreThanASharedConfig) {
  const ServiceSigns configured{.configured = true};
  const ServiceSigns enabled{.enabled = true, .configured = true};
  EXPECT_EQ(DecidePlace({}), Place());
  EXPECT_EQ(DecidePlace({.server = enabled, .agent = configured}), Place{.server = true});
  EXPECT_EQ(DecidePlace({.server = configured, .agent = enabled}), (Place{false, true, true}));
  EXPECT_EQ(DecidePlace({.server = configured, .agent = configured}), (Place{true, true, false}));
}

TEST(Place, AComputeNodeNeedsAnAgentAndStaysOneWhateverIsNamed) {
  EXPECT_EQ(DecidePlace({.server = {.configured = true}, .runs_jobs = true}), (Place{false, true, true}));
  EXPECT_EQ(DecidePlace({.server = {.has_data = true}, .runs_jobs = true}), (Place{true, true, true}));
  EXPECT_EQ(DecidePlace({.named = {"client"}, .runs_jobs = true}), Place{.compute = true});
}

TEST(Place, FindsParallelClustersComputeNodesAndConfiglessOnes) {
  const TempFolder root{{"etc/parallelcluster/cfnconfig", "cfn_node_type=ComputeFleet\n"}};
  const CollectOptions options{.roots = {.rootfs = root.path()}};
  EXPECT_TRUE(LooksLikeComputeNode(options, "/opt/slurm/etc/slurm.conf"));
  root.Write("etc/parallelcluster/cfnconfig", "cfn_node_type=HeadNode\n");
  EXPECT_FALSE(LooksLikeComputeNode(options, "/opt/slurm/etc/slurm.conf"));
  EXPECT_TRUE(LooksLikeComputeNode(options, "/var/spool/slurmd/conf-cache/slurm.conf"));
}

TEST(Nvidia, AMissingLibraryIsABreakOnlyWhereThereIsAGpu) {
  NvidiaFacts facts{.nvml = Fail(ErrorCode::kNotFound, "cannot load NVML: no such file")};
  EXPECT_THAT(JudgeNvidia(facts), Is(kSkipped, "no NVIDIA GPU"));
  facts.on_bus = 8;
  EXPECT_THAT(JudgeNvidia(facts), Is(kFailing, "8 NVIDIA GPUs", "modprobe nvidia"));
  facts.driver_loaded = true;
  EXPECT_THAT(JudgeNvidia(facts), Is(kFailing, "library is not found", "libnvidia-ml.so.1"));
}

TEST(Nvidia, GpusThatAreOutOfSightAreNotPassed) {
  EXPECT_THAT(JudgeNvidia({.on_bus = 8, .read = 7}), Is(kWarning, "7 of the 8", "dmesg"));
  EXPECT_THAT(JudgeNvidia({.nvml = Fail(ErrorCode::kDenied, "no")}), Is(kUnchecked, "may not", "root"));
}

TEST(Neuron, AStreamIsLeftToTheAgent) {
  EXPECT_THAT(JudgeNeuron({.on_bus = 2, .of_driver = 2, .has_own_input = true}),
              Is(kSkipped, "neuron_input"));
  EXPECT_THAT(JudgeNeuron({.on_bus = 2, .of_driver = 1, .has_own_input = true}),
              Is(kFailing, "has 1", "dkms"));
}

TEST(Kubelet, ItsSocketIsMissedOnlyInAPod) {
  KubeletFacts facts{.socket = "/k.sock", .grants = Fail(ErrorCode::kNotFound, "no")};
  EXPECT_THAT(JudgeKubelet(facts), Is(kSkipped, "/k.sock"));
  facts.in_pod = true;
  EXPECT_THAT(JudgeKubelet(facts), Is(kFailing, "/k.sock", "Mount"));
}

TEST(Cgroups, AHybridIsV1AndV2NeedsItsMemoryController) {
  const TempFolder hybrid{
      {"unified/cgroup.controllers", ""}, {"cpu,cpuacct/tasks", ""}, {"memory/tasks", ""}};
  EXPECT_EQ(GatherMounts(hybrid.path()).layout, Layout::kV1);
  const TempFolder v2{{"cgroup.controllers", "cpuset io hugetlb_memory\n"}};
  EXPECT_THAT(JudgeCgroups({GatherMounts(v2.path())}),
              Is(kFailing, "no memory controller", "cgroup_disable"));
}

TEST(Cgroups, JobsWithoutCpuTimeAreNamed) {
  EXPECT_THAT(JudgeCgroups({.mounts = {"/c", Layout::kV1, true, true}, .with_memory = 2}),
              Is(kWarning, "CPU time of 0 jobs and the memory of 2", "jobacct_gather/cgroup"));
}

TEST(SlurmPlugins, TheGathererIsEssentialOnlyOnV1) {
  const SlurmFiles files{.gather_plugin = "jobacct_gather/linux",
                         .task_plugins = "task/affinity,task/cgroup"};
  const std::string fix = "JobAcctGatherType=jobacct_gather/cgroup in";
  EXPECT_THAT(JudgeSlurmPlugins(files, CgroupMounts{.layout = Layout::kV1}), Is(kFailing, "v1", fix));
  EXPECT_THAT(JudgeSlurmPlugins(files, CgroupMounts{.layout = Layout::kV2}), Is(kWarning, "lacks", fix));
  EXPECT_THAT(JudgeSlurmPlugins(files, std::nullopt), Is(kWarning, "lacks", fix));
}

TEST(SlurmFiles, AreReadThroughIncludesAndInAnyCase) {
  const TempFolder etc{{"slurm.conf", "proctracktype=Proctrack/LinuxProc\nInclude nodes.conf\n"},
                       {"nodes.conf", "NodeName=gpu[01-04] NodeHostname=h[1-4].example.org\n"},
                       {"cgroup.conf", "CgroupPlugin=disabled # for now\n"}};
  const auto read = [&](std::string name) {
    return Must(ReadSlurmFiles(etc.Path("slurm.conf"), std::vector{std::move(name)}));
  };
  EXPECT_TRUE(read("gpu03").lists_this_node);
  EXPECT_TRUE(read("h2").lists_this_node);
  EXPECT_FALSE(read("gpu3").lists_this_node);
  EXPECT_EQ(read("h2").tracking_plugin, "proctrack/linuxproc");
  EXPECT_THAT(JudgeSlurmPlugins(read("h2"), std::nullopt), Is(kFailing, "disabled", "autodetect"));
}

TEST(SlurmAccess, PrivateDataWithoutAccountingLeavesNoOperator) {
  const SlurmFacts facts{
      .settings = slurm::ClusterSettings{.private_data = true}, .server_user = "fleetlens", .level = ""};
  EXPECT_THAT(JudgeSlurm(facts), ElementsAre(Is(kFailing, "PrivateData", "Slurm's own user"),
                                             Is(kWarning, "no accounting", "slurmdbd")));
}

TEST(Disk, WhatTheFolderHoldsCountsTowardsItsLimit) {
  const DiskNeed need{"/data", 10 * kGiB, "retention_size"};
  const auto judge = [&](DiskFacts facts) { return JudgeDisk(need, facts); };
  EXPECT_THAT(judge({.available_bytes = 2 * kGiB, .used_bytes = 9 * kGiB}), Is(kOk, "1.00 GiB more"));
  EXPECT_THAT(judge({.available_bytes = 2 * kGiB, .used_bytes = kGiB}),
              Is(kWarning, "fill", "retention_size"));
  EXPECT_THAT(judge({.available_bytes = 2 * kGiB}), Is(kUnchecked, "may not see", "root"));
  EXPECT_THAT(judge({.available_bytes = 20 * kGiB}), Is(kOk, "20.0 GiB is free"));
  EXPECT_THAT(judge({.available_bytes = kMiB}), Is(kFailing, "Only", "Free"));
  EXPECT_THAT(judge({.available_bytes = kGiB, .read_only = true}), Is(kFailing, "read-only", "mount"));
  EXPECT_THAT(judge({.available_bytes = kGiB, .out_of_inodes = true}), Is(kFailing, "inode", "Remove"));
}

TEST(Agent, EachOutputHasItsOwnStateAndLastSuccess) {
  const Diagnoses all = JudgeAgent(ParseAgentMetrics(R"(fleetlens_build_info{version="1.2"} 1
fleetlens_push_failing{url="http://a/w"} 1
fleetlens_push_failing{url="http://b/w",name="backup"} 0
fleetlens_push_failing{url="http://c/w"} 0
fleetlens_push_queue_bytes{url="http://a/w"} 2048
fleetlens_push_dropped_bytes_total{url="http://b/w",name="backup"} 512
fleetlens_push_last_success_timestamp_seconds{url="http://a/w"} 1767225660
fleetlens_cloudwatch_failing 1
node_scrape_collector_success{collector="neuron"} 0
node_scrape_collector_success{collector="lustre"} 0
fleetlens_collector_failures_total{collector="lustre"} 3
)"),
                                   {});
  ASSERT_THAT(all, ElementsAre(Is(kWarning, "fail: lustre.", "journalctl"),
                               Is(kWarning, "512 B", "queue_size"), Is(kFailing, "2.00 KiB", "push"),
                               Is(kUnchecked, "no attempt"), Is(kFailing, "last call", "PutMetricData")));
  EXPECT_EQ(all[1].subject, "backup");
  EXPECT_EQ(all[2].last_success, At(60));
}

TEST(Target, ARefusalIsExplainedByTheKindOfCredential) {
  const auto judge = [](const Remote& remote, Result<TargetAnswer> answer) {
    return JudgeTarget({kPush}, remote, "aps:RemoteWrite", answer);
  };
  EXPECT_THAT(judge({.token_file = "/t"}, TargetAnswer{401}), Is(kFailing, "token", "to /t"));
  EXPECT_THAT(judge({.sigv4 = aws::ClientOptions()}, TargetAnswer{403}),
              Is(kFailing, "403", "aps:RemoteWrite"));
  EXPECT_THAT(judge({}, TargetAnswer{400}), Is(kOk, "without samples"));
  EXPECT_THAT(judge({}, Invalid("cannot open /t: Permission denied")), Is(kUnchecked, "/t", "root"));
  EXPECT_THAT(JudgeTarget({kQuery}, {}, "", TargetAnswer{400}), Is(kFailing, "400", "log"));
}

TEST(Aws, WhatNobodyAskedForOnlyWarns) {
  const Status denied = Fail(ErrorCode::kDenied, "it failed (AccessDenied); allow the IAM action a:B");
  EXPECT_THAT(JudgeAws({"here", {{"a:B", denied}, {.action = "a:B", .outcome = denied, .optional = true}}}),
              ElementsAre(Is(kFailing, "AccessDenied", "generate iam"), Is(kWarning, "AccessDenied", "a:B")));
}

TEST(AgentMetrics, ATimeOutOfRangeIsAbsent) {
  const AgentFacts facts = Must(ParseAgentMetrics(R"(fleetlens_build_info{version="1.2"} 1
fleetlens_cloudwatch_failing 0
fleetlens_cloudwatch_last_success_timestamp_seconds NaN
)"));
  EXPECT_EQ(facts.outputs.at(0).last_success, std::nullopt);
}

}  // namespace
}  // namespace fleetlens::doctor
