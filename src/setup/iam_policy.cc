#include "setup/iam_policy.h"

#include <algorithm>

#include "aws/provisioning.h"
#include "base/json_object.h"
#include "base/text.h"
#include "setup/urls.h"

namespace fleetlens::setup {
namespace {

constexpr std::string_view kClusterGroups = "/aws/parallelcluster/";

struct Statement {
  std::string sid;
  std::vector<std::string> actions;
  std::vector<std::string> resources;
  JsonObject must_equal;  // Condition keys and their values.
};

// IAM reads these as wildcards and variables, and has a spelling for each as itself.
std::string Literal(std::string_view text) {
  std::string literal;
  for (const char c : text)
    literal += std::string_view("*?$").contains(c) ? fmt::format("${{{}}}", c) : std::string{c};
  return literal;
}

std::string_view PartitionOf(std::string_view region) {
  if (region.starts_with("cn-")) return "aws-cn";
  return region.starts_with("us-gov-") ? "aws-us-gov" : "aws";
}

// The six parts of an ARN of `service` whose resource is of `type`; none if it is anything else, or a
// pattern.
std::vector<std::string_view> PartsOfArn(std::string_view arn, std::string_view service,
                                         std::string_view type) {
  std::vector<std::string_view> parts = Split(arn, ":");
  const bool fits = parts.size() == 6 && parts[0] == "arn" && parts[2] == service && IsDigits(parts[4]) &&
                    parts[5].starts_with(type) && parts[5] != type && Literal(arn) == arn;
  return fits ? parts : std::vector<std::string_view>();
}

class PolicyBuilder {
 public:
  explicit PolicyBuilder(const AwsUse& use) : use_(use) {}

  Status AddWorkspaces(const std::vector<Remote>& remotes, const std::string& sid,
                       const std::string& action) {
    for (const Remote& remote : remotes) {
      if (!remote.sigv4) continue;
      if (const std::string& role = remote.sigv4->role_arn; !role.empty()) {
        if (!remote.sigv4->keys) Allow({"AssumeRoles", {"sts:AssumeRole"}, {Literal(role)}});
        Note(fmt::format("{} needs {} itself, and must trust whoever assumes it", role, action));
      } else if (remote.sigv4->keys) {
        Note(fmt::format("the keys in the config need {}; that is not in this policy", action));
      } else {
        ASSIGN_OR_RETURN(std::string arn, WorkspaceArn(remote));
        Allow({sid, {action}, {std::move(arn)}});
      }
    }
    return {};
  }

  // None of these actions takes a resource.
  void AddCloudWatch() {
    int count = 0;
    for (const MetricOutput& output : use_.metric_outputs) {
      Allow({fmt::format("SendMetrics{}", ++count > 1 ? std::to_string(count) : ""),
             {"cloudwatch:PutMetricData"},
             {"*"},
             In(output.region).Add("cloudwatch:namespace", Literal(output.name_space))});
    }
    if (use_.reads_metrics) Allow({"ReadMetrics", {"cloudwatch:GetMetricData"}, {"*"}, In(use_.region)});
    // Prices are served from other regions than the cluster's.
    if (use_.reads_prices) Allow({"ReadPrices", {"pricing:GetProducts"}, {"*"}});
  }

  void AddTrace() {
    if (!use_.traces) return;
    Allow({"FindLogsAndLaunches",
           {"logs:DescribeLogGroups", "cloudtrail:LookupEvents"},
           {"*"},
           In(use_.region)});
    std::vector<std::string> groups;
    groups.reserve(use_.log_groups.size());
    for (const std::string& group : use_.log_groups) {
      // The group of a ParallelCluster has the time of its creation after the cluster's name.
      groups.push_back(Literal(group) + ":*");
      std::string_view cluster = group;
      ConsumePrefix(cluster, kClusterGroups);
      if (!cluster.contains('/'))
        groups.push_back(fmt::format("{}{}-????????????:*", kClusterGroups, Literal(cluster)));
    }
    if (groups.empty()) groups = {fmt::format("{}*", kClusterGroups)};
    for (const std::string& group : groups) {
      Allow({"ReadLogs",
             {"logs:DescribeLogStreams", "logs:FilterLogEvents"},
             {Arn("logs", use_.region, "log-group:" + group)}});
    }
  }

