#include "prom/pusher.h"

#include <random>

#include "base/text.h"
#include "base/varint.h"
#include "prom/remote_write.h"

namespace fleetlens {
namespace {

constexpr Duration kLongestRetryAfter = 10min;

// With this much waiting, compressed, requests are large enough.
constexpr int64_t kWorthSending = 256 * kKiB;
constexpr int64_t kLargestBatch = 1 * kMiB;

std::string_view AdviceOnDenial(const Remote& remote) {
  if (remote.sigv4) return "check the region, and that the role has aps:RemoteWrite on the workspace";
  return "check its credentials; for a fleetlens server, --token-file must hold its agent.token";
}

Status Judge(const HttpResponse& response, const PushTarget& target) {
  const int status = response.status;
  if (status / 100 == 2) return {};
  std::string_view body = response.body;
  const std::string answer = fmt::format("it answered {} ({:.200})", status, Trim(TakeLine(body)));
  if (status == 401 || status == 403)
    return Fail(ErrorCode::kDenied, "{}; samples are kept; {}", answer, AdviceOnDenial(target.remote));
  if (status == 404 || status == 405 || status / 100 == 3) {
    return Fail(ErrorCode::kNotFound, "{}; samples are kept; check the URL, which must be the full one",
                answer);
  }
  if (status == 413) return Invalid("{}; that request is dropped; lower max_samples_per_send", answer);
  if (status / 100 == 4 && status != 407 && status != 408 && (status != 429 || !target.retry_on_429))
    return Invalid("{}; that request is dropped", answer);
  return Fail(ErrorCode::kUnavailable, "{}; samples are kept", answer);
}

Appetite AppetiteIn(const HttpResponse& response) {
  if (FindValue(response.headers, kWantsHeader) != kWantsSignals) return Appetite::kExported;
  return FindValue(response.headers, kForwardsHeader).empty() ? Appetite::kSignals : Appetite::kBoth;
}

bool IsRejection(const Status& outcome) { return !outcome && outcome.error().code == ErrorCode::kInvalid; }

// Between half and all of `delay`, so that a cluster's agents do not come back in step.
Duration Jittered(Duration delay) {
  thread_local std::minstd_rand random(std::random_device{}());
  return Duration(std::uniform_int_distribution<int64_t>(delay.count() / 2, delay.count())(random));
}

std::string ToRecord(PushBodies bodies) {
  std::string record;
  PutString(record, bodies.signals);
  PutString(record, bodies.exported);
  return record;
}

PushBodies FromRecord(std::string_view record) {
  VarintReader reader(record);
  return {reader.String(), reader.String()};
}

PushTarget WithinLimits(PushTarget target) {
  if (target.remote.sigv4) target.shaping = ForManagedPrometheus(std::move(target.shaping));
  return target;
}

}  // namespace

Pusher::Pusher(PushTarget target, std::string url, PushRole role, std::unique_ptr<RemoteClient> client,
               DiskQueue queue)
    : target_(WithinLimits(std::move(target))),
      url_(std::move(url)),
      role_(role),
      title_(target_.name.empty() ? url_ : target_.name),
      client_(std::move(client)),
      appetite_(target_.remote.sigv4 ? Appetite::kExported : Appetite::kUnknown),
      shards_(role == PushRole::kServer ? static_cast<size_t>(target_.shards) : 1, Shard(target_.shaping)),
      queue_(std::move(queue)),
      status_{.name = title_},
      send_log_("push to " + title_),
      queue_log_("queue for " + title_),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Pusher::~Pusher() {
  thread_.request_stop();
  thread_.join();
  if (const Status saved = queue_.Save(); !saved)
    LogWarning("queue for {}: {}; the samples that were in memory are lost", title_, saved.error().message);
}

void Pusher::Push(PushBodies bodies) {
  if (bodies.signals.empty() && bodies.exported.empty()) return;
  std::string record = ToRecord(bodies);
  const std::lock_guard lock(mutex_);
  const int64_t dropped = queue_.dropped_bytes();
  const Status pushed = queue_.Push(std::move(record));
  // That it fitted in memory says nothing of the disk.
  if (!pushed || role_ == PushRole::kServer) NoteDisk(pushed ? queue_.Spill() : pushed);
  if (queue_.dropped_bytes() > dropped && !std::exchange(dropping_, true)) {
    LogWarning("the queue for {} is full, and drops its oldest samples; {}", title_,
               pushed ? "--queue-size sets its size" : "it has only memory until its disk can be written");
  }
  changed_.notify_all();
}

Status Pusher::PushOrRefuse(PushBodies bodies) {
  const std::string record = ToRecord(bodies);
  const std::lock_guard lock(mutex_);
  const Status pushed = queue_.PushToDisk(record);
  if (!pushed) return Fail(ErrorCode::kUnavailable, "the queue for {}: {}", title_, pushed.error().message);
  changed_.notify_all();
  return {};
}

Status Pusher::Sync() {
  std::unique_lock lock(mutex_);
  const auto file = queue_.TakeUnsynced();
  lock.unlock();
  return file ? file->Sync() : Status();
}

void Pusher::Hurry() {
  const std::lock_guard lock(mutex_);
  failed_when_hurried_ = statistics_.failed;
  skip_pause_ = true;
  changed_.notify_all();
}

void Pusher::AwaitEmpty(Time deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, deadline - Now(),
                    [&] { return queue_.bytes() == 0 || statistics_.failed > failed_when_hurried_; });
}

