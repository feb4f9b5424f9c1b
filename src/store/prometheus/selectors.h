// The selectors that find signals in a Prometheus. They may select too much: BatchBuilder has the last word.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/signal_table.h"
#include "prom/promql.h"

namespace fleetlens {

// The rows of these signals, or of all, that are stock ones or that are not.
std::vector<const SignalRow*> RowsOf(std::span<const Signal> signals, bool stock);

// The rows are all stock ones, or none is. Our agent's series for each CPU and disk are left out.
Selector SelectRows(std::span<const SignalRow* const> rows);

// Keeps the series that take their node's name from `label`, which is one of kNodeLabels: those of `hosts`,
// or of any host if there are none.
Selector NamedBy(Selector selector, std::string_view label, std::span<const std::string> hosts);

// For each kind of exporter, a metric that it always has, and only once or twice for a node. When these
// come late, so do the rest.
std::vector<Selector> Heartbeats();

}  // namespace fleetlens
