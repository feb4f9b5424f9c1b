#include "kube/objects.h"

#include "kube/cluster.h"
#include "kube/json.h"
#include "kube/quantity.h"
#include "support/testing.h"

namespace fleetlens::kube {
namespace {

using testing::ElementsAre;

template <typename Object>
Object Parsed(std::string_view text) {
  JsonParser parser;
  Object object;
  Parse(Must(parser.Parse(text)), object);
  return object;
}

TEST(QuantityTest, TakesEveryForm) {
  for (const auto& [text, value] :
       std::initializer_list<std::pair<std::string_view, double>>{{"2", 2},
                                                                  {"700m", 0.7},
                                                                  {".5", 0.5},
                                                                  {"+1.5Gi", 1.5 * 0x1p30},
                                                                  {"1k", 1e3},
                                                                  {"1E", 1e18},
                                                                  {"1E3", 1e3},
                                                                  {"12e-1", 1.2},
                                                                  {"1Ei", 0x1p60}})
    EXPECT_EQ(ParseQuantity(text), value) << text;
  for (const std::string_view text : {"", "-1", "1K", "1GB", "Gi", "inf", "1e999", "1.2.3", "1 "})
    EXPECT_EQ(ParseQuantity(text), std::nullopt) << text;
}

TEST(PodObjectTest, CountsRequestsAsTheSchedulerDoes) {
  const auto pod = Parsed<PodObject>(R"({"spec": {
      "initContainers": [{"restartPolicy": "Always", "resources": {"requests": {"cpu": "1", "memory": "1k"}}},
                         {"resources": {"requests": {"cpu": "4", "memory": "1k"}}}],
      "containers": [{"resources": {"requests": {"cpu": "500m"}, "limits": {"cpu": "8", "memory": "5k", "nvidia.com/gpu": "2"}}},
                     {"resources": {"limits": {"nvidia.com/mig-1g.5gb": "1", "nvidia.com/mig-2g.10gb": "2"}}}],
      "overhead": {"cpu": "250m"}}})");
  EXPECT_EQ(RequestsOf(pod, nullptr), (PodRequests{5.25, 6000, 5}));
}

TEST(PodObjectTest, CountsNeuronCoresAndTimeSlices) {
  const auto asks = [](std::string_view resource) {
    return Parsed<PodObject>(fmt::format(
        R"({{"spec": {{"containers": [{{"resources": {{"limits": {{"{}": "2"}}}}}}]}}}})", resource));
  };
  const auto trainium = Parsed<NodeObject>(
      R"({"status": {"allocatable": {"aws.amazon.com/neuron": "16", "aws.amazon.com/neuroncore": "32"}}})");
  EXPECT_EQ(RequestsOf(asks("aws.amazon.com/neuron"), &trainium).accelerators, 4);
  EXPECT_EQ(RequestsOf(asks("aws.amazon.com/neuroncore"), &trainium).accelerators, 2);
  EXPECT_EQ(SchedulerNodeOf(trainium, {}, At(0)).gpus, 32);

  const auto sliced = Parsed<NodeObject>(
      R"({"metadata": {"labels": {"nvidia.com/gpu.replicas": "4"}}, "status": {"allocatable": {"nvidia.com/gpu": "8"}}})");
  EXPECT_EQ(RequestsOf(asks("nvidia.com/gpu"), &sliced).accelerators, 0.5);
  EXPECT_EQ(SchedulerNodeOf(sliced, {}, At(0)).gpus, 2);
  EXPECT_EQ(RequestsOf(Parsed<PodObject>(R"({"spec": {"resourceClaims": [{"name": "gpu"}]}})"), nullptr)
                .accelerators,
            std::nullopt);
}

TEST(PodObjectTest, TellsHowItEnded) {
  const auto state = [](std::string_view metadata, std::string_view status, std::string_view terminated) {
    return Parsed<PodObject>(fmt::format(R"({{"metadata": {{{}}}, "status": {{{}, "containerStatuses": [
        {{"state": {{"terminated": {{"finishedAt": "2026-01-01T00:01:00Z", {}}}}}}}]}}}})",
                                         metadata, status, terminated))
        .ending->state;
  };
  constexpr std::string_view kFailed = R"("phase": "Failed")";
  constexpr std::string_view kDeletedBefore =
      R"("deletionTimestamp": "2026-01-01T00:01:20Z", "deletionGracePeriodSeconds": 30)";
  constexpr std::string_view kDeletedAfter =
      R"("deletionTimestamp": "2026-01-01T00:01:20Z", "deletionGracePeriodSeconds": 0)";
  EXPECT_EQ(state(kDeletedAfter, R"("phase": "Succeeded")", R"("exitCode": 0)"), "COMPLETED");
  EXPECT_EQ(state(kDeletedBefore, R"("phase": "Succeeded")", R"("exitCode": 0)"), "CANCELLED");
  EXPECT_EQ(state(kDeletedAfter, kFailed, R"("exitCode": 1)"), "FAILED");
  EXPECT_EQ(state(kDeletedBefore, kFailed, R"("exitCode": 143)"), "CANCELLED");
  EXPECT_EQ(state("", kFailed, R"("exitCode": 137, "reason": "OOMKilled")"), "OUT_OF_MEMORY");
  EXPECT_EQ(state("", R"("phase": "Failed", "reason": "DeadlineExceeded")", R"("exitCode": 137)"), "TIMEOUT");
  EXPECT_EQ(state("", R"("phase": "Failed", "reason": "Terminated")", R"("exitCode": 137)"), "NODE_FAIL");
  EXPECT_EQ(
      state(
          kDeletedBefore,
          R"("phase": "Failed", "conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}])",
          R"("exitCode": 143)"),
      "PREEMPTED");
}

