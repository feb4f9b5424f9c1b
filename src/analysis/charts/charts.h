// The series of a node, as lines on one grid.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/charts/grid.h"
#include "model/node.h"

namespace fleetlens {

// A counter's line is its rate. A signal that was not measured has no line, or an empty one.
using Lines = std::map<Signal, Means>;

struct DeviceLines {
  std::string node;
  std::optional<Device> device;  // Absent for one that a run held and that cannot be told.
  std::optional<double> memory_total_bytes;
  Lines lines;
};

struct Charts {
  ChartGrid grid;
  Lines lines;
  std::vector<DeviceLines> devices;
};

inline constexpr auto kTrafficSignals = std::to_array<Signal>(
    {Signal::kDiskReadBytes, Signal::kDiskWrittenBytes, Signal::kLustreReadBytes, Signal::kLustreWrittenBytes,
     Signal::kNetworkReceivedBytes, Signal::kNetworkSentBytes, Signal::kFabricReceivedBytes,
     Signal::kFabricSentBytes});

inline constexpr auto kDeviceLineSignals =
    std::to_array<Signal>({Signal::kDeviceUtilization, Signal::kDeviceMemoryUsed, Signal::kDevicePower,
                           Signal::kDeviceTemperature});

// In the API and the ledger, like "cpu_cores" or "disk_read_bytes_per_second".
std::string LineName(Signal signal);

// The query's `nodes` are the names of one node, and only samples within its `span` count; its step is not
// used. kNodeMemoryUsed is derived from the total and the available memory, if both are asked for. Devices
// are in the driver's order, and have their `node` unset.
Result<Charts> ReadNodeCharts(SeriesQuery query, const ChartGrid& grid, const SeriesSource& source);

// The same, with `read` in place of ReadNode.
using NodeReader = std::function<Result<std::vector<Series>>(const SeriesQuery&)>;
Result<Charts> ReadNodeCharts(SeriesQuery query, const ChartGrid& grid, const NodeReader& read);

}  // namespace fleetlens
