// What the agent of one of the demo's machines would send, with the signs of the node's incidents.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/time.h"
#include "demo/exporter_series.h"
#include "demo/simulator/sampler.h"
#include "demo/site.h"
#include "model/signal_table.h"
#include "prom/remote_write.h"

namespace fleetlens::demo {

class SimulatedAgent {
 public:
  SimulatedAgent(Machine machine, Time history_end);
  SimulatedAgent(const SimulatedAgent&) = delete;
  SimulatedAgent& operator=(const SimulatedAgent&) = delete;

  // The run must live until a MoveSamplesTo after its end.
  void Admit(const SimulatedRun& run) { runs_.push_back(&run); }

  void Sample(Time time);
  void MoveSamplesTo(WriteRequestBuilder& request, Time now);

  const Machine& machine() const { return sampler_.machine(); }

 private:
  struct Column {
    const SignalRow* row = nullptr;
    std::map<std::string_view, std::string> labels;
    std::vector<TimedValue> samples;
  };
  using Key = std::tuple<Signal, int, const SimulatedRun*>;

  std::map<std::string_view, std::string> NodeLabels() const;
  Column MakeColumn(const Series& identity, int device) const;
  Column& ColumnOf(const Reading& reading, size_t position);
  std::optional<double> Distort(const Reading& reading, const Incident& incident, Time time) const;
  void AddSigns(const Incident& incident, Time time);
  void AddSharedFilesystem(Time time);

  Sampler sampler_;
  ExporterSeries exporter_series_;
  const Time history_end_;
  std::vector<Incident> incidents_;
  std::optional<SimulatedRun> stray_;
  std::vector<const SimulatedRun*> runs_;
  std::map<Key, Column> columns_;
  std::vector<std::pair<Key, Column*>> trail_;  // Readings mostly come in the order of the time before.
};

}  // namespace fleetlens::demo
