#include "aws/hyperpod_cluster.h"

#include <algorithm>

#include "aws/hyperpod_echo.h"
#include "base/text.h"

namespace fleetlens::aws {
namespace {

std::optional<int> Count(Field field) {
  const std::optional<int> count = field.Number() ? ParseNumber<int>(field.Text()) : std::nullopt;
  constexpr int kMost = 1'000'000;  // Far above AWS's limit, and far from overflowing a sum.
  return count >= 0 && count <= kMost ? count : std::nullopt;
}

HyperPodGroup ReadGroup(Field group, bool restricted) {
  const bool flexible = group["InstanceRequirements.DesiredInstanceTypes"].Items().size() > 1 ||
                        group["InstanceRequirements.CurrentInstanceTypes"].Items().size() > 1;
  const auto in_progress = [](const auto& operation) { return operation.second.Number() != 0.0; };
  return {
      .name = group["InstanceGroupName"].Text(),
      .instance_type = flexible ? "" : group["InstanceType"].Text(),
      .status = group["Status"].Text(),
      .current = Count(group["CurrentCount"]),
      .target = Count(group["TargetCount"]),
      .minimum = Count(group["MinCount"]),
      .operating = std::ranges::any_of(group["ActiveOperations"].Members(), in_progress),
      .restricted = restricted,
      .spot = static_cast<bool>(group["CapacityRequirements.Spot"]),
      .training_plan = group["TrainingPlanArn"].Text(),
      .slurm_role = group["SlurmConfig.NodeType"].Text(),
      .partitions = Texts(group["SlurmConfig.PartitionNames"]),
      .lifecycle_uri = group["LifeCycleConfig.SourceS3Uri"].Text(),
      .described = DescribedJson(group),
  };
}

}  // namespace

const HyperPodGroup* FindGroup(const HyperPodCluster& cluster, std::string_view name) {
  const auto found = std::ranges::find(cluster.groups, name, &HyperPodGroup::name);
  return found == cluster.groups.end() ? nullptr : &*found;
}

HyperPodCluster ReadCluster(Field described) {
  HyperPodCluster cluster{
      .name = described["ClusterName"].Text(),
      .arn = described["ClusterArn"].Text(),
      .status = described["ClusterStatus"].Text(),
      .failure_message = described["FailureMessage"].Text(),
      .eks = static_cast<bool>(described["Orchestrator.Eks"]),
      .continuous = described["NodeProvisioningMode"].Text() == "Continuous",
      .recovery_off = described["NodeRecovery"].Text() == "None",
  };
  for (const Field group : described["InstanceGroups"].Items())
    cluster.groups.push_back(ReadGroup(group, /*restricted=*/false));
  for (const Field group : described["RestrictedInstanceGroups"].Items())
    cluster.groups.push_back(ReadGroup(group, /*restricted=*/true));
  return cluster;
}

Result<HyperPodCluster> DescribeCluster(Client& client, std::string_view cluster,
                                        const std::stop_token& stop) {
  const Answer<Document> answer =
      client.Call({kSageMaker, "DescribeCluster"}, JsonObject().Add("ClusterName", cluster), stop);
  if (!answer && answer.error().aws_code.starts_with("ResourceNotFound")) {
    return Invalid("there is no HyperPod cluster '{}' in {}; check its name, the region and the account",
                   cluster, client.region());
  }
  if (!answer) return std::unexpected(answer.error());

  HyperPodCluster described = ReadCluster(answer->root());
  if (described.arn.empty() || described.status.empty() || !IsList(answer->root()["InstanceGroups"]) ||
      FindGroup(described, "") != nullptr) {
    return Fail(
        ErrorCode::kUnavailable,
        "the answer to sagemaker:DescribeCluster lacks the cluster's ARN, status or groups; check the "
        "endpoint and any proxy");
  }
  return described;
}

}  // namespace fleetlens::aws
