#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "collect/host/node_total.h"
#include "prom/metric_set.h"

namespace fleetlens {

// Turns a kernel table with a row for each device into series labelled `device`, and into node totals.
class DeviceTable {
 public:
  struct Column {
    Metric metric;
    double scale = 1;  // From the kernel's unit to the metric's.
    Metric total;      // Without a name if the column has no node total.
  };

  // Only the devices that `counts` accepts are part of the totals. `columns` must outlive the table.
  DeviceTable(std::span<const Column> columns, bool (*counts)(std::string_view))
      : columns_(columns), counts_(counts), totals_(columns.size()) {}

  // `values` are those of the first columns, or of all.
  void AddRow(std::string_view device, std::span<const uint64_t> values, MetricSet& out);

  // Call once after the rows of each reading.
  void AddTotals(MetricSet& out);

 private:
  std::span<const Column> columns_;
  bool (*counts_)(std::string_view);
  std::vector<NodeTotal> totals_;
};

}  // namespace fleetlens
