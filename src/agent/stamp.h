#pragma once

#include <algorithm>

#include "base/time.h"

namespace fleetlens {

// The time for a collection that is taken `now`, if the one before had `last`. A timer's jitter is left out,
// as Prometheus does, since even stamps cost every store less. No two in a row are the same.
inline Time StampFor(Time now, Time last, Duration interval) {
  const Duration jitter = std::min<Duration>(interval / 1000, 10ms);
  if (std::chrono::abs(now - (last + interval)) <= jitter) return last + interval;
  // The one at the end may come right after another.
  return now <= last && last - now <= jitter ? last + 1ms : now;
}

}  // namespace fleetlens