  Status AddHyperPod() {
    if (use_.hyperpod == HyperPodUse::kNone) return {};
    ASSIGN_OR_RETURN(const std::vector<std::string> clusters, ClusterArns());
    Statement look{
        "LookAtCluster", {"sagemaker:ListClusterNodes", "sagemaker:DescribeClusterNode"}, clusters};
    if (use_.hyperpod >= HyperPodUse::kAdvise) look.actions.emplace_back("sagemaker:DescribeCluster");
    Allow(look);
    if (use_.hyperpod >= HyperPodUse::kAct) {
      Allow(
          {"ScaleCluster",
           {"sagemaker:BatchDeleteClusterNodes", "sagemaker:BatchAddClusterNodes", "sagemaker:UpdateCluster"},
           {clusters.back()}});
      RETURN_IF_ERROR(AddExecutionRoles());
    }
    return use_.hyperpod >= HyperPodUse::kAdvise ? AddProvisioningFile() : Status();
  }

  void AddBackup() {
    std::string_view object = use_.backup;
    if (!ConsumePrefix(object, "s3://")) return;
    const std::string s3 = fmt::format("arn:{}:s3:::", PartitionOf(use_.region));
    Allow(
        {"KeepBackup", {"s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"}, {s3 + Literal(object)}});
    Allow({"TellMissingFromDenied", {"s3:ListBucket"}, {s3 + Literal(Cut(object, "/").first)}});
  }

  Result<Policy> Finish() && {
    if (statements_.empty()) {
      return Fail(ErrorCode::kNotFound, "no policy is needed: {}",
                  notes_.empty() ? "nothing that is turned on uses AWS" : Join(notes_, "; "));
    }
    std::vector<JsonObject> objects;
    for (const Statement& statement : statements_) {
      JsonObject& object = objects.emplace_back();
      object.Add("Sid", statement.sid).Add("Effect", "Allow");
      object.Add("Action", statement.actions).Add("Resource", statement.resources);
      if (statement.must_equal.Text() != "{}")
        object.Add("Condition", JsonObject().Add("StringEquals", statement.must_equal));
    }
    return Policy{JsonObject().Add("Version", "2012-10-17").Add("Statement", objects).Pretty(),
                  std::move(notes_)};
  }

 private:
  // Those that differ only in their resources become one.
  void Allow(const Statement& added) {
    const auto same = std::ranges::find_if(statements_, [&](const Statement& statement) {
      return statement.actions == added.actions && statement.must_equal.Text() == added.must_equal.Text();
    });
    Statement& statement =
        same != statements_.end()
            ? *same
            : statements_.emplace_back(Statement{added.sid, added.actions, {}, added.must_equal});
    for (const std::string& resource : added.resources) {
      if (std::ranges::count(statement.resources, resource) == 0) statement.resources.push_back(resource);
    }
  }

  void Note(std::string note) {
    if (std::ranges::count(notes_, note) == 0) notes_.push_back(std::move(note));
  }

  static JsonObject In(std::string_view region) {
    return region.empty() ? JsonObject() : JsonObject().Add("aws:RequestedRegion", Literal(region));
  }

  std::string Arn(std::string_view service, std::string_view region, std::string_view resource) const {
    return fmt::format("arn:{}:{}:{}:{}:{}", PartitionOf(region), service,
                       region.empty() ? "*" : Literal(region), use_.account.empty() ? "*" : use_.account,
                       resource);
  }

  Result<std::string> WorkspaceArn(const Remote& remote) {
    ASSIGN_OR_RETURN(const Url url, ParseUrl(remote.url));
    std::string region = WorkspaceRegion(remote.url);
    if (region.empty()) region = remote.sigv4->region;
    std::string id = WorkspaceId(url.path);
    if (id.empty()) {
      Note(
          fmt::format("{} names no workspace, so all are allowed; put in its id", WithoutQuery(url.display)));
      id = "*";
    }
    return Arn("aps", region, "workspace/" + id);
  }

