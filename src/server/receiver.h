#pragma once

#include <mutex>

#include <map>
#include "base/log.h"
#include "net/http.h"
#include "server/outputs.h"
#include "store/series/ingest.h"
#include "store/series/series_store.h"

namespace fleetlens {

// How far the stamps of an agent's last request were ahead of its arrival. Below zero, its clock is behind or
// its samples were held up.
struct ClockOffset {
  Duration ahead{};
  Time measured;
};

// Answers remote write requests. A 2xx means that the samples are stored, or without a store that they are
// queued for the outputs. Thread-safe.
class Receiver {
 public:
  explicit Receiver(SeriesStore* store) : store_(store) {}

  // Not thread-safe. What came before, like the demo's history, is not forwarded.
  void StartForwarding(Outputs& outputs) { outputs_ = &outputs; }

  HttpResponse Receive(const HttpRequest& request, Time now);

  // Since the start.
  SampleCounts counts() const;

  // By node, for the agents that have pushed lately.
  std::map<std::string, ClockOffset> clocks(Time now) const;

 private:
  Status Take(const HttpRequest& request, const ParsedWrite& write);
  bool forwards() const { return outputs_ != nullptr && outputs_->forwards(); }

  SeriesStore* store_;
  Outputs* outputs_ = nullptr;

  mutable std::mutex mutex_;  // Guards all below.
  SampleCounts counts_;
  std::map<std::string, ClockOffset> clocks_;
  Time clocks_pruned_;
  ClusterWatch clusters_{"run a server for each"};
  OutcomeLog log_{"storing samples"};
};

}  // namespace fleetlens
