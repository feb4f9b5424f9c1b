// The collectors that pass on what other programs measured. They go last, so that they double nothing.
// Each waits up to `patience` for a source, and not again while that source stays slow.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collect/collector.h"

namespace fleetlens {

// The *.prom files of a folder, as node_exporter's textfile collector. With no folder, only its error flag.
std::unique_ptr<Collector> MakeTextfileCollector(const std::string& folder, Duration patience = 1s);

// The /metrics URLs of other exporters on this node.
std::unique_ptr<Collector> MakeExportersCollector(const std::vector<std::string>& urls,
                                                  Duration patience = 1s);

}  // namespace fleetlens
