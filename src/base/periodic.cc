#include "base/periodic.h"

#include <condition_variable>
#include <mutex>

namespace fleetlens {
namespace {

using SteadyClock = std::chrono::steady_clock;

bool SleepUntil(SteadyClock::time_point deadline, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, deadline, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace

bool SleepFor(Duration duration, const std::stop_token& stop) {
  return SleepUntil(SteadyClock::now() + duration, stop);
}

std::jthread RunPeriodically(Duration period, std::function<void(const std::stop_token&)> task) {
  return std::jthread([period, task = std::move(task)](const std::stop_token& stop) {
    auto next = SteadyClock::now();
    do {
      task(stop);
      next += ((SteadyClock::now() - next) / period + 1) * period;
    } while (SleepUntil(next, stop));
  });
}

}  // namespace fleetlens
