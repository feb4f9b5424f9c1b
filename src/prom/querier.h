// Reading from a Prometheus, without look-back, which would invent samples.
#pragma once

#include <string>
#include <string_view>

#include "prom/promql.h"
#include "prom/query_reply.h"

namespace fleetlens {

// Each function makes one request, and fails as ReadQueryReply does. Thread-safe.
class Querier {
 public:
  virtual ~Querier() = default;

  // The samples in `span` as they are stored, and maybe some from the seconds around it.
  virtual Status Samples(const Selector& selector, TimeSpan span, const SeriesReceiver& receive) = 0;

  // For each whole step of `span`, which must have one, the last sample of each series or the number of its
  // samples, with the step's end for a time. Counts lose the metric's name, so they can be of one metric
  // only.
  virtual Status LastInSteps(const Selector& selector, TimeSpan span, Duration step,
                             const SeriesReceiver& receive) = 0;
  virtual Status CountInSteps(const Selector& selector, TimeSpan span, Duration step,
                              const SeriesReceiver& receive) = 0;

  virtual Result<bool> HasSamples(const Selector& selector, TimeSpan span) = 0;
};

}  // namespace fleetlens
