#pragma once

#include <memory>

#include "collect/collect_options.h"
#include "collect/jobs/job_collector.h"
#include "kube/pod_resources.h"

namespace fleetlens {

// `jobs` and `grants` must outlive the collector. kInvalid for a config file or an input that cannot be used.
Result<std::unique_ptr<Collector>> MakeNeuronCollector(const CollectOptions& options, JobCollector& jobs,
                                                       const kube::DeviceGrants& grants);

}  // namespace fleetlens