PushStatistics Pusher::statistics() const {
  const std::lock_guard lock(mutex_);
  PushStatistics statistics = statistics_;
  statistics.queued_bytes = queue_.bytes();
  statistics.dropped_bytes = queue_.dropped_bytes();
  return statistics;
}

OutputStatus Pusher::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

// An agent joins nothing: were it to repeat a collection together with a new one, a server that forwards
// could not take the two apart again.
void Pusher::Run(const std::stop_token& stop) {
  const bool joins = role_ == PushRole::kServer;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return queue_.bytes() > 0; }) && !stop.stop_requested()) {
    if (joins) {
      changed_.wait_for(lock, stop, target_.batch_deadline,
                        [&] { return failed_when_hurried_ || queue_.bytes() >= kWorthSending; });
    }
    const std::vector<std::string> records = queue_.Oldest(joins ? kLargestBatch : 0);
    lock.unlock();
    if (!Deliver(records, stop)) return;
    lock.lock();
    queue_.Pop();
    dropping_ &= queue_.bytes() > 0;
    changed_.notify_all();
  }
}

// False if it was stopped first.
bool Pusher::Deliver(const std::vector<std::string>& records, const std::stop_token& stop) {
  for (const std::string& record : records) {
    const PushBodies bodies = FromRecord(record);
    const bool must_ask =
        appetite_ == Appetite::kUnknown && !bodies.signals.empty() && !bodies.exported.empty();
    if (must_ask && !Persist([&] { return AskAppetite(stop); }, stop)) return false;
    if (const Status dealt = Deal(bodies); !dealt) Note(dealt);
  }
  return Persist([&] { return SendAllShards(stop); }, stop);
}

// An attempt gives nothing when it is done, and otherwise the least time to wait before the next.
bool Pusher::Persist(const std::function<std::optional<Duration>()>& attempt, const std::stop_token& stop) {
  Duration delay = target_.min_backoff;
  for (int64_t sent = statistics().sent; !stop.stop_requested();) {
    const std::optional<Duration> retry_after = attempt();
    if (!retry_after) return true;
    std::unique_lock lock(mutex_);
    if (std::exchange(sent, statistics_.sent) != statistics_.sent) delay = target_.min_backoff;
    NoteDisk(queue_.Spill());
    // All who were told the same Retry-After must be spread too.
    const Duration spread = std::max(delay, std::min(*retry_after, target_.max_backoff));
    changed_.wait_for(lock, stop, *retry_after + Jittered(spread),
                      [&] { return std::exchange(skip_pause_, false); });
    delay = std::min(delay * 2, target_.max_backoff);
  }
  return false;
}

// A request without samples tells what the target is. One that finds it bad is no fleetlens server.
std::optional<Duration> Pusher::AskAppetite(const std::stop_token& stop) {
  const Answer answer = Send(CompressMessage(""), stop);
  if (IsRejection(answer.status)) appetite_ = Appetite::kExported;
  if (appetite_ != Appetite::kUnknown) return std::nullopt;
  if (!stop.stop_requested()) Note(answer.status);
  return answer.retry_after;
}

