// The files that take no options.
#pragma once

#include <string>
#include <string_view>

namespace fleetlens::setup {

// The content of that path below deploy/, which must be one that the build embeds.
std::string_view DeployedFile(std::string_view name);

// Alerting and recording rules, for Prometheus and for Managed Prometheus alike.
std::string Rules();

// Managed Prometheus with those rules, Managed Grafana, and their roles and policies.
std::string CloudFormationTemplate();

}  // namespace fleetlens::setup
