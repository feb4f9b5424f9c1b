// Makes the series of a run's pods look like those of a Slurm job, so that all analysis serves both.
#pragma once

#include <vector>

#include <functional>
#include <span>
#include "model/job.h"
#include "model/series_source.h"

namespace fleetlens {

// The series of one of a run's nodes, as ReadNode gives them. It takes the query's jobs from the run. Where
// the run has pods:
//  - Their cgroups are summed into one series for each signal, whose subject is the run's job id.
//  - A device has samples only from while the run held it, and one series of Signal::kDevicePod with the
//  run's
//    share. Where nothing says which devices the pods had, all stay.
//  - The node has samples only from while a pod was on it.
// `inspect` is shown the series as they were read.
Result<std::vector<Series>> ReadNodeOfRun(const Job& job, const NodeShare& share, SeriesQuery query,
                                          const SeriesSource& source,
                                          const std::function<void(std::span<const Series>)>& inspect = {});

}  // namespace fleetlens
