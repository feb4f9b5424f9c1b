#pragma once

#include <span>

#include "prom/metric_set.h"
#include "prom/pushers.h"
#include "prom/remote_write.h"
#include "prom/series_filter.h"
#include "prom/stale_tracker.h"

namespace fleetlens {

// Gives each target a collection in the forms that it takes: the signals, which no filter touches, and what
// the filter lets through. A form that no target takes is not made. Not thread-safe.
class Feed {
 public:
  // Both must outlive it.
  Feed(const Pushers& pushers, const SeriesFilter& filter);

  // For each collection: Begin, any last readings of ended jobs from the oldest on, and Push. The metrics are
  // left filtered.
  void Begin();
  void AddLastReadings(MetricSet& metrics, std::span<const Label> labels, Time time);
  void Push(MetricSet& metrics, std::span<const Label> labels, Time time);

  // Pushes a stale marker for every series.
  void End(Time time);

 private:
  struct Form {
    explicit Form(StaleTracker own_tracker) : tracker(std::move(own_tracker)) {}
    std::string Finish(Time time);

    bool wanted = false;
    bool marked = false;  // Whether it may reach a store that heeds stale markers.
    WriteRequestBuilder builder;
    size_t last_readings_size = 0;  // Of the builder's message.
    StaleTracker tracker;
  };

  bool TakesSignals(Appetite appetite) const;
  void Add(MetricSet& metrics, std::span<const Label> labels, Time time);
  void Distribute(PushBodies bodies);

  const Pushers& pushers_;
  const SeriesFilter& filter_;
  std::vector<Appetite> appetites_;  // As they were at Begin.
  Form signals_;
  Form exported_;
};

}  // namespace fleetlens
