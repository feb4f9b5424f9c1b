#pragma once

#include <string>

#include "base/time.h"
#include "prom/remote.h"
#include "prom/shard.h"

namespace fleetlens {

// A place to which samples are sent by remote write.
struct PushTarget {
  Remote remote;
  std::string name;  // If it has one, its queue goes by that and not by the URL.
  Shaping shaping;

  Duration timeout = 30s;
  Duration min_backoff = 100ms;
  Duration max_backoff = 5s;
  bool retry_on_429 = true;

  // For the server alone, since an agent has only one collection at a time.
  Duration batch_deadline = 1s;  // How long a request waits for others to join.
  int shards = 1;                // How many requests may be under way at once.
};

}  // namespace fleetlens
