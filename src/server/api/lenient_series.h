#pragma once

#include <string>

#include "model/series_source.h"

namespace fleetlens {

// For answers that are mostly the ledger's, and should outlast an outage of Prometheus: what cannot be read
// for now is absent, and health() says why. For one request, and one thread.
class LenientSeries final : public SeriesSource {
 public:
  explicit LenientSeries(const SeriesSource& source) : source_(source) {}

  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override {
    // One wait for a Prometheus that hangs is enough.
    if (!error_.empty()) return {};
    Status read = source_.Read(query, receive);
    if (read || read.error().code != ErrorCode::kUnavailable) return read;
    error_ = read.error().message;
    return {};
  }

  SeriesHealth health() const override { return {.current = error_.empty(), .error = error_}; }

 private:
  const SeriesSource& source_;
  mutable std::string error_;
};

}  // namespace fleetlens
