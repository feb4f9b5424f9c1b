// Picks the signals out of series with Prometheus's names and labels.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/signal_table.h"
#include "prom/remote_write.h"
#include "store/series/batch.h"

namespace fleetlens {

// The first of these that a series has names its node. All but `node` may have a domain and a port too.
constexpr auto kNodeLabels =
    std::to_array<std::string_view>({"node", "Hostname", "hostname", "nodename", "instance"});

// Both are empty if the series has none of those labels.
std::string_view NodeLabelOf(const WrittenSeries& series);
std::string_view NodeOf(const WrittenSeries& series);

// What became of samples. None of these fails the request that they came in.
struct SampleCounts {
  int64_t kept = 0;
  int64_t ignored = 0;     // Not a signal.
  int64_t bad_labels = 0;  // No node, job or device can be told from them.
  int64_t out_of_range = 0;
  int64_t too_late = 0;
  int64_t too_early = 0;
  int64_t over_limit = 0;  // Of series or nodes, in the store.

  SampleCounts& operator+=(const SampleCounts& other);
};

struct ParsedWrite {
  std::vector<NodeBatch> batches;
  SampleCounts counts;
  std::vector<std::string> clusters;  // The first two values of the signals' `cluster` label.

  // The newest stamp that one of our agents put on a signal, kept or not, and its node. Empty for none.
  std::string agent_node;
  Time agent_time;
};

class BatchBuilder {
 public:
  // Samples before `accepted` count as too late, and those after it as too early.
  explicit BatchBuilder(TimeSpan accepted) : accepted_(accepted) {}

  void Add(const WrittenSeries& series);
  ParsedWrite Finish() && { return std::move(write_); }

 private:
  using KeyNumbers = std::pmr::unordered_map<std::string_view, uint32_t>;
  struct NodeIndex {
    size_t batch = 0;
    KeyNumbers keys;
  };

  void Keep(std::string_view node, NodeBatch::Sample sample);
  uint32_t NumberOfKey(NodeBatch& batch);  // Of key_, in the current node's.
  std::string_view CopyToArena(std::string_view text);

  TimeSpan accepted_;
  ParsedWrite write_;
  std::array<std::byte, 8192> first_block_;  // Enough for an agent's request.
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
  std::pmr::unordered_map<std::string_view, NodeIndex> nodes_{&arena_};
  const SignalRow* row_ = nullptr;
  NodeIndex* current_ = nullptr;  // Most requests come from one node.
  std::string key_;               // Of the series at hand.
};

// From the body of a remote write request.
Result<ParsedWrite> ParseWrite(std::string_view body, Time now);

// Warns once if samples come from several clusters, since nodes are known by name alone. Not thread-safe.
class ClusterWatch {
 public:
  explicit ClusterWatch(std::string_view advice) : advice_(advice) {}

  void Note(const std::vector<std::string>& clusters);

 private:
  std::string_view advice_;
  std::vector<std::string> seen_;
};

}  // namespace fleetlens
