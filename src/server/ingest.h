// Picks the signals out of a remote write request.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "store/series/batch.h"

namespace fleetlens {

// What became of samples. None of these fails the request that they came in.
struct SampleCounts {
  int64_t kept = 0;
  int64_t ignored = 0;     // Not a signal.
  int64_t bad_labels = 0;  // No node, job or device can be told from them.
  int64_t out_of_range = 0;
  int64_t too_late = 0;
  int64_t too_early = 0;

  SampleCounts& operator+=(const SampleCounts& other);
};

struct ParsedWrite {
  std::vector<NodeBatch> batches;
  SampleCounts counts;
  std::string cluster;  // The first `cluster` label of a signal, if any has one.
};

Result<ParsedWrite> ParseWrite(std::string_view body, Time now);

}  // namespace fleetlens
