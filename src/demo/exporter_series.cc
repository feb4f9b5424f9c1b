#include "demo/exporter_series.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fleetlens::demo {
namespace {

constexpr double kPortBytesPerSecond = 12.5e9;
constexpr double kPacketBytes = 8192;
constexpr double kExecutionsPerCoreSecond = 12;

}  // namespace

void ExporterSeries::Derive(std::span<const Reading> readings, Time time) {
  if (readings.empty()) return;
  const Duration elapsed = time - std::exchange(time_, time).value_or(time);
  std::map<std::pair<Signal, int>, double> values;
  for (const Reading& reading : readings) values[{reading.signal, reading.device}] = reading.value;
  const auto find = [&](Signal signal, int device = -1) {
    const auto found = values.find({signal, device});
    return found == values.end() ? std::nullopt : std::optional(found->second);
  };

  if (const auto bytes = find(Signal::kFabricSentBytes))
    AddPorts(*bytes, find(Signal::kFabricErrors).value_or(0));
  double busy = 0;
  for (int device = 0; device < machine_.type->devices; ++device) {
    const auto utilization = find(Signal::kDeviceUtilization, device);
    const auto watts = find(Signal::kDevicePower, device);
    if (utilization && watts) AddProfiling(device, *utilization, *watts);
    busy += utilization.value_or(0);
  }
  if (machine_.type->board.neuron) AddExecutions(busy, elapsed);
}

// Traffic is spread evenly over the devices, and one of them has all the errors.
void ExporterSeries::AddPorts(double bytes, double errors) {
  const auto ports = static_cast<uint64_t>(machine_.type->fabric_bytes_per_second / kPortBytesPerSecond);
  const double share = bytes / static_cast<double>(ports);
  const double packets = share / kPacketBytes;
  for (uint64_t port = 0; port < ports; ++port) {
    const double own_errors = port == machine_.serial % ports ? errors : 0;
    const Labels labels = {{"device", fmt::format("rdmap{}s0", 79 + port)}, {"port", "1"}};
    for (const auto& [metric, value] : std::initializer_list<std::pair<std::string_view, double>>{
             {"node_amazonefa_tx_bytes", share},
             {"node_amazonefa_rx_bytes", share},
             {"node_amazonefa_tx_pkts", packets},
             {"node_amazonefa_rdma_read_bytes", 0.1 * share},
             {"node_amazonefa_rdma_write_bytes", 0.8 * share},
             {"node_amazonefa_rx_drops", own_errors},
             {"node_amazonefa_rdma_read_wr_err", 0},
             {"node_amazonefa_rdma_write_wr_err", 0},
             {"node_amazonefa_retrans_pkts", 2e-5 * packets + 40 * own_errors},
             {"node_amazonefa_retrans_timeout_events", own_errors / 4},
             {"node_amazonefa_unresponsive_remote_events", own_errors / 50},
             {"node_amazonefa_impaired_remote_conn_events", own_errors / 200}}) {
      Add(metric, labels, std::floor(value));
    }
  }
}

// Power above that of a kernel which polls is what tells work from waiting.
void ExporterSeries::AddProfiling(int device, double utilization, double watts) {
  const Board& board = machine_.type->board;
  const double work =
      std::clamp((watts - board.spin_watts) / (board.limit_watts - board.spin_watts), 0.0, 1.0);
  const Labels labels = {{"UUID", DeviceOf(machine_, device).id},
                         {"gpu", std::to_string(device)},
                         {"modelName", std::string(board.model)}};
  Add("DCGM_FI_PROF_SM_ACTIVE", labels, utilization * (0.1 + 0.85 * work));
  Add("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", labels, utilization * 0.6 * work);
}

// As of one runtime for the whole machine.
void ExporterSeries::AddExecutions(double busy_cores, Duration elapsed) {
  executions_ += busy_cores * kExecutionsPerCoreSecond * Seconds(elapsed);
  const double failed = std::floor(executions_ / 50'000);
  const auto add = [&](std::string_view metric, std::string_view label, const char* name, double value) {
    Add(metric, {{"runtime_tag", "demo"}, {label, name}}, value);
  };
  add("execution_status_total", "status_type", "completed", std::floor(executions_));
  add("execution_status_total", "status_type", "completed_with_num_err", failed);
  add("execution_errors_total", "error_type", "numerical", failed);
  add("execution_errors_total", "error_type", "hardware", 0);
  if (busy_cores == 0) return;
  const double median = (1 + 0.2 * busy_cores / machine_.type->devices) / kExecutionsPerCoreSecond;
  add("execution_latency_seconds", "percentile", "p50", median);
  add("execution_latency_seconds", "percentile", "p99", 1.4 * median);
  add("execution_latency_seconds", "percentile", "p100", 1.9 * median);
}

void ExporterSeries::Add(std::string_view metric, Labels labels, double value) {
  labels[kMetricNameLabel] = metric;
  samples_[std::move(labels)].push_back({*time_, value});
}

void ExporterSeries::MoveSamplesTo(WriteRequestBuilder& request) {
  std::vector<Label> labels;
  for (const auto& [own, samples] : samples_) {
    labels.clear();
    for (const Labels* some : {&own, &labels_}) {
      for (const auto& [name, value] : *some) labels.push_back({name, value});
    }
    std::ranges::sort(labels, {}, &Label::name);
    request.Add(labels, samples);
  }
  samples_.clear();
}

}  // namespace fleetlens::demo
