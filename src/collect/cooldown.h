#pragma once

#include "base/time.h"

namespace fleetlens {

// Spaces out work that is too dear for every collection. It is over until it is first started, and also
// when the clock is set back, which would otherwise prolong it.
class Cooldown {
 public:
  void Start(Time now, Duration length) { span_ = {now, now + length}; }

  // Callers on several threads read the clock before they take turns, so a small step back is none.
  bool IsOver(Time now) const { return now >= span_.to || now < span_.from - 1min; }

  // Starts it again if it is over, and says whether it was.
  bool Renew(Time now, Duration length) {
    if (!IsOver(now)) return false;
    Start(now, length);
    return true;
  }

 private:
  TimeSpan span_;
};

}  // namespace fleetlens
