// A run's usage, from the ledger and brought up to date from the series.
#pragma once

#include <cstdint>
#include <functional>

#include "analysis/summary.h"
#include "model/series_source.h"
#include "store/ledger/ledger.h"
#include "store/ledger/usage_table.h"

namespace fleetlens {

struct DatedUsage {
  Usage usage;
  Time time;  // It covers the run up to then.
};

// For a report. It writes nothing, and takes in even the samples of the last moments; but a run that has been
// going for over 12 hours is taken as it was stored in the last few minutes. Those hardly move its figures,
// and measuring them takes long if it is large.
Result<DatedUsage> CurrentUsage(const Run& run, const Ledger& ledger, const SeriesSource& series, Time now);

// Says whether a round that begins now has time left. In a Prometheus each old hour of each node is a query,
// so one large run could otherwise hold up every alert for an hour. The embedded store has no such limit.
std::function<bool()> StartRound(const SeriesSource& series);

// What the ledger should be told for the run's stored usage to be up to date, or nearer to it once
// `may_go_on` says no.
Result<UsageUpdate> PrepareUsageUpdate(int64_t run_id, const Ledger& ledger, const SeriesSource& series,
                                       Time now, const std::function<bool()>& may_go_on);

}  // namespace fleetlens