Status Pusher::Deal(PushBodies bodies) {
  const Appetite appetite = appetite_;
  if (appetite == Appetite::kSignals && !bodies.signals.empty()) bodies.exported = {};
  if (appetite == Appetite::kExported && !bodies.exported.empty()) bodies.signals = {};
  const std::string_view body = bodies.exported.empty() ? bodies.signals : bodies.exported;
  const bool both = !bodies.signals.empty() && !bodies.exported.empty();
  if (!both && role_ == PushRole::kAgent && target_.shaping.IsPlain()) {
    shards_.front().AddBody(std::string(body));
    return {};
  }
  ASSIGN_OR_RETURN(std::string message, DecompressBody(body));
  if (both) {
    ASSIGN_OR_RETURN(const std::string signals, DecompressBody(bodies.signals));
    message += SeriesNotIn(message, signals);
  }
  return Shard::Deal(message, shards_);
}

std::optional<Duration> Pusher::SendAllShards(const std::stop_token& stop) {
  std::vector<std::optional<Duration>> waits(shards_.size());
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < shards_.size(); ++i) {
      if (!shards_[i].empty()) helpers.emplace_back([&, i] { waits[i] = SendShard(shards_[i], stop); });
    }
    waits.front() = SendShard(shards_.front(), stop);
  }
  const std::lock_guard lock(mutex_);
  for (Shard& shard : shards_) {
    const Withheld more = shard.TakeWithheld();
    Withheld& all = statistics_.withheld;
    if (all.too_old == 0 && more.too_old > 0) {
      LogWarning("{} takes no samples over {} old, so those are dropped", title_,
                 FormatDuration(*target_.shaping.age_limit));
    }
    if (all.too_large == 0 && more.too_large > 0)
      LogWarning("{} takes no series with so many or such long labels as some have; those are dropped",
                 title_);
    all.too_old += more.too_old;
    all.too_large += more.too_large;
  }
  return std::ranges::max(waits);
}

std::optional<Duration> Pusher::SendShard(Shard& shard, const std::stop_token& stop) {
  while (std::optional<std::string> body = shard.Front(Now())) {
    const Answer answer = Send(*std::move(body), stop);
    if (!answer.status && stop.stop_requested()) return Duration();
    if (IsRejection(answer.status) && shard.TakeApart()) continue;
    Note(answer.status);
    if (!answer.status && !IsRejection(answer.status)) return answer.retry_after;
    shard.Pop();
  }
  return std::nullopt;
}

Pusher::Answer Pusher::Send(std::string body, const std::stop_token& stop) {
  NameValuePairs headers = {{"content-type", "application/x-protobuf"},
                            {"content-encoding", "snappy"},
                            {"x-prometheus-remote-write-version", "0.1.0"}};
  if (role_ == PushRole::kAgent && appetite_ != Appetite::kExported)
    headers.emplace_back(kSenderTimeHeader, std::to_string(UnixMillis(Now())));
  const auto response = client_->Post("", std::move(headers), std::move(body), target_.timeout, stop);
  if (!response) return {Fail(ErrorCode::kUnavailable, "{}; samples are kept", response.error().message)};
  const Status judged = Judge(*response, target_);
  if (judged) appetite_ = AppetiteIn(*response);
  return {judged, std::min(RetryAfter(*response, Now()), kLongestRetryAfter)};
}

void Pusher::NoteDisk(const Status& outcome) {
  if (outcome) return queue_log_.Report(outcome);
  queue_log_.Report(Fail(outcome.error().code, "{}; samples wait in memory until that is put right",
                         outcome.error().message));
}

void Pusher::Note(const Status& outcome) {
  const std::lock_guard lock(mutex_);
  send_log_.Report(outcome);
  statistics_.failing = !outcome;
  status_.error = outcome ? "" : outcome.error().message;
  if (outcome) {
    ++statistics_.sent;
    status_.last_success = Now();
  } else {
    ++(IsRejection(outcome) ? statistics_.rejected : statistics_.failed);
  }
  changed_.notify_all();
}

}  // namespace fleetlens
