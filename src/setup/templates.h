// The files that take no options.
#pragma once

#include <string>

namespace fleetlens::setup {

// Alerting and recording rules, for Prometheus and for Managed Prometheus alike.
std::string Rules();

// Managed Prometheus with those rules, Managed Grafana, and their roles and policies.
std::string CloudFormationTemplate();

}  // namespace fleetlens::setup
