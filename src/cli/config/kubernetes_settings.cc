#include "cli/config/kubernetes_settings.h"

namespace fleetlens {

std::vector<Setting> KubernetesSettings(ServerOptions& server) {
  KubernetesOptions& kubernetes = server.kubernetes;
  return {ScalarSetting(
              {"kubernetes", "", "Follow the Kubernetes cluster that this pod is in, in place of Slurm"},
              kubernetes.in_cluster, ParseSwitch),
          ScalarSetting({"kubeconfig", "FILE", "Follow the Kubernetes cluster of this file"},
                        kubernetes.kubeconfig, ParseText),
          ScalarSetting({"kube-context", "NAME", "The context of that file (default its current one)"},
                        kubernetes.context, ParseText),
          ScalarSetting({"kube-service-account", "DIR",
                         "Where --kubernetes finds token and ca.crt (default the pod's)"},
                        kubernetes.service_account, ParseText),
          ScalarSetting(
              {"token-dir", "DIR", "Read the token files here, and write none (default the data folder)"},
              server.access.token_folder, ParseText),
          NamesSetting({"kube-ignore-namespace", "NAMES",
                        "Their pods are jobs only with accelerators (default kube-system and add-ons')"},
                       kubernetes.ignored_namespaces)};
}

}  // namespace fleetlens
