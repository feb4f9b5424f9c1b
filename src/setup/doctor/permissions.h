// The IAM actions of the features that are turned on, tried with calls that change nothing.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "aws/client.h"
#include "setup/doctor/diagnosis.h"
#include "setup/iam_policy.h"

namespace fleetlens::doctor {

constexpr Topic kAws{"aws"};

struct AwsTrial {
  std::string action;
  std::optional<Status> outcome;  // Nothing if it was not tried.
  std::string why_not;
  bool optional = false;  // Nobody asked for the feature, or it works in part without this.
};

struct AwsFacts {
  Result<std::string> origin;  // Of the credentials.
  std::vector<AwsTrial> trials;
};

// Whether GatherAws has anything to tell. Managed Prometheus is not among it, since each of its URLs has
// credentials of its own.
bool UsesAws(const setup::AwsUse& use);

// `metrics_asked_for` says that a setting needs GetMetricData, which is otherwise only on by default.
AwsFacts GatherAws(const setup::AwsUse& use, bool metrics_asked_for, const aws::ClientOptions& options,
                   const std::stop_token& stop);
Diagnoses JudgeAws(const AwsFacts& facts);

}  // namespace fleetlens::doctor