TEST(PodObjectTest, ThatIsRestartedTellsOfItsLastKill) {
  const auto pod = Parsed<PodObject>(
      R"({"spec": {"nodeName": "n1"}, "status": {"phase": "Running", "startTime": "2026-01-01T00:00:05Z", "containerStatuses": [
      {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"reason": "OOMKilled", "finishedAt": "2026-01-01T00:01:00Z"}}}]}})");
  EXPECT_EQ(pod.start, At(5));
  EXPECT_FALSE(pod.ending);
  EXPECT_EQ(pod.waiting_reason, "CrashLoopBackOff");
  EXPECT_THAT(pod.oom_kills, ElementsAre(At(60)));
}

TEST(PodObjectTest, OfTheSystemIsAWorkloadOnlyWithAccelerators) {
  PodObject pod{.meta = {.space = "monitoring", .owner = {"DaemonSet", "logs", "1"}}};
  EXPECT_TRUE(IsSystemPod(pod, {}));
  pod.requests.gpus = 1;
  EXPECT_FALSE(IsSystemPod(pod, {}));
}

TEST(PodObjectTest, OfOurOwnServerIsNoWorkload) {
  const auto named = [](const std::string& name) {
    return Parsed<PodObject>(R"({"metadata": {"labels": {"app.kubernetes.io/name": ")" + name + R"("}}})");
  };
  EXPECT_TRUE(IsSystemPod(named("fleetlens"), {}));
  EXPECT_FALSE(IsSystemPod(named("trainer"), {}));
}

TEST(NodeObjectTest, HasItsInstanceIdInItsProviderId) {
  EXPECT_EQ(InstanceIdOf("aws:///us-east-1a/i-0123456789abcdef0"), "i-0123456789abcdef0");
  EXPECT_EQ(InstanceIdOf("aws:///use1-az4/sagemaker/cluster/hyperpod-abcdefghijki-i-0123456789abcdef0"),
            "i-0123456789abcdef0");
  for (const std::string_view other :
       {"", "aws:///us-east-1a/f00/fargate-ip-10-0-0-1.ec2.internal", "gce://p/z/i-01234567"})
    EXPECT_EQ(InstanceIdOf(other), "") << other;
}

TEST(NodeObjectTest, HasAStateFromItsConditions) {
  const auto state = [](std::string_view spec, std::string_view conditions, double age = 3600) {
    const auto node = Parsed<NodeObject>(fmt::format(
        R"({{"metadata": {{"creationTimestamp": "2026-01-01T00:00:00Z"}}, "spec": {{{}}}, "status": {{"conditions": [{}]}}}})",
        spec, conditions));
    const SchedulerNode listed = SchedulerNodeOf(node, {}, At(age));
    return FullState(listed) + " " + listed.reason;
  };
  const std::string ready = R"({"type": "Ready", "status": "True"})";
  const std::string not_ready = R"({"type": "Ready", "status": "False", "reason": "KubeletNotReady"})";
  EXPECT_EQ(state("", ready), "IDLE ");
  EXPECT_EQ(state(R"("unschedulable": true)", ready), "IDLE+DRAIN cordoned");
  EXPECT_EQ(state(R"("taints": [{"key": "karpenter.sh/disrupted"}])", ready), "IDLE+DRAIN+POWER_DOWN ");
  EXPECT_EQ(state("", ready + R"(, {"type": "DiskPressure", "status": "True"})"), "IDLE+DRAIN DiskPressure");
  EXPECT_EQ(state("", not_ready), "DOWN KubeletNotReady");
  EXPECT_EQ(state("", not_ready, 20), "DOWN+POWERING_UP ");
  EXPECT_EQ(state("", R"({"type": "Ready", "status": "Unknown"})"), "DOWN+NOT_RESPONDING ");
}

TEST(PodObjectTest, LeavesOutNumbersThatAreOutOfRange) {
  EXPECT_EQ(ParseQuantity(std::string(300, '9') + "Ei"), std::nullopt);
  const auto pod = Parsed<PodObject>(R"({
      "spec": {"containers": [{"resources": {"requests": {"cpu": "1e9", "memory": "1Ei", "nvidia.com/gpu": "2"}}}]},
      "status": {"phase": "Failed", "containerStatuses": [{"state": {"terminated": {"exitCode": 4294967296}}}]}})");
  EXPECT_EQ(RequestsOf(pod, nullptr), (PodRequests{0, 0, 2}));
  EXPECT_EQ(pod.ending.value().exit_code, std::nullopt);
}

TEST(NodeObjectTest, CountsItsCoresThoughItHasASliverOfADevice) {
  const auto node = Parsed<NodeObject>(
      R"({"status": {"allocatable": {"aws.amazon.com/neuron": "1e-308", "aws.amazon.com/neuroncore": "32"}}})");
  EXPECT_EQ(SchedulerNodeOf(node, {}, At(0)).gpus, 32);
}

}  // namespace
}  // namespace fleetlens::kube
