#pragma once

#include <mutex>

#include "base/log.h"
#include "net/http.h"
#include "server/ingest.h"
#include "store/series/series_store.h"

namespace fleetlens {

// Answers remote write requests. A 2xx means that the samples are stored. Thread-safe.
class Receiver {
 public:
  explicit Receiver(SeriesStore& store) : store_(store) {}

  HttpResponse Receive(const HttpRequest& request, Time now);

  // Since the start.
  SampleCounts counts() const;

 private:
  SeriesStore& store_;

  mutable std::mutex mutex_;  // Guards all below.
  SampleCounts counts_;
  std::string cluster_;
  bool warned_of_clusters_ = false;
  OutcomeLog log_{"storing samples"};
};

}  // namespace fleetlens
