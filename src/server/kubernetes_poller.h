#pragma once

#include <memory>
#include <string>

#include "server/kubernetes_options.h"
#include "server/scheduler.h"
#include "store/ledger/ledger.h"

namespace fleetlens {

// Keeps the ledger in step with a cluster's pods and nodes, which it watches from its first poll on. While
// they cannot be watched, the ledger stays as it was. `cluster` is the name that runs get.
//
// It contacts nothing yet, but fails if the options lead to no API server.
Result<std::unique_ptr<Scheduler>> OpenKubernetes(const KubernetesOptions& options, std::string cluster,
                                                  Ledger& ledger);

}  // namespace fleetlens
