#include "collect/nvidia/helper_client.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"

namespace fleetlens {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr size_t kLongestLastWords = 300;

// How long a healthy helper gets to shut NVML down and exit.
constexpr Duration kExitPatience = 250ms;

}  // namespace

HelperClient::HelperClient(Command command, std::span<const GpuField* const> fields,
                           const HelperPatience& patience)
    : command_(std::move(command)),
      request_(EncodeGpuRequest(fields)),
      patience_(patience),
      retry_delay_(patience.first_retry),
      deadline_(patience.first_answer) {}

// Killing a process inside the driver has been seen to freeze a GPU, so that always comes last.
HelperClient::~HelperClient() {
  if (!helper_) return;
  helper_->CloseInput();
  if (helper_->Wait(kExitPatience)) return;
  helper_->Signal(SIGTERM);
  helper_->Wait(kExitPatience);
}

Result<GpuReport> HelperClient::Read(Time now) {
  Supervise(now);
  if (state_ == State::kAbsent && retry_.IsOver(now)) {
    if (const Status started = Start(); !started) Dismiss(now, started.error());
  }
  if (state_ != State::kReady) return std::unexpected(trouble_);
  return Ask(now);
}

void HelperClient::Supervise(Time now) {
  if (state_ == State::kOverdue) {
    const auto late = Receive(0ms);
    if (!late) {
      Dismiss(now, late.error());
    } else if (late->has_value()) {
      state_ = State::kReady;
      // The readings are of an unknown time, and so of no use.
      if (late_xids_.size() < kMostXidEvents)
        std::ranges::copy((*late)->xids, std::back_inserter(late_xids_));
    } else if (grace_.IsOver(now)) {
      helper_->Signal(SIGTERM);
      Dismiss(now, trouble_);
    }
  } else if (state_ == State::kStopping) {
    if (helper_->Wait(0ms)) {
      helper_.reset();
      state_ = State::kAbsent;
    } else if (grace_.IsOver(now)) {
      helper_->Signal(SIGKILL);
    }
  }
}

Status HelperClient::Start() {
  ASSIGN_OR_RETURN(Subprocess helper, Subprocess::Start(command_));
  helper_.emplace(std::move(helper));
  state_ = State::kReady;
  last_words_.clear();
  return {};
}

Result<GpuReport> HelperClient::Ask(Time now) {
  answer_.clear();
  (void)WriteAll(helper_->input(), request_, "a request");  // If the helper has died, Receive tells more.
  // Only the very first answer gets the long deadline. A replacement is likely to hang as well, and if it is
  // merely slow to start, it is asked again once it has answered.
  const Duration deadline = std::exchange(deadline_, patience_.answer);
  auto answer = Receive(deadline);
  hung_ = answer && !answer->has_value();

  if (!answer) {
    Dismiss(now, answer.error());
  } else if (hung_) {
    state_ = State::kOverdue;
    grace_.Start(now, patience_.stuck);
    trouble_ = {
        ErrorCode::kUnavailable,
        fmt::format("NVML did not answer within {}; a GPU or its driver may hang", FormatDuration(deadline))};
  } else {
    GpuReport& report = **answer;
    if (report.gpus.empty()) {
      Dismiss(now, report.status ? Error{ErrorCode::kNotFound, "there is no GPU"} : report.status.error());
      if (report.lost.empty()) return std::unexpected(trouble_);
    } else {
      retry_delay_ = patience_.first_retry;
    }
    report.xids.insert(report.xids.begin(), late_xids_.begin(), late_xids_.end());
    late_xids_.clear();
    return std::move(report);
  }
  return std::unexpected(trouble_);
}

Result<std::optional<GpuReport>> HelperClient::Receive(Duration patience) {
  const auto deadline = SteadyClock::now() + patience;
  std::array<pollfd, 2> streams = {pollfd{helper_->output(), POLLIN, 0},
                                   pollfd{helper_->errors(), POLLIN, 0}};
  auto& [output, errors] = streams;
  do {
    const auto left = std::max(std::chrono::ceil<Duration>(deadline - SteadyClock::now()), 0ms);
    if (poll(streams.data(), streams.size(), static_cast<int>(left.count())) <= 0) continue;
    if (errors.revents != 0) {
      if (!ReadSome(errors.fd, last_words_)) errors.fd = -1;
      last_words_.erase(0, last_words_.size() - std::min(last_words_.size(), kLongestLastWords));
    }
    if (output.revents == 0) continue;
    if (!ReadSome(output.fd, answer_)) {
      const std::string_view words = Trim(last_words_);
      return Fail(ErrorCode::kFailed, "the NVML helper ended{}{}", words.empty() ? "" : ", saying: ", words);
    }
    auto report = DecodeGpuReport(answer_);
    if (!report || report->has_value()) return report;
  } while (SteadyClock::now() < deadline);
  return std::nullopt;
}

void HelperClient::Dismiss(Time now, Error reason) {
  trouble_ = std::move(reason);
  retry_.Start(now, retry_delay_);
  retry_delay_ = std::min(2 * retry_delay_, patience_.last_retry);
  if (!helper_) return;
  helper_->CloseInput();
  state_ = State::kStopping;
  grace_.Start(now, patience_.stopping);
}

}  // namespace fleetlens
