#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "base/time.h"

namespace fleetlens {

// Sleeps, unless asked to stop first. Returns whether to carry on.
bool SleepFor(Duration duration, const std::stop_token& stop);

// Runs `task` at once and then every `period`, until the thread is destroyed. Turns that a slow task
// overruns are skipped, not made up for.
std::jthread RunPeriodically(Duration period, std::function<void(const std::stop_token&)> task);

}  // namespace fleetlens
