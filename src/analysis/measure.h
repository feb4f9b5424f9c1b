// Works out what a run used during a stretch of its time.
#pragma once

#include <optional>

#include "base/result.h"
#include "model/job.h"
#include "model/series_source.h"
#include "model/usage.h"

namespace fleetlens {

// A run that has started, as it stands at one moment.
struct MeasuredRun {
  const Job& job;
  TimeSpan held;
  std::optional<Time> next_start;  // Of the next run with its id, whose cgroup has the same name.
};

// `span` lies within run.held.
Result<Usage> Measure(const MeasuredRun& run, TimeSpan span, const SeriesSource& source);

}  // namespace fleetlens
