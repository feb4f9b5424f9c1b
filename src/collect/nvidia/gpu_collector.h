#pragma once

#include <memory>

#include "collect/collect_options.h"
#include "collect/collector.h"
#include "collect/jobs/job_collector.h"
#include "collect/nvidia/helper_client.h"
#include "kube/pod_resources.h"

namespace fleetlens {

// NVIDIA GPUs under dcgm-exporter's names, their health, and the metrics that tie them to jobs and pods.
// `options.nvml_helper` must be set, and `jobs` and `grants` must outlive the collector.
// kInvalid if the counters file cannot be read or is wrong.
Result<std::unique_ptr<Collector>> MakeGpuCollector(const CollectOptions& options, JobCollector& jobs,
                                                    const kube::DeviceGrants& grants,
                                                    const HelperPatience& patience = {});

}  // namespace fleetlens
