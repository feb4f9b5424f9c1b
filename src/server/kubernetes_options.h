#pragma once

#include <string>
#include <vector>

namespace fleetlens {

struct KubernetesOptions {
  bool in_cluster = false;
  std::string service_account;  // Its folder; empty for the usual one.
  std::string kubeconfig;       // It goes before `in_cluster`.
  std::string context;
  std::vector<std::string> ignored_namespaces = {"kube-system", "aws-hyperpod", "gpu-operator",
                                                 "amazon-cloudwatch"};

  bool enabled() const { return in_cluster || !kubeconfig.empty(); }
};

}  // namespace fleetlens
