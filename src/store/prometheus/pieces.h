#pragma once

#include <cstdint>
#include <functional>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

struct PieceLengths {
  Duration unit;  // Each piece but the last is a multiple of it.
  Duration first;
  Duration longest;
};

// Goes through `span` in pieces that grow while they hold few samples, and shrink when they hold many.
// `read` says how many it found. A piece that it finds too large, by kInvalid, is tried again in halves.
Status ReadInPieces(TimeSpan span, PieceLengths lengths,
                    const std::function<Result<int64_t>(TimeSpan)>& read);

}  // namespace fleetlens
