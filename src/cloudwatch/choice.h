// One entry of the allow-list: which series go to CloudWatch, and what they become there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "prom/series_filter.h"

namespace fleetlens::cloudwatch {

// In place of a pattern: each NeuronCore's utilisation in percent, as NeuronCoreUtilizationNC<n>.
constexpr std::string_view kNeuronCoreChoice = "neuroncore-utilization";

// What becomes of series that differ only in labels that are not dimensions.
enum class Combine : uint8_t { kByType, kMean, kSum, kMin, kMax };  // The first sums counters alone.

// As a choice has it: "avg", "sum", "min" or "max".
std::string_view WordFor(Combine combine);

struct DimensionChoice {
  std::string name;
  std::string label;

  bool operator==(const DimensionChoice&) const = default;
};

struct Choice {
  std::string text;  // As it was written, for messages.
  SeriesPattern pattern;
  std::vector<DimensionChoice> dimensions;
  Combine combine = Combine::kByType;
  std::string name;  // Empty for the series' own. {label} stands for that label's value.
  std::string unit;  // Empty for what the series' name suggests.
  double scale = 1;
};

// PATTERN, or avg, sum, min or max(PATTERN), and then any dimensions, as in PromQL:
//
//   max(DCGM_FI_DEV_GPU_TEMP) by (node, Gpu=gpu)
Result<Choice> ParseChoice(std::string_view text);

// Each refuses what CloudWatch would.
Result<std::string> ParseNameTemplate(std::string_view text);
Result<std::string> ParseUnit(std::string_view text);
Result<std::string> ParseNamespace(std::string_view text);

}  // namespace fleetlens::cloudwatch
