#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <thread>

#include "base/time.h"

namespace fleetlens {

// A reading that can hang, made on a thread that is left behind if it does. At most one is under way.
// Not thread-safe.
template <typename T>
class BackgroundReading {
 public:
  using Clock = std::chrono::steady_clock;

  // `read` must own all that it uses, since it may outlive this.
  BackgroundReading(std::function<T()> read, Duration patience)
      : read_(std::move(read)), patience_(patience) {}

  // Starts a reading, unless one is under way.
  void Start() {
    if (pending_.valid()) {
      if (pending_.wait_for(0s) != std::future_status::ready) return;
      // It outlasted our patience, so the next will too: its result stands in, and nobody waits.
      late_ = pending_.get();
    }
    std::packaged_task<Done()> task([read = read_] {
      const auto start = Clock::now();
      return Done{read(), start, Clock::now() - start};
    });
    pending_ = task.get_future();
    const bool slow = late_ && late_->took > patience_;
    if (!slow) late_.reset();
    deadline_ = Clock::now() + (slow ? 0s : patience_);
    std::thread(std::move(task)).detach();
  }

  // After Start: its result if it comes in time, else a recent one that came late, else nothing.
  std::optional<T> Finish() {
    if (pending_.wait_until(deadline_) == std::future_status::ready) {
      late_.reset();
      return pending_.get().value;
    }
    return late_ && Clock::now() - late_->started < kOldestLate ? std::optional(late_->value) : std::nullopt;
  }

 private:
  static constexpr Duration kOldestLate = 90s;

  struct Done {
    T value;
    Clock::time_point started;
    Clock::duration took;
  };

  std::function<T()> read_;
  Duration patience_;
  std::future<Done> pending_;
  Clock::time_point deadline_;
  std::optional<Done> late_;
};

}  // namespace fleetlens
