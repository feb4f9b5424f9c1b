// Samples on their way into the embedded store.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

// A stored series is known by its node, its row of the signal table, and a key: its subject and then each
// of its details, with this between them and without empty ones at the end.
constexpr char kKeySeparator = '\x1f';

struct NodeBatch {
  struct Sample {
    uint16_t row = 0;
    uint32_t key = 0;  // An index into keys.
    Time time;
    int64_t value = 0;  // As SignalRow::Encode gives it.

    bool operator==(const Sample&) const = default;
  };

  std::string node;
  std::vector<std::string> keys;
  std::vector<Sample> samples;

  bool operator==(const NodeBatch&) const = default;
};

// A record of the log.
std::string EncodeBatches(std::span<const NodeBatch> batches);
Result<std::vector<NodeBatch>> DecodeBatches(std::string_view record);

}  // namespace fleetlens
