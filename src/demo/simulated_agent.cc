#include "demo/simulated_agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fleetlens::demo {
namespace {

using enum Signal;

constexpr Duration kTimeToFillDisk = 30min;

constexpr double kSharedBytes = 48.0 * 1024 * kGiB;
constexpr int kSharedMount = -2;  // In place of a device's index, to tell its columns from the root's.

const SignalRow& RowOf(const Series& series) {
  const std::string_view prefix = series.subject.starts_with(kNeuronCorePrefix) ? kNeuronCorePrefix : "";
  return *std::ranges::find_if(SignalTable(), [&](const SignalRow& row) {
    return row.signal == series.signal && row.subject_prefix == prefix;
  });
}

void Append(std::vector<TimedValue>& samples, const SignalRow& row, Time time, double value) {
  samples.push_back({time, std::round(value / row.scale / row.precision) * row.precision});
}

}  // namespace

SimulatedAgent::SimulatedAgent(Machine machine, Time history_end)
    : sampler_(std::move(machine)),
      exporter_series_(sampler_.machine(), NodeLabels()),
      history_end_(history_end) {
  const Machine& own = sampler_.machine();
  for (const Incident& incident : Incidents()) {
    if (incident.node != own.node) continue;
    incidents_.push_back(incident);
    if (incident.mishap != Mishap::kSquatter) continue;
    stray_ = SimulateRun(own.serial, {.seats = {{own, incident.device, 1}},
                                      .span = {history_end + incident.from, history_end + incident.to}});
    stray_->phases = {{stray_->span().from, Activity::kWorking}};  // With no pause that could hide it.
    Admit(*stray_);
  }
}

std::map<std::string_view, std::string> SimulatedAgent::NodeLabels() const {
  return {{"cluster", std::string(kClusterName)},
          {"instance", machine().node},
          {"job", std::string(kAgentJobLabel)},
          {"node", machine().node},
          {"simulated", "true"}};
}

SimulatedAgent::Column SimulatedAgent::MakeColumn(const Series& identity, int device) const {
  const SignalRow& row = RowOf(identity);
  Column column{.row = &row, .labels = NodeLabels()};
  column.labels[kMetricNameLabel] = row.metric;
  if (!identity.subject.empty()) {
    column.labels[row.subject_labels.front()] = identity.subject.substr(row.subject_prefix.size());
  }
  for (size_t i = 0; i < identity.details.size(); ++i) {
    if (!identity.details[i].empty()) column.labels[row.detail_labels[i]] = identity.details[i];
  }
  if (device >= 0 && !machine().type->board.neuron) {  // Dashboards go by these.
    column.labels["gpu"] = std::to_string(device);
    column.labels["modelName"] = machine().type->board.model;
  }
  return column;
}

SimulatedAgent::Column& SimulatedAgent::ColumnOf(const Reading& reading, size_t position) {
  const Key key{reading.signal, reading.device, reading.run};
  if (position >= trail_.size()) trail_.resize(position + 1);
  if (trail_[position].first != key) {
    const auto [entry, is_new] = columns_.try_emplace(key);
    if (is_new) entry->second = MakeColumn(SeriesOf(machine(), reading), reading.device);
    trail_[position] = {key, &entry->second};
  }
  return *trail_[position].second;
}

// What an incident makes of an ordinary reading.
std::optional<double> SimulatedAgent::Distort(const Reading& reading, const Incident& incident,
                                              Time time) const {
  const bool its_device = reading.device == incident.device;
  if (incident.mishap == Mishap::kDeadAgent) return std::nullopt;
  if (incident.mishap == Mishap::kFallenOffBus && its_device && reading.signal != kDeviceInfo)
    return std::nullopt;
  if (incident.mishap == Mishap::kDoubleBitError && its_device && reading.signal == kDeviceEccErrors)
    return 2;
  if (incident.mishap == Mishap::kFullDisk && reading.signal == kFilesystemAvailable) {
    const double filled = Seconds(time - history_end_ - incident.from) / Seconds(kTimeToFillDisk);
    return reading.value * std::max(1 - filled, 0.001);
  }
  return reading.value;
}

