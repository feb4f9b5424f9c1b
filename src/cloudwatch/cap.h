#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/time.h"
#include "cloudwatch/options.h"

namespace fleetlens::cloudwatch {

enum class Admission : uint8_t { kAdmitted, kHeldBack, kSentByOther };

// Limits the number of metrics. CloudWatch bills a metric for each hour in which it has data, so one keeps
// its place for an hour after its last: however fast job ids come and go, no hour has more than the limit.
// Thread-safe.
class Cap {
 public:
  static constexpr Duration kPlaceKept = 1h;

  explicit Cap(int limit) : limit_(limit) {}

  // `sender` is told from another by its address, and is also held to its own `max_metrics`.
  Admission Admit(const Options& sender, std::string_view key, Time now);

 private:
  struct Place {
    const Options* sender = nullptr;
    Time until;
  };

  void FreePlaces(Time now);

  const int limit_;
  std::mutex mutex_;                                             // Guards all below.
  std::map<std::pair<std::string, std::string>, Place> places_;  // By namespace and key.
  std::map<const Options*, int> counts_;
  Time freed_at_;
};

// The one that the options share, or else a new one.
std::shared_ptr<Cap> CapOf(const Options& options);

}  // namespace fleetlens::cloudwatch
