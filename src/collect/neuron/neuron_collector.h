#pragma once

#include <memory>

#include "collect/collect_options.h"
#include "collect/jobs/job_collector.h"

namespace fleetlens {

// `jobs` must outlive the collector. kInvalid for a config file or an input that cannot be used.
Result<std::unique_ptr<Collector>> MakeNeuronCollector(const CollectOptions& options, JobCollector& jobs);

}  // namespace fleetlens
