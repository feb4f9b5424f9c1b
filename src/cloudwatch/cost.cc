#include "cloudwatch/cost.h"

#include <algorithm>
#include <array>
#include <limits>

#include "aws/put_metrics.h"

namespace fleetlens::cloudwatch {
namespace {

constexpr Duration kBilledMonth = 730h;
constexpr double kDollarsPerCall = 0.01 / 1000;

struct PriceTier {
  int64_t metrics;
  double dollars_each;
};

constexpr auto kPriceTiers = std::to_array<PriceTier>(
    {{10'000, 0.30}, {240'000, 0.10}, {750'000, 0.05}, {std::numeric_limits<int64_t>::max(), 0.02}});

}  // namespace

double MonthlyMetricCost(int64_t metrics) {
  double dollars = 0;
  for (const PriceTier& tier : kPriceTiers) {
    const int64_t within = std::min(metrics, tier.metrics);
    dollars += static_cast<double>(within) * tier.dollars_each;
    metrics -= within;
  }
  return dollars;
}

int64_t MonthlyCalls(int64_t metrics, Duration every) {
  constexpr int64_t kInCall = aws::kMostDataInCall;
  return (metrics + kInCall - 1) / kInCall * (kBilledMonth / every);
}

double CallCost(int64_t calls) { return static_cast<double>(calls) * kDollarsPerCall; }

}  // namespace fleetlens::cloudwatch
