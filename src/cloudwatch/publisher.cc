#include "cloudwatch/publisher.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "cloudwatch/cap.h"
#include "cloudwatch/outbox.h"
#include "cloudwatch/selector.h"

namespace fleetlens::cloudwatch {
namespace {

constexpr Duration kPutTimeout = 10s;
constexpr int kPutAttempts = 2;  // What fails is tried again with the next period's data.
constexpr Duration kLastFlushPatience = 5s;
constexpr Duration kUnmatchedPatience = 5min;
constexpr size_t kMostWaitingData = 50'000;

constexpr Metric kDataOutcomes = Counter("fleetlens_cloudwatch_data_total",
                                         "Data for CloudWatch, one for each metric and period, by outcome.");
constexpr Metric kWaitingData =
    Gauge("fleetlens_cloudwatch_waiting_data", "Data that CloudWatch has yet to take.");
constexpr Metric kChosenMetrics = Gauge(
    "fleetlens_cloudwatch_metrics", "Chosen metrics in the last collection, by what the cap does with them.");
constexpr Metric kHeldBackValues =
    Counter("fleetlens_cloudwatch_held_back_values_total", "Values that the cap has kept from CloudWatch.");
constexpr Metric kCallFailing =
    Gauge("fleetlens_cloudwatch_failing", "1 if CloudWatch did not take the last call.");
constexpr Metric kLastCallTaken =
    Gauge("fleetlens_cloudwatch_last_success_timestamp_seconds", "When CloudWatch last took a call.");

}  // namespace

class Publisher::Running {
 public:
  Running(Options options, std::unique_ptr<aws::Client> client)
      : options_(std::move(options)),
        client_(std::move(client)),
        cap_(CapOf(options_)),
        outbox_(std::max(kMostWaitingData, 2 * static_cast<size_t>(options_.max_metrics))),
        selector_(options_.metrics),
        thread_(std::bind_front(&Running::KeepSending, this)) {}

  ~Running() {
    std::unique_lock lock(mutex_);
    ClosePeriod();
    changed_.wait_for(lock, kLastFlushPatience, [this] { return !due_ && !sending_; });
    lock.unlock();
    thread_ = {};
    if (const size_t lost = outbox_.waiting(); lost > 0)
      LogWarning("stopping with {} that CloudWatch has not taken",
                 Counted(static_cast<int64_t>(lost), "value"));
  }

  void Offer(const MetricSet& metrics, std::span<const Label> labels, Time time) {
    const std::lock_guard lock(mutex_);
    if (const Time start = AlignDown(time, options_.period); start != period_start_) {
      ClosePeriod();
      period_start_ = start;
    }
    admitted_ = held_back_ = 0;
    for (Reading& reading : selector_.Read(metrics, labels, time)) {
      matched_.insert(reading.choice);
      Record(std::move(reading), time);
    }
    held_back_values_ += held_back_;
    WarnOfCap(time);
    WarnOfUnmatched(time);
  }

  void AddOwnMetrics(MetricSet& out) const {
    const Outcomes outcomes = outbox_.outcomes();
    out.Add(kDataOutcomes, {{"outcome", "sent"}}, static_cast<double>(outcomes.sent));
    out.Add(kDataOutcomes, {{"outcome", "rejected"}}, static_cast<double>(outcomes.rejected));
    out.Add(kDataOutcomes, {{"outcome", "dropped"}}, static_cast<double>(outcomes.dropped));
    out.Add(kWaitingData, static_cast<double>(outbox_.waiting()));
    const std::lock_guard lock(mutex_);
    out.Add(kChosenMetrics, {{"state", "admitted"}}, admitted_);
    out.Add(kChosenMetrics, {{"state", "held_back"}}, held_back_);
    out.Add(kHeldBackValues, held_back_values_);
    out.Add(kCallFailing, error_.empty() ? 0 : 1);
    if (last_success_) out.Add(kLastCallTaken, Seconds(last_success_->time_since_epoch()));
  }

  OutputStatus status() const {
    const std::lock_guard lock(mutex_);
    return {.name = fmt::format("CloudWatch ({}, {})", options_.name_space, client_->region()),
            .last_success = last_success_,
            .error = error_.empty() && held_back_ > 0 ? CapMessage() : error_};
  }

 private:
  // One with no value yet takes its place too, so that places go in the order of the choices.
  void Record(Reading reading, Time time) {
    const Admission admission = cap_->Admit(options_, reading.key, time);
    if (admission == Admission::kHeldBack && held_back_++ == 0) first_held_back_ = reading.key;
    if (admission != Admission::kAdmitted) return;
    ++admitted_;
    if (!reading.value) return;
    auto [entry, is_new] = period_.try_emplace(std::move(reading.key));
    if (is_new) entry->second.metric = std::make_shared<const aws::CustomMetric>(std::move(reading.metric));
    entry->second.values.Add(*reading.value);
  }

