#include "server/receiver.h"

#include "base/text.h"
#include "prom/remote_write.h"
#include "server/api/reply.h"

namespace fleetlens {

HttpResponse Receiver::Receive(const HttpRequest& request, Time now) {
  // Version 2.0 would decode as an empty request. A 415 tells the sender, which may then fall back.
  if (FindValue(request.headers, "content-type").contains("io.prometheus.write.v2")) {
    return ErrorReply(415, "only remote write 1.0 is taken; set protobuf_message: prometheus.WriteRequest");
  }
  const std::string encoding = ToLower(FindValue(request.headers, "content-encoding"));
  if (!encoding.empty() && encoding != "snappy")
    return ErrorReply(415, "the content encoding must be snappy");

  const auto write = ParseWrite(request.body, now);
  if (!write) return ErrorReply(write.error());
  const Status stored = store_.Append(write->batches);

  const std::lock_guard lock(mutex_);
  if (!write->batches.empty()) log_.Report(stored);
  if (!stored) return ErrorReply(503, stored.error().message);
  if (counts_.too_early == 0 && write->counts.too_early > 0) {
    LogWarning("dropping samples from over {} ahead; check the clocks of the nodes",
               FormatDuration(kEarliestSample));
  }
  counts_ += write->counts;
  if (cluster_.empty()) cluster_ = write->cluster;
  if (!write->cluster.empty() && write->cluster != cluster_ && !std::exchange(warned_of_clusters_, true)) {
    LogWarning(
        "samples come from the clusters '{}' and '{}', and nodes of one name will be mixed up; run a server "
        "for each",
        cluster_, write->cluster);
  }
  return {.status = 204, .headers = {{std::string(kWantsHeader), std::string(kWantsSignals)}}};
}

SampleCounts Receiver::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace fleetlens
