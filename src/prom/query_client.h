#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "prom/querier.h"
#include "prom/remote.h"

namespace fleetlens {

struct QueryOptions {
  Remote remote;          // Without a URL, the server keeps the samples itself.
  NameValuePairs labels;  // Only series that have them all are read.
  int concurrency = 4;    // Requests at a time,
  int rate = 50;          // and in a second.
  Duration timeout = 1min;

  bool enabled() const { return !remote.url.empty(); }
};

// Asks through the query API, within the limits of its options. After a request that failed, others fail at
// once for a while, and then one at a time tries again: an outage neither holds up callers nor is made worse.
class QueryClient final : public Querier {
 public:
  // Contacts nothing.
  static Result<std::unique_ptr<QueryClient>> Open(QueryOptions options);

  Status Samples(const Selector& selector, TimeSpan span, const SeriesReceiver& receive) override;
  Status LastInSteps(const Selector& selector, TimeSpan span, Duration step,
                     const SeriesReceiver& receive) override;
  Status CountInSteps(const Selector& selector, TimeSpan span, Duration step,
                      const SeriesReceiver& receive) override;
  Result<bool> HasSamples(const Selector& selector, TimeSpan span) override;

  // Ends the requests that are under way, and fails all later ones.
  void Close() { stop_.request_stop(); }

 private:
  using Clock = std::chrono::steady_clock;

  QueryClient(QueryOptions options, std::unique_ptr<RemoteClient> remote);

  std::string RangeOf(Selector selector, Duration length) const;
  Status InSteps(std::string_view function, const Selector& selector, TimeSpan span, Duration step,
                 const SeriesReceiver& receive);
  Status Ask(std::string_view path, NameValuePairs form, const SeriesReceiver& receive);
  Status TakeTurn();
  void EndTurn(const Status& outcome);

  const QueryOptions options_;
  const std::unique_ptr<RemoteClient> remote_;
  std::stop_source stop_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable_any turn_ended_;
  int under_way_ = 0;
  Clock::time_point next_start_;
  std::optional<Error> outage_;
  Duration pause_{};
  Clock::time_point next_try_;
};

}  // namespace fleetlens
