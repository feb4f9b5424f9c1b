#include "server/receiver.h"

#include "base/text.h"
#include "prom/remote_write.h"
#include "server/api/reply.h"

namespace fleetlens {
namespace {

constexpr Duration kClockMemory = 6min;  // Longer than the longest interval.

void DropOldClocks(std::map<std::string, ClockOffset>& clocks, Time now) {
  std::erase_if(clocks, [&](const auto& entry) { return now - entry.second.measured > kClockMemory; });
}

}  // namespace

Status Receiver::Take(const HttpRequest& request, const ParsedWrite& write) {
  if (store_ != nullptr) RETURN_IF_ERROR(store_->Append(write.batches));
  if (forwards()) return outputs_->Forward(request.body, /*only_copy=*/store_ == nullptr);
  if (store_ != nullptr) return {};
  return Fail(ErrorCode::kUnavailable,
              "this server reads a Prometheus and stores no samples; push to that, or give the server a "
              "'remote_write:' target");
}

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
  const Status stored = Take(request, *write);

  const std::lock_guard lock(mutex_);
  if (!write->agent_node.empty()) clocks_[write->agent_node] = {write->agent_time - now, now};
  if (now - clocks_pruned_ > kClockMemory) {
    DropOldClocks(clocks_, now);
    clocks_pruned_ = now;
  }
  if (!write->batches.empty()) log_.Report(stored);
  if (!stored) return ErrorReply(503, stored.error().message);
  if (counts_.too_early == 0 && write->counts.too_early > 0) {
    LogWarning("dropping samples from over {} ahead; check the clocks of the nodes",
               FormatDuration(kEarliestSample));
  }
  counts_ += write->counts;
  clusters_.Note(write->clusters);
  HttpResponse taken{.status = 204, .headers = {{std::string(kWantsHeader), std::string(kWantsSignals)}}};
  if (forwards()) taken.headers.emplace_back(kForwardsHeader, "true");
  return taken;
}

SampleCounts Receiver::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

std::map<std::string, ClockOffset> Receiver::clocks(Time now) const {
  const std::lock_guard lock(mutex_);
  auto recent = clocks_;
  DropOldClocks(recent, now);
  return recent;
}

}  // namespace fleetlens