// The series that only an incident brings.
void SimulatedAgent::AddSigns(const Incident& incident, Time time) {
  const auto add = [&](Signal signal, std::vector<std::string> details, double value) {
    const int device = FindSignal(signal)->subject == Subject::kDevice ? incident.device : -1;
    const auto [entry, is_new] = columns_.try_emplace({signal, device, nullptr});
    if (is_new) {
      const std::string subject = device < 0 ? "" : DeviceOf(machine(), device).id;
      entry->second =
          MakeColumn({.signal = signal, .subject = subject, .details = std::move(details)}, device);
    }
    Append(entry->second.samples, *entry->second.row, time, value);
  };
  const Time began = history_end_ + incident.from;
  const bool under_way = TimeSpan{began, history_end_ + incident.to}.Contains(time);
  const std::string index = std::to_string(incident.device);
  const auto add_xid = [&](int code) {
    add(kDeviceXids, {index, "", std::to_string(code)}, 1);
    add(kDeviceXidTime, {index, "", std::to_string(code)}, Seconds(began.time_since_epoch()));
  };

  if (incident.mishap == Mishap::kFallenOffBus && under_way) {
    add_xid(79);
    add(kDeviceLost, {index}, 1);
  } else if (incident.mishap == Mishap::kDoubleBitError && under_way) {
    add_xid(48);
    add(kDeviceRemapFailed, {index}, 1);
  } else if (incident.mishap == Mishap::kNeuronEccError) {
    add(kNeuronEccErrors, {index, "mem_ecc_uncorrected"}, under_way ? 1 : 0);
  } else if (incident.mishap == Mishap::kFailingPush) {
    add(kOutputFailing, {"https://prometheus.invalid/api/v1/write"}, under_way ? 1 : 0);
  }
}

// Checkpoints pile up on it over the day, and are pruned at night.
void SimulatedAgent::AddSharedFilesystem(Time time) {
  const double used = 0.6 + 0.1 * Seconds(time - AlignDown(time, 24h)) / Seconds(24h);
  for (const Signal signal : {kFilesystemSize, kFilesystemAvailable}) {
    const auto [entry, is_new] = columns_.try_emplace({signal, kSharedMount, nullptr});
    Column& column = entry->second;
    if (is_new) column = MakeColumn({.signal = signal, .details = {"/fsx", "lustre", "fsx@tcp:/demo"}}, -1);
    Append(column.samples, *column.row, time, kSharedBytes * (signal == kFilesystemSize ? 1 : 1 - used));
  }
}

void SimulatedAgent::Sample(Time time) {
  std::vector<const Incident*> under_way;
  for (const Incident& incident : incidents_) {
    if (TimeSpan{history_end_ + incident.from, history_end_ + incident.to}.Contains(time))
      under_way.push_back(&incident);
    AddSigns(incident, time);
  }
  const bool live = time > history_end_;  // Only dashboards need the exporters' series, and get no history.
  std::vector<Reading> live_readings;
  size_t position = 0;
  for (Reading reading : sampler_.Sample(time, runs_)) {
    bool kept = !stray_ || reading.run != &*stray_;  // It is in no job.
    for (const Incident* incident : under_way) {
      const std::optional<double> value = Distort(reading, *incident, time);
      kept &= value.has_value();
      reading.value = value.value_or(0);
    }
    if (!kept) continue;
    Column& column = ColumnOf(reading, position++);
    Append(column.samples, *column.row, time, reading.value);
    if (live) live_readings.push_back(reading);
  }
  exporter_series_.Derive(live_readings, time);
  if (position > 0 && machine().lustre) AddSharedFilesystem(time);
}

void SimulatedAgent::MoveSamplesTo(WriteRequestBuilder& request, Time now) {
  std::vector<Label> labels;
  for (auto& [key, column] : columns_) {
    if (column.samples.empty()) continue;
    labels.clear();
    for (const auto& [name, value] : column.labels) labels.push_back({name, value});
    request.Add(labels, column.samples);
    column.samples.clear();
  }
  exporter_series_.MoveSamplesTo(request);
  const auto has_ended = [now](const SimulatedRun* run) { return run != nullptr && run->span().to <= now; };
  std::erase_if(runs_, has_ended);
  std::erase_if(columns_, [&](const auto& entry) { return has_ended(std::get<2>(entry.first)); });
  trail_.clear();
}

}  // namespace fleetlens::demo
