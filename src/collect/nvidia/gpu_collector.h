#pragma once

#include <memory>

#include "collect/collector.h"
#include "collect/collector_set.h"
#include "collect/jobs/job_collector.h"
#include "collect/nvidia/helper_client.h"

namespace fleetlens {

// NVIDIA GPUs under dcgm-exporter's names, and the mapping metrics that tie them to Slurm and its jobs.
// `options.nvml_helper` must be set, and `jobs` must outlive the collector.
std::unique_ptr<Collector> MakeGpuCollector(const CollectOptions& options, JobCollector& jobs,
                                            const HelperPatience& patience = {});

}  // namespace fleetlens
