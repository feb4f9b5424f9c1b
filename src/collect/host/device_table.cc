#include "collect/host/device_table.h"

namespace fleetlens {

void DeviceTable::AddRow(std::string_view device, std::span<const uint64_t> values, MetricSet& out) {
  const bool counts = counts_(device);
  for (size_t i = 0; i < values.size(); ++i) {
    const Column& column = columns_[i];
    out.Add(column.metric, {{"device", device}}, static_cast<double>(values[i]) * column.scale);
    if (counts && !column.total.name.empty()) totals_[i].Observe(device, values[i]);
  }
}

void DeviceTable::AddTotals(MetricSet& out) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (const auto total = totals_[i].EndReading()) out.Add(columns_[i].total, *total * columns_[i].scale);
  }
}

}  // namespace fleetlens
