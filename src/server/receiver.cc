#include "server/receiver.h"

#include "base/text.h"
#include "prom/pusher.h"
#include "prom/remote_write.h"
#include "server/api/reply.h"

namespace fleetlens {
namespace {

// Nothing but for one of our agents.
std::optional<Time> SenderTimeOf(const HttpRequest& request) {
  constexpr int64_t kLastMillis = int64_t{1} << 48;  // Far from overflowing a Time.
  const auto millis = ParseNumber<int64_t>(FindValue(request.headers, kSenderTimeHeader));
  return millis && *millis >= 0 && *millis < kLastMillis ? std::optional(FromUnixMillis(*millis))
                                                         : std::nullopt;
}

Result<std::string> WithoutSamplesAfter(Time last, std::string_view body) {
  ASSIGN_OR_RETURN(const std::string message, DecompressBody(body));
  std::string rest;
  RETURN_IF_ERROR(DecodeMessage(message, [&](WrittenSeries& series) {
    const size_t erased =
        std::erase_if(series.samples, [&](const TimedValue& sample) { return sample.time > last; });
    if (erased == 0 || !series.samples.empty()) AppendSeries(series, rest);
  }));
  return CompressMessage(rest);
}

}  // namespace

Status Receiver::Forward(std::string_view body, const SampleCounts& counts, Time now) {
  const bool only_copy = store_ == nullptr;
  // Only signals are counted, and a request may have none, as when it is all stale markers.
  if (counts.too_early == 0 && counts.kept > 0) return outputs_->Forward(body, only_copy);
  // A Prometheus that has taken one sample from the future refuses those of all other nodes as too old.
  ASSIGN_OR_RETURN(const std::string timely, WithoutSamplesAfter(now + kEarliestSample, body));
  return outputs_->Forward(timely, only_copy);
}

Status Receiver::Take(const HttpRequest& request, ParsedWrite& write, const ClockOffset& clock, Time now) {
  SampleCounts& counts = write.counts;
  if (clock.fate == SampleFate::kDropped && clock.ahead < 0s) {
    counts.too_late += std::exchange(counts.kept, 0);
    return {};
  }
  if (store_ != nullptr) {
    ASSIGN_OR_RETURN(counts.over_limit, store_->Append(write.batches));
    counts.kept -= counts.over_limit;
  }
  if (forwards()) return Forward(request.body, counts, now);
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

  auto write = ParseWrite(request.body, now);
  if (!write) return ErrorReply(write.error());
  ClockOffset clock;
  if (!write->agent_node.empty())
    clock = clocks_.Note(write->agent_node, write->agent_time, SenderTimeOf(request), now);
  if (clock.fate == SampleFate::kPutOff) {
    return ErrorReply(503, fmt::format("this node's clock is {} the server's; run an NTP client on both",
                                       DescribeOffset(clock.ahead)));
  }
  const Status stored = Take(request, *write, clock, now);

  const std::lock_guard lock(mutex_);
  if (write->counts.kept > 0) {  // Any other says nothing of the disk.
    log_.Report(stored);
    status_.error = stored ? "" : stored.error().message;
    if (stored) status_.last_success = now;
  }
  if (!stored) return ErrorReply(503, stored.error().message);
  if (write->counts.too_early > 0 && write->agent_node.empty() && !std::exchange(warned_of_future_, true)) {
    LogWarning("dropping samples from over {} ahead; check the clock of the Prometheus that sends them",
               FormatDuration(kEarliestSample));
  }
  counts_ += write->counts;
  clusters_.Note(write->clusters);
  HttpResponse taken{.status = 204, .headers = {{std::string(kWantsHeader), std::string(kWantsSignals)}}};
  if (forwards()) taken.headers.emplace_back(kForwardsHeader, "true");
  return taken;
}

bool Receiver::IsQuick(const HttpRequest& request) const {
  constexpr int64_t kLargestQuickBody = 16 * kKiB;  // Three times what an agent sends.
  return std::ssize(request.body) <= kLargestQuickBody && !forwards() && store_ != nullptr &&
         store_->AppendsAtOnce();
}

SampleCounts Receiver::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

SourceStatus Receiver::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace fleetlens
