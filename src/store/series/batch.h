// Samples on their way into the embedded store.
#pragma once

#include <cstdint>
#include <initializer_list>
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

// Keys in one block of memory, since a string for each would be a tenth of the cost of a request.
class KeyList {
 public:
  KeyList() = default;
  KeyList(std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) Add(key);
  }

  // Returns its index.
  uint32_t Add(std::string_view key) {
    ends_.push_back((text_ += key).size());
    return size() - 1;
  }

  void Reserve(size_t keys, size_t bytes) {
    ends_.reserve(keys);
    text_.reserve(bytes);
  }

  // Valid until the next Add.
  std::string_view operator[](uint32_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }

  uint32_t size() const { return static_cast<uint32_t>(ends_.size()); }
  size_t bytes() const { return text_.size(); }
  bool operator==(const KeyList&) const = default;

 private:
  std::string text_;
  std::vector<size_t> ends_;
};

struct NodeBatch {
  struct Sample {
    uint16_t row = 0;
    uint32_t key = 0;  // An index into keys.
    Time time;
    int64_t value = 0;  // As SignalRow::Encode gives it.

    bool operator==(const Sample&) const = default;
  };

  std::string node;
  KeyList keys;
  std::vector<Sample> samples;

  bool operator==(const NodeBatch&) const = default;
};

// A record of the log.
std::string EncodeBatches(std::span<const NodeBatch> batches);
Result<std::vector<NodeBatch>> DecodeBatches(std::string_view record);

}  // namespace fleetlens