  // The last is the one that is scaled.
  Result<std::vector<std::string>> ClusterArns() {
    std::vector<std::string> arns;
    bool last_is_exact = false;
    for (const std::string& cluster : use_.clusters) {
      last_is_exact = !PartsOfArn(cluster, "sagemaker", "cluster/").empty();
      if (!last_is_exact && cluster.starts_with("arn:"))
        return Invalid("'{}' is not an ARN like arn:aws:sagemaker:us-east-1:123456789012:cluster/abc123",
                       cluster);
      arns.push_back(last_is_exact ? cluster : Arn("sagemaker", use_.region, "cluster/*"));
    }
    if (!last_is_exact && use_.hyperpod >= HyperPodUse::kAct) {
      return Invalid(
          "scaling deletes instances, so name its one cluster with --cluster-arn; 'aws sagemaker "
          "list-clusters' "
          "shows it");
    }
    if (arns.empty()) arns = {Arn("sagemaker", use_.region, "cluster/*")};
    if (std::ranges::any_of(arns, [](const std::string& arn) { return arn.ends_with('*'); }))
      Note("a cluster's ARN does not have its name, so all clusters can be read; --cluster-arn narrows that");
    return arns;
  }

  // UpdateCluster repeats each group's role.
  Status AddExecutionRoles() {
    if (use_.execution_roles.empty()) {
      return Invalid(
          "growing a group passes the groups' roles to SageMaker, so name them with --execution-role; 'aws "
          "sagemaker describe-cluster' shows them");
    }
    for (const std::string& role : use_.execution_roles) {
      if (PartsOfArn(role, "iam", "role/").empty())
        return Invalid("'{}' is not an ARN like arn:aws:iam::123456789012:role/hyperpod", role);
    }
    Allow({"PassExecutionRoles",
           {"iam:PassRole"},
           use_.execution_roles,
           JsonObject().Add("iam:PassedToService", "sagemaker.amazonaws.com")});
    return {};
  }

  Status AddProvisioningFile() {
    if (use_.lifecycle_scripts.empty()) {
      Note(
          fmt::format("unless the cluster has its Slurm roles in the API, no group can grow without {}; "
                      "--lifecycle-scripts allows that",
                      aws::kProvisioningFile));
      return {};
    }
    std::string_view folder = use_.lifecycle_scripts;
    const bool in_s3 = ConsumePrefix(folder, "s3://");
    while (folder.ends_with('/')) folder.remove_suffix(1);
    const std::string_view bucket = Cut(folder, "/").first;
    if (!in_s3 || bucket.empty())
      return Invalid("'{}' is not a folder like s3://bucket/scripts", use_.lifecycle_scripts);
    const auto cluster = PartsOfArn(use_.clusters.empty() ? std::string_view() : use_.clusters.back(),
                                    "sagemaker", "cluster/");
    const std::string s3 =
        fmt::format("arn:{}:s3:::", cluster.empty() ? PartitionOf(use_.region) : cluster[1]);
    Statement file{"ProvisioningFile",
                   {"s3:GetObject"},
                   {fmt::format("{}{}/{}", s3, Literal(folder), aws::kProvisioningFile)}};
    if (use_.hyperpod == HyperPodUse::kManage) file.actions.emplace_back("s3:PutObject");
    Allow(file);
    Allow({"TellMissingFromDenied", {"s3:ListBucket"}, {s3 + Literal(bucket)}});
    return {};
  }

  const AwsUse& use_;
  std::vector<Statement> statements_;
  std::vector<std::string> notes_;
};

}  // namespace

Result<Policy> IamPolicy(const AwsUse& use) {
  if (!use.account.empty() && (use.account.size() != 12 || !IsDigits(use.account)))
    return Invalid("'{}' is not an account's id of 12 digits", use.account);
  PolicyBuilder builder(use);
  RETURN_IF_ERROR(builder.AddWorkspaces(use.writes, "WriteSamples", "aps:RemoteWrite"));
  RETURN_IF_ERROR(builder.AddWorkspaces(use.queries, "QuerySamples", "aps:QueryMetrics"));
  builder.AddCloudWatch();
  builder.AddTrace();
  builder.AddBackup();
  RETURN_IF_ERROR(builder.AddHyperPod());
  return std::move(builder).Finish();
}

}  // namespace fleetlens::setup
