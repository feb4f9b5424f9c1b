#pragma once

#include <mutex>

#include "base/log.h"
#include "net/http.h"
#include "server/clock_watch.h"
#include "server/cloud/source_status.h"
#include "server/outputs.h"
#include "store/series/ingest.h"
#include "store/series/series_store.h"

namespace fleetlens {

// Answers remote write requests. A 2xx means that the samples are stored, or without a store that they are
// queued for the outputs. Thread-safe.
class Receiver {
 public:
  explicit Receiver(SeriesStore* store) : store_(store) {}

  // Not thread-safe. What came before, like the demo's history, is not forwarded.
  void StartForwarding(Outputs& outputs) { outputs_ = &outputs; }

  HttpResponse Receive(const HttpRequest& request, Time now);

  // Whether Receive would now answer `request` in less time than handing it to another thread takes.
  bool IsQuick(const HttpRequest& request) const;

  // Since the start.
  SampleCounts counts() const;

  // How the last request that had samples to keep has fared.
  SourceStatus status() const;

  // Of the agents that have pushed lately.
  ClockOffsets clocks(Time now) const { return clocks_.Recent(now); }

 private:
  // It corrects the counts.
  Status Take(const HttpRequest& request, ParsedWrite& write, const ClockOffset& clock, Time now);
  Status Forward(std::string_view body, const SampleCounts& counts, Time now);
  bool forwards() const { return outputs_ != nullptr && outputs_->forwards(); }

  SeriesStore* store_;
  Outputs* outputs_ = nullptr;
  ClockWatch clocks_;

  mutable std::mutex mutex_;  // Guards all below.
  SampleCounts counts_;
  SourceStatus status_;
  bool warned_of_future_ = false;
  ClusterWatch clusters_{"run a server for each"};
  OutcomeLog log_{"storing samples"};
};

}  // namespace fleetlens
