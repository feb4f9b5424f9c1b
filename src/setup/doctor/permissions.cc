#include "setup/doctor/permissions.h"

#include <algorithm>
#include <array>

#include "aws/hyperpod.h"
#include "aws/hyperpod_cluster.h"
#include "aws/metric_data.h"
#include "aws/provisioning.h"
#include "aws/s3.h"
#include "base/file.h"

namespace fleetlens::doctor {
namespace {

using setup::HyperPodUse;

template <typename T, typename E>
Status StatusOf(const std::expected<T, E>& result) {
  return result ? Status() : std::unexpected<Error>(result.error());
}

Status TryMetrics(aws::Client& client, const std::stop_token& stop) {
  const std::array queries = {
      aws::MetricQuery{"AWS/EC2", "CPUUtilization", "InstanceId", "i-00000000000000000", "Average"}};
  const Time to = AlignDown(Now(), 5min);
  return StatusOf(aws::ReadMetricData(client, queries, {to - 5min, to, 5min}, stop));
}

Status TryPrices(aws::Client& client, const std::stop_token& stop) {
  JsonObject input;
  input.Add("ServiceCode", "AmazonEC2").AddJson("Filters", "[]").Add("MaxResults", 1);
  return StatusOf(client.Call({aws::kPricing, "GetProducts"}, input, stop));
}

void TryWatching(aws::Client& client, const std::string& cluster, const std::stop_token& stop,
                 std::vector<AwsTrial>& trials) {
  const auto nodes = aws::ListClusterNodes(client, cluster, stop);
  trials.push_back({"sagemaker:ListClusterNodes", StatusOf(nodes)});
  AwsTrial& describe = trials.emplace_back("sagemaker:DescribeClusterNode");
  if (!nodes || nodes->empty()) {
    describe.why_not = "no node is known to ask about";
    return;
  }
  describe.outcome = StatusOf(aws::DescribeClusterNode(client, cluster, nodes->front().instance_id, stop));
}

void TryPlanning(aws::Client& client, const std::string& name, const std::stop_token& stop,
                 std::vector<AwsTrial>& trials) {
  const auto cluster = aws::DescribeCluster(client, name, stop);
  trials.push_back({"sagemaker:DescribeCluster", StatusOf(cluster)});
  if (!cluster) return;
  // A cluster that has its Slurm roles in the API needs no provisioning file.
  const auto group = std::ranges::find_if(cluster->groups, [](const aws::HyperPodGroup& one) {
    return one.slurm_role.empty() && !one.lifecycle_uri.empty();
  });
  if (group == cluster->groups.end()) return;
  const std::string file = JoinPath(group->lifecycle_uri, aws::kProvisioningFile);
  trials.push_back(
      {.action = "s3:GetObject", .outcome = StatusOf(aws::GetObject(client, file, stop)), .optional = true});
}

std::vector<AwsTrial> NeverTried(const setup::AwsUse& use) {
  std::vector<AwsTrial> trials;
  if (!use.metric_outputs.empty()) {
    trials.push_back(
        {.action = "cloudwatch:PutMetricData",
         .why_not = "a call would make a metric, which is billed; the output's last success tells"});
  }
  if (use.hyperpod < HyperPodUse::kAct) return trials;
  for (const char* action : {"sagemaker:BatchDeleteClusterNodes", "sagemaker:BatchAddClusterNodes",
                             "sagemaker:UpdateCluster", "iam:PassRole"})
    trials.push_back({.action = action, .why_not = "a call would change the cluster"});
  return trials;
}

bool HasSomethingToTry(const setup::AwsUse& use) {
  return use.reads_metrics || use.reads_prices || use.hyperpod != HyperPodUse::kNone;
}

Diagnosis JudgeTrial(const AwsTrial& trial, std::string_view origin) {
  const Topic topic{kAws.check, trial.action};
  if (!trial.outcome) return topic.Skipped(trial.why_not);
  if (*trial.outcome) return topic.Ok(fmt::format("It is allowed for the credentials from {}", origin));
  const Error& error = trial.outcome->error();
  Diagnosis diagnosis = topic.Failing(
      error, error.code == ErrorCode::kUnavailable
                 ? "Check that this machine reaches the service, through a NAT gateway, VPC endpoint or proxy"
                 : "Check the region, and the names in the config");
  if (diagnosis.fix.contains("IAM action")) diagnosis.fix += " 'fleetlens generate iam' writes the policy.";
  if (trial.optional) diagnosis.state = State::kWarning;
  return diagnosis;
}

}  // namespace

bool UsesAws(const setup::AwsUse& use) { return HasSomethingToTry(use) || !use.metric_outputs.empty(); }

AwsFacts GatherAws(const setup::AwsUse& use, bool metrics_asked_for, const aws::ClientOptions& options,
                   const std::stop_token& stop) {
  AwsFacts facts;
  const auto client = aws::Client::Create(options);
  const auto credentials = client ? (*client)->CurrentCredentials(stop) : std::unexpected(client.error());
  if (!credentials) {
    // A machine that merely has a region is not broken for having no credentials.
    setup::AwsUse chosen = use;
    chosen.reads_metrics = metrics_asked_for;
    if (UsesAws(chosen)) return {.origin = std::unexpected(credentials.error())};
    if (!client) return {.trials = {{.why_not = "nothing that is turned on uses AWS"}}};
    return {.trials = {
                {.action = "cloudwatch:GetMetricData", .outcome = StatusOf(credentials), .optional = true}}};
  }
  facts.origin = credentials->origin;
  if (use.reads_metrics) {
    facts.trials.push_back({.action = "cloudwatch:GetMetricData",
                            .outcome = TryMetrics(**client, stop),
                            .optional = !metrics_asked_for});
  }
  if (use.reads_prices) facts.trials.push_back({"pricing:GetProducts", TryPrices(**client, stop)});
  if (use.hyperpod >= HyperPodUse::kWatch && !use.clusters.empty()) {
    TryWatching(**client, use.clusters.front(), stop, facts.trials);
    if (use.hyperpod >= HyperPodUse::kAdvise) TryPlanning(**client, use.clusters.back(), stop, facts.trials);
  }
  std::ranges::move(NeverTried(use), std::back_inserter(facts.trials));
  return facts;
}

Diagnoses JudgeAws(const AwsFacts& facts) {
  if (!facts.origin)
    return {kAws.Failing(facts.origin.error(), "Give this machine an instance role, or name a profile")};
  Diagnoses diagnoses;
  for (const AwsTrial& trial : facts.trials) diagnoses.push_back(JudgeTrial(trial, *facts.origin));
  return diagnoses;
}

}  // namespace fleetlens::doctor
