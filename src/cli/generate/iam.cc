#include <algorithm>
#include <array>

#include "aws/hyperpod.h"
#include "aws/local_cluster.h"
#include "backup/place.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/config/config.h"
#include "cli/config/setting.h"
#include "cli/generate/aws_use.h"
#include "cli/generate/generators.h"
#include "cli/generate/output.h"
#include "setup/iam_policy.h"

namespace fleetlens {
namespace {

using setup::HyperPodUse;

constexpr auto kPolicyUsers = std::to_array<std::string_view>({"server", "agent", "up", "trace", "scale"});

struct IamChoices {
  setup::AwsUse use;
  std::vector<std::string> users = {"server"};
  std::string cluster_arn;
};

Result<std::string> ParseArn(std::string_view text) {
  if (!text.starts_with("arn:"))
    return Invalid("'{}' is not an ARN; 'aws sagemaker list-clusters' shows them", text);
  return std::string(text);
}

std::vector<Setting> IamSettings(IamChoices& choices) {
  setup::AwsUse& use = choices.use;
  return {
      NamesSetting(
          {"for", "COMMANDS", "Those that the role runs: server (the default), agent, up, trace, scale"},
          choices.users),
      ScalarSetting({"account", "ID", "Allow only resources of this account"}, use.account, ParseText),
      ScalarSetting({"aws-region", "REGION", "The cluster's region (default the server's in --config)"},
                    use.region, ParseText),
      ScalarSetting({"cluster-arn", "ARN", "The HyperPod cluster (default that of --config, or this node's)"},
                    choices.cluster_arn, ParseArn),
      ListSetting({"execution-role", "ARN", "A role of the cluster's groups, for scaling; may be repeated"},
                  use.execution_roles, ParseText),
      ScalarSetting({"lifecycle-scripts", "URI", "The cluster's folder in S3, for scaling"},
                    use.lifecycle_scripts, ParseText),
      ListSetting({"log-group", "NAME",
                   "For trace: a log group or a ParallelCluster (default all of those); may be repeated"},
                  use.log_groups, ParseText),
  };
}

void AddOutputs(const std::vector<PushTarget>& targets, const cloudwatch::Options& cloudwatch,
                setup::AwsUse& use) {
  for (const PushTarget& target : targets) use.writes.push_back(target.remote);
  if (cloudwatch.enabled()) use.metric_outputs.push_back({cloudwatch.name_space, cloudwatch.aws.region});
}

// The cluster that the server would watch; empty if there is none. Its name will do where no file has its
// ARN.
std::string WatchedCluster(const CloudOptions& cloud) {
  if (!cloud.hyperpod_cluster.empty()) return cloud.hyperpod_cluster;
  const std::string file = cloud.hyperpod_config.empty() ? aws::ResourceConfigPath() : cloud.hyperpod_config;
  const auto found = aws::ParseResourceConfig(ReadTextFile(file).value_or(""));
  if (found) return found->cluster_arn;
  return cloud.hyperpod_config.empty() ? "" : "unknown";
}

void AddServer(const ServerOptions& server, bool on_hyperpod, setup::AwsUse& use) {
  AddOutputs(server.outputs.remote_write, server.outputs.cloudwatch, use);
  use.queries.push_back(server.prometheus.remote);
  // AWS has no figures of HyperPod's instances, so the server does not ask.
  use.reads_metrics |= (server.cloud.cloudwatch && !on_hyperpod) || !server.cloud.fsx_ids.empty();
  use.reads_prices = server.cloud.pricing_api;
  if (backup::IsInS3(server.backups.folder)) use.backup = backup::DailyFileIn(server.backups.folder);
  if (on_hyperpod) use.hyperpod = HyperPodUse::kWatch;
  if (server.scaling.policy.mode == scale::Mode::kAdvise) use.hyperpod = HyperPodUse::kAdvise;
  if (server.scaling.policy.mode == scale::Mode::kAct) use.hyperpod = HyperPodUse::kAct;
}

Status FindUse(const Arguments& arguments, IamChoices& choices) {
  for (std::string& user : choices.users) {
    user = ToLower(user);
    if (std::ranges::count(kPolicyUsers, user) == 0)
      return Invalid("--for: '{}' does not call AWS; {}", user, Suggest(user, kPolicyUsers));
  }
  const auto runs = [&](std::string_view command) { return std::ranges::count(choices.users, command) > 0; };
  Arguments file;
  if (arguments.Has("config")) file.flags["config"] = arguments.Values("config");
  ASSIGN_OR_RETURN(const Config config, LoadConfig(runs("up") ? Program::kBoth : Program::kServer, file));
  const ServerOptions& server = config.server;

  setup::AwsUse& use = choices.use;
  if (use.region.empty()) use.region = server.cloud.aws.region;
  const std::string watched =
      choices.cluster_arn.empty() ? WatchedCluster(server.cloud) : choices.cluster_arn;
  if (!watched.empty()) use.clusters.push_back(watched);
  if (!server.scaling.cluster.empty() && choices.cluster_arn.empty())
    use.clusters.push_back(server.scaling.cluster);

  if (runs("server") || runs("up")) AddServer(server, !watched.empty(), use);
  if (runs("up")) AddOutputs(config.agent.push, config.agent.cloudwatch, use);
  if (runs("agent")) {
    ASSIGN_OR_RETURN(const Config node, LoadConfig(Program::kAgent, file));
    AddOutputs(node.agent.push, node.agent.cloudwatch, use);
  }
  if (runs("trace")) use.traces = use.reads_metrics = true;
  if (runs("scale")) use.hyperpod = HyperPodUse::kManage;
  return {};
}

Status RunGenerateIam(const Arguments& arguments) {
  IamChoices choices;
  RETURN_IF_ERROR(ApplyFlags(IamSettings(choices), arguments));
  RETURN_IF_ERROR(FindUse(arguments, choices));
  ASSIGN_OR_RETURN(setup::Policy policy, setup::IamPolicy(choices.use));
  RETURN_IF_ERROR(EmitFile(arguments, {"fleetlens-policy.json", std::move(policy.json)}));
  for (const std::string& note : policy.notes) PrintNote(note);
  return {};
}

}  // namespace

setup::AwsUse AwsUseOfServer(const ServerOptions& server) {
  setup::AwsUse use;
  const std::string watched = WatchedCluster(server.cloud);
  if (!watched.empty()) use.clusters.push_back(watched);
  if (!server.scaling.cluster.empty()) use.clusters.push_back(server.scaling.cluster);
  AddServer(server, !watched.empty(), use);
  return use;
}

CommandSpec GenerateIamCommand() {
  std::vector<Flag> flags = {
      {"config", "FILE", "The config of fleetlens (default none, and so its defaults)"}};
  IamChoices unused;
  for (const Setting& setting : IamSettings(unused)) flags.push_back(setting.flag);
  return {.name = "iam",
          .summary = "The least IAM policy for the features that a config turns on",
          .flags = WithFileOutput(std::move(flags)),
          .examples =
              "  fleetlens generate iam --config fleetlens.yaml --for server,trace\n"
              "  fleetlens generate iam --config fleetlens.yaml --for agent --account 123456789012",
          .run = RunGenerateIam};
}

}  // namespace fleetlens
