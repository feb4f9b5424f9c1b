// The one table that maps metric names, ours and the stock exporters', to signals.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/signal.h"

namespace fleetlens {

// The `job` label of everything that our agent pushes, and of the server's own metrics.
constexpr std::string_view kAgentJobLabel = "fleetlens";
constexpr std::string_view kServerJobLabel = "fleetlens-server";

struct ValueRange {
  double least = 0;
  double most = 0;
};

// Keeps only the series whose `label` passes `accepts`.
struct LabelFilter {
  std::string_view label;
  bool (*accepts)(std::string_view) = nullptr;
};

enum class Priority : uint8_t {
  kFirst,
  kFallback,  // Read only where no first row of its signal has data for the subject.
  kStock,     // The same, and not kept from our agent, which sends the total of these series instead.
};

struct SignalRow {
  uint16_t id = 0;  // Stored with every series: never change or reuse one, nor change its precision.
  std::string_view metric;
  Signal signal{};

  ValueRange valid;      // In the metric's unit. Other values are dropped.
  double precision = 1;  // In the metric's unit. Values are stored as multiples of it.
  double scale = 1;      // From the metric's unit to the signal's.

  // The labels that name the job or device, and those that tell its series apart. No other label
  // makes a new series. Counters that differ only in details are added up when they are read.
  std::vector<std::string_view> subject_labels;
  std::vector<std::string_view> detail_labels;
  LabelFilter filter;

  Priority priority = Priority::kFirst;
  std::string_view subject_prefix;  // Goes before a subject that is a bare number.

  // Its series are parts of their subject's value, like each runtime's use of a NeuronCore. Those of all such
  // rows of a signal, which must have one precision, are read as one series: the sum at each time.
  bool parts = false;

  // The stored form of a value; nothing if it is outside the valid range.
  std::optional<int64_t> Encode(double value) const;

  // A stored value in the signal's unit.
  double Decode(int64_t stored) const;
};

std::span<const SignalRow> SignalTable();

// Null if there is no such row.
const SignalRow* FindSignalRow(std::string_view metric);
const SignalRow* FindSignalRow(uint16_t id);

// Whether a fleetlens server keeps this metric when our agent sends it.
bool IsAgentSignal(std::string_view metric);

// What counts towards a node's totals. Partitions, RAID sets, bonds, bridges and virtual interfaces
// would count the same traffic again.
bool IsWholeDisk(std::string_view name);
bool IsPhysicalInterface(std::string_view name);

}  // namespace fleetlens
