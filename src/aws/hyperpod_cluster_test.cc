#include "aws/hyperpod_cluster.h"

#include "aws/testing.h"

namespace fleetlens::aws {
namespace {

using testing::HasSubstr;

Result<HyperPodCluster> Describe(std::string answer, int status = 200) {
  ScriptedAws aws;
  aws.Reply(std::move(answer), status);
  return DescribeCluster(*aws.Connect(), "lab");
}

TEST(DescribeCluster, ReadsTheClusterAndItsGroups) {
  HyperPodCluster cluster =
      Must(Describe(R"({"ClusterName": "lab", "ClusterArn": "arn", "ClusterStatus": "Failed",
      "FailureMessage": "why", "Orchestrator": {"Eks": {}}, "NodeProvisioningMode": "Continuous",
      "NodeRecovery": "None", "RestrictedInstanceGroups": [{"InstanceGroupName": "rig"}], "InstanceGroups": [
        {"InstanceGroupName": "gpu", "InstanceType": "ml.g5.xlarge", "Status": "Updating", "CurrentCount": 0,
         "TargetCount": 2, "MinCount": 1, "ActiveOperations": {"Scaling": 1}, "TrainingPlanArn": "plan",
         "CapacityRequirements": {"Spot": {}}, "SlurmConfig": {"NodeType": "Compute",
         "PartitionNames": ["dev"]},
         "LifeCycleConfig": {"SourceS3Uri": "s3://b/f"}}]})"));
  for (HyperPodGroup& group : cluster.groups) group.described.clear();
  const HyperPodGroup gpu{"gpu", "ml.g5.xlarge", "Updating", 0,         2,       1,         true,
                          false, true,           "plan",     "Compute", {"dev"}, "s3://b/f"};
  EXPECT_EQ(
      cluster,
      (HyperPodCluster{
          "lab", "arn", "Failed", "why", true, true, true, {gpu, {.name = "rig", .restricted = true}}}));
  EXPECT_EQ(FindGroup(cluster, "rig"), &cluster.groups[1]);
  EXPECT_EQ(FindGroup(cluster, "gp"), nullptr);
}

TEST(DescribeCluster, LeavesUnknownWhatIsNoCount) {
  const HyperPodCluster cluster = Must(Describe(R"({"ClusterArn": "arn", "ClusterStatus": "InService",
      "Orchestrator": {"Slurm": {}}, "InstanceGroups": [{"InstanceGroupName": "gpu", "CurrentCount": -1,
      "TargetCount": 1.5, "MinCount": "1", "ActiveOperations": {"Scaling": 0}}]})"));
  EXPECT_FALSE(cluster.eks);
  EXPECT_EQ(cluster.groups.at(0), (HyperPodGroup{.name = "gpu", .described = cluster.groups[0].described}));
}

TEST(DescribeCluster, NamesTheRegionOfAMissingCluster) {
  const auto cluster = Describe(R"({"__type": "ResourceNotFound"})", 400);
  ASSERT_THAT(ErrorOf(cluster), HasSubstr("no HyperPod cluster 'lab' in us-west-2"));
  EXPECT_EQ(cluster.error().code, ErrorCode::kInvalid);
}

TEST(DescribeCluster, RefusesAnAnswerThatIsNotWhole) {
  for (const char* answer :
       {"", R"({"ClusterArn": "arn", "ClusterStatus": "InService"})",
        R"({"ClusterArn": "arn", "ClusterStatus": "InService", "InstanceGroups": [{}]})"}) {
    EXPECT_THAT(ErrorOf(Describe(answer)), HasSubstr("lacks the cluster's")) << answer;
  }
}

TEST(DescribeCluster, ACountOutOfRangeIsAbsent) {
  const HyperPodCluster cluster = Must(Describe(R"({"ClusterArn": "arn", "ClusterStatus": "InService",
      "InstanceGroups": [{"InstanceGroupName": "gpu", "TargetCount": 2147483647}]})"));
  EXPECT_EQ(cluster.groups.at(0).target, std::nullopt);
}

}  // namespace
}  // namespace fleetlens::aws
