// The least IAM policy for what is turned on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "prom/remote.h"

namespace fleetlens::setup {

// Each includes those before it.
enum class HyperPodUse : uint8_t {
  kNone,
  kWatch,   // Lists the instances.
  kAdvise,  // Plans how to scale.
  kAct,     // Grows and shrinks groups.
  kManage,  // Adds groups too.
};

struct MetricOutput {
  std::string name_space;
  std::string region;  // Empty if it is found at run time.
};

struct AwsUse {
  std::vector<Remote> writes;  // Those without SigV4 need nothing.
  std::vector<Remote> queries;
  std::vector<MetricOutput> metric_outputs;
  bool reads_metrics = false;
  bool reads_prices = false;
  bool traces = false;  // Reads CloudWatch Logs and CloudTrail.
  std::string backup;   // The daily backup's object, like s3://bucket/key. Empty if there is none in S3.
  HyperPodUse hyperpod = HyperPodUse::kNone;

  // These narrow the resources. Each may be empty.
  std::string region;
  std::string account;
  std::vector<std::string> clusters;  // HyperPod's, by name or ARN.
  std::vector<std::string> execution_roles;
  std::string lifecycle_scripts;  // Like s3://bucket/folder.
  std::vector<std::string> log_groups;
};

struct Policy {
  std::string json;
  std::vector<std::string> notes;  // Where it is wider than it need be, or is not all that is needed.
};

// kNotFound if nothing uses AWS. What only reads may get a wildcard; what changes a cluster must be named.
Result<Policy> IamPolicy(const AwsUse& use);

}  // namespace fleetlens::setup
