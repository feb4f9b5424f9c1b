#include "collect/pods/kubelet_collector.h"

#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "base/periodic.h"
#include "collect/cooldown.h"

namespace fleetlens {
namespace {

constexpr Duration kKubeletTimeout = 10s;

constexpr Metric kKubeletUp = Gauge("fleetlens_kubelet_up", "1 if the kubelet answered the last request.");
constexpr Metric kKubeletLastSuccess =
    Gauge("fleetlens_kubelet_last_success_timestamp_seconds", "When the kubelet last listed its pods.");

class KubeletCollector final : public Collector {
 public:
  KubeletCollector(KubeletOptions options, kube::DeviceGrants& grants, GrantLister list)
      : options_(std::move(options)), grants_(grants), list_(std::move(list)) {
    (void)StartAsking();  // So that the first scrape finds an answer. It also tells of a failure.
  }

  Status Collect(Time now, MetricSet& out) override {
    RETURN_IF_ERROR(StartAsking());
    std::unique_lock lock(mutex_);
    if (options_.wait_for_answer) asked_.wait(lock, [&] { return outcome_.has_value(); });
    if (!outcome_) return Fail(ErrorCode::kNotFound, "the kubelet has not answered yet");

    if (news_) grants_ = *std::exchange(news_, std::nullopt);
    if (fresh_.IsOver(now)) grants_.clear();
    out.Add(kKubeletUp, *outcome_ ? 1 : 0);
    if (answered_) out.Add(kKubeletLastSuccess, static_cast<double>(UnixMillis(*answered_)) / 1000);
    if (*outcome_) return {};
    return Fail(ErrorCode::kUnavailable,
                "{}; devices lose their pods after {}. Check that the kubelet runs, and in a container that "
                "the socket's folder is mounted, not the socket",
                outcome_->error().message, FormatDuration(kGrantsLife));
  }

 private:
  Status StartAsking() {
    if (asker_.joinable()) return {};
    if (access(options_.socket.c_str(), W_OK) != 0) {
      if (errno == EACCES)
        return Fail(ErrorCode::kDenied, "no permission to use {}; run the agent as root", options_.socket);
      return Fail(ErrorCode::kNotFound, "there is no kubelet's socket at '{}'", options_.socket);
    }
    asker_ = RunPeriodically(options_.period, [this](const std::stop_token& stop) { Ask(stop); });
    return {};
  }

  void Ask(const std::stop_token& stop) {
    Result<kube::DeviceGrants> answer = list_(stop);
    const std::lock_guard lock(mutex_);
    if (answer) {
      outcome_ = Status();
      news_ = *std::move(answer);
      answered_ = Now();
      fresh_.Start(*answered_, kGrantsLife);
    } else {
      outcome_ = Status(std::unexpect, std::move(answer).error());
    }
    asked_.notify_all();
  }

  const KubeletOptions options_;
  kube::DeviceGrants& grants_;
  const GrantLister list_;

  std::mutex mutex_;  // Guards the members down to the next blank line, and is never held while asking.
  std::condition_variable asked_;
  std::optional<Status> outcome_;           // Of the last request.
  std::optional<kube::DeviceGrants> news_;  // The last answer, until a collection takes it.
  std::optional<Time> answered_;
  Cooldown fresh_;

  std::jthread asker_;  // Last, so that it is joined first.
};

}  // namespace

std::unique_ptr<Collector> MakeKubeletCollector(const KubeletOptions& options, kube::DeviceGrants& grants,
                                                GrantLister list) {
  if (!list) {
    list = [socket = options.socket](const std::stop_token& stop) {
      return kube::ListPodResources(socket, kKubeletTimeout, stop);
    };
  }
  return std::make_unique<KubeletCollector>(options, grants, std::move(list));
}

}  // namespace fleetlens
