// What one node's series say about its use.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/waste/node_past.h"
#include "model/series_source.h"

namespace fleetlens::waste {

// Use is judged by its mean over each step of the clock. A shorter step would call every checkpoint idle.
constexpr Duration kStep = 5min;

// How busy something was in a piece of time that lies within one step.
struct Level {
  double mean = 0;      // Over the step, as far as it was held.
  double coverage = 0;  // The part of the piece that samples stand for.
};

// The series of one device.
struct DeviceSeries {
  std::string id;
  std::vector<const Series*> all;
  std::vector<const Series*>
      power;  // And its limit. These have a bucket for each step, and are not in `all`.
};

// All that bears on `span`, from the first of `hosts` that has each signal.
Result<std::vector<Series>> ReadSeries(const SeriesSource& source, std::vector<std::string> hosts,
                                       TimeSpan span);

// The series must outlive it.
class Readings {
 public:
  explicit Readings(std::span<const Series> series);

  // How many samples bear on `span`.
  int64_t CountSamples(TimeSpan span) const;

  // The times within `span` for which the node reported. They may overlap.
  std::vector<TimeSpan> Reported(TimeSpan span) const;

  // When the instance or the boot changed, ascending.
  std::span<const Time> restarts() const { return restarts_; }

  // The devices that were seen around `hour`, and under the same boot as `time`. In order of id.
  std::vector<const DeviceSeries*> DevicesAt(Time time, TimeSpan hour) const;

  // In cores. Samples from outside `held` do not count.
  Level CpuOfNode(TimeSpan piece, TimeSpan held) const;
  Level CpuOfRun(TimeSpan piece, const Hold& hold) const;

 private:
  std::span<const Series> series_;
  std::vector<Time> restarts_;
  std::map<std::string, DeviceSeries> devices_;
};

// From 0 to 1. Samples from outside `held` do not count.
Level Utilization(const DeviceSeries& device, TimeSpan piece, TimeSpan held);

// Whether a whole GPU drew clearly more than one that is merely held. False if its limit is not known.
bool DrawsWorkingPower(const DeviceSeries& device, TimeSpan piece, TimeSpan held);

// What the kubelet had given the hold's pod of the device; 0 if it is not known to have given any.
double ShareOfPod(const DeviceSeries& device, const Hold& hold, TimeSpan piece);

// Each goes by the samples around `span`.
bool WasSeen(const DeviceSeries& device, TimeSpan span);
bool HadProcess(const DeviceSeries& device, const Hold& hold, TimeSpan span);
std::optional<int> SchedulerIndex(const DeviceSeries& device, TimeSpan span);
double MemoryBytes(const DeviceSeries& device, TimeSpan span);  // 0 if it is not known.

}  // namespace fleetlens::waste
