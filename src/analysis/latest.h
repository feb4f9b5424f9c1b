// What nodes are doing now.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/series_source.h"

namespace fleetlens {

// A gauge's last value or a counter's last rate, for the signals that have a current one.
using LatestValues = std::map<Signal, double>;

struct LatestReadings {
  std::optional<Time> time;  // Of the newest sample, if there is a recent one.
  LatestValues node;
  std::map<std::string, LatestValues> devices;  // By id.
};

// `hosts` are the names of one node, its own first. A reading that is overdue is left out.
Result<LatestReadings> ReadLatest(const std::vector<std::string>& hosts, const SeriesSource& source,
                                  Time now);

}  // namespace fleetlens