  void ClosePeriod() {
    std::vector<aws::Datum> data;
    // A metric's name and dimensions are kept from period to period, so that its waiting data share them.
    std::erase_if(period_, [](const auto& entry) { return entry.second.values.count == 0; });
    data.reserve(period_.size());
    for (auto& [key, datum] : period_)
      data.push_back({datum.metric, period_start_, std::exchange(datum.values, {})});
    outbox_.Add(std::move(data));
    due_ = true;
    changed_.notify_all();
  }

  std::string CapMessage() const {
    return fmt::format(
        "the cap of {} holds back {} more, like {}; choose fewer metrics or dimensions, or raise "
        "--cloudwatch-max-metrics",
        Counted(options_.max_metrics, "metric"), held_back_, first_held_back_);
  }

  void WarnOfCap(Time now) {
    if (held_back_ == 0 || now - warned_of_cap_ < Cap::kPlaceKept) return;
    warned_of_cap_ = now;
    LogWarning("CloudWatch: {}", CapMessage());
  }

  // Where a cap is shared, so are the choices, and most are meant for only one of the two senders.
  void WarnOfUnmatched(Time now) {
    if (!first_offer_) first_offer_ = now;
    if (options_.shared_cap || now - *first_offer_ < kUnmatchedPatience) return;
    for (size_t i = 0; i < options_.metrics.size(); ++i) {
      if (matched_.insert(i).second)
        LogWarning("CloudWatch: '{}' has given no metric so far; try --cloudwatch-dry-run",
                   options_.metrics[i].text);
    }
  }

  void KeepSending(const std::stop_token& stop) {
    const auto put = [&](std::span<const aws::Datum> data) {
      aws::Answer<void> answer = aws::PutMetrics(*client_, options_.name_space, options_.period, data, stop);
      const std::lock_guard lock(mutex_);
      if (answer) last_success_ = options_.aws.now();
      return answer;
    };
    OutcomeLog log("sending to CloudWatch");
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return due_; }) && !stop.stop_requested()) {
      due_ = false;
      sending_ = true;
      lock.unlock();
      const Status sent = outbox_.SendAll(put, options_.aws.now());
      if (!stop.stop_requested()) log.Report(sent);
      lock.lock();
      error_ = sent ? "" : sent.error().message;
      sending_ = false;
      changed_.notify_all();
    }
  }

  const Options options_;
  const std::unique_ptr<aws::Client> client_;
  const std::shared_ptr<Cap> cap_;
  Outbox outbox_;

  mutable std::mutex mutex_;  // Guards all below. It is not held during a call.
  Selector selector_;
  Time period_start_;
  std::map<std::string, aws::Datum> period_;  // By key.
  int admitted_ = 0;
  int held_back_ = 0;
  double held_back_values_ = 0;
  std::string first_held_back_;
  Time warned_of_cap_;
  std::optional<Time> first_offer_;
  std::set<size_t> matched_;  // The choices that have given a metric, or a warning.
  std::optional<Time> last_success_;
  std::string error_;
  bool due_ = false;
  bool sending_ = false;
  std::condition_variable_any changed_;

  std::jthread thread_;
};

Result<std::unique_ptr<Publisher>> Publisher::Start(Options options) {
  options.aws.timeout = std::min(options.aws.timeout, kPutTimeout);
  options.aws.attempts = std::min(options.aws.attempts, kPutAttempts);
  auto client = aws::Client::Create(options.aws);
  if (!client) return Invalid("cannot send to CloudWatch: {}", client.error().message);
  LogInfo("sending at most {} to the CloudWatch namespace {} in {}, every {}",
          Counted(options.max_metrics, "metric"), options.name_space, (*client)->region(),
          FormatDuration(options.period));
  return std::unique_ptr<Publisher>(
      new Publisher(std::make_unique<Running>(std::move(options), *std::move(client))));
}

Publisher::Publisher(std::unique_ptr<Running> running) : running_(std::move(running)) {}
Publisher::~Publisher() = default;

void Publisher::Offer(const MetricSet& metrics, std::span<const Label> labels, Time time) {
  running_->Offer(metrics, labels, time);
}

void Publisher::AddOwnMetrics(MetricSet& out) const { running_->AddOwnMetrics(out); }
OutputStatus Publisher::status() const { return running_->status(); }

}  // namespace fleetlens::cloudwatch
