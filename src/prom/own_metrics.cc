#include "prom/own_metrics.h"

#include "base/version.h"

namespace fleetlens {
namespace {

constexpr Metric kBuildInfo = Gauge("fleetlens_build_info", "The release of fleetlens.");
constexpr Metric kRequests = Counter("fleetlens_push_requests_total", "Remote write requests, by outcome.");
constexpr Metric kQueued = Gauge("fleetlens_push_queue_bytes", "Requests that wait to be sent.");
constexpr Metric kDropped =
    Counter("fleetlens_push_dropped_bytes_total", "Requests that a full queue dropped.");
constexpr Metric kWithheld =
    Counter("fleetlens_push_dropped_samples_total", "Samples outside the target's limits, by reason.");
constexpr Metric kFailing = Gauge("fleetlens_push_failing", "1 if the target did not take the last request.");
constexpr Metric kLastTaken =
    Gauge("fleetlens_push_last_success_timestamp_seconds", "When the target last took a request.");

}  // namespace

void AddBuildInfo(MetricSet& out) { out.Add(kBuildInfo, {{"version", Version()}}, 1); }

void AddPushMetrics(const Pusher& pusher, MetricSet& out) {
  const PushStatistics statistics = pusher.statistics();
  const auto add = [&](const Metric& metric, Label detail, int64_t value) {
    out.Add(metric, {{"url", pusher.url()}, {"name", pusher.name()}, detail}, static_cast<double>(value));
  };
  add(kRequests, {"outcome", "sent"}, statistics.sent);
  add(kRequests, {"outcome", "failed"}, statistics.failed);
  add(kRequests, {"outcome", "rejected"}, statistics.rejected);
  add(kQueued, {}, statistics.queued_bytes);
  add(kDropped, {}, statistics.dropped_bytes);
  add(kWithheld, {"reason", "too_old"}, statistics.withheld.too_old);
  add(kWithheld, {"reason", "too_large"}, statistics.withheld.too_large);
  add(kFailing, {}, statistics.failing ? 1 : 0);
  if (const auto last = pusher.status().last_success) add(kLastTaken, {}, UnixMillis(*last) / 1000);
}

}  // namespace fleetlens
