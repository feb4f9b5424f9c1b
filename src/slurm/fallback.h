#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/result.h"

namespace fleetlens::slurm {

// Picks among ways to ask one question, and remembers the best one that works. Not thread-safe.
template <typename T>
class Fallback {
 public:
  using Way = std::function<Result<T>()>;

  // One in this many calls gives the better ways another chance, as Slurm may have been upgraded.
  static constexpr uint64_t kCallsPerProbe = 100;

  // A daemon that is down makes each way wait in turn, so only one in this many calls that find it down
  // tries the other ways: enough to get past one that merely looks unavailable.
  static constexpr uint64_t kOutagesPerProbe = 4;

  // `ways` are the same for every call, best first, and at least one. An error is that of the last one tried.
  Result<T> Ask(const std::vector<Way>& ways) {
    const bool persist = (outages_ + 1) % kOutagesPerProbe == 0;
    for (size_t way = ++calls_ % kCallsPerProbe == 0 ? 0 : working_;; ++way) {
      Result<T> result = ways[way]();
      if (result) {
        working_ = way;
        outages_ = 0;
        return result;
      }
      const bool outage = way >= working_ && result.error().code == ErrorCode::kUnavailable;
      if (way + 1 == ways.size() || (outage && !persist)) {
        if (outage || persist) ++outages_;
        return result;
      }
    }
  }

 private:
  size_t working_ = 0;
  uint64_t calls_ = 0;
  uint64_t outages_ = 0;  // Since the last answer.
};

}  // namespace fleetlens::slurm
