#include "cloudwatch/cost.h"

#include "support/testing.h"

namespace fleetlens::cloudwatch {
namespace {

TEST(Cost, FallsForEachMetricBeyondTenThousand) {
  EXPECT_DOUBLE_EQ(MonthlyMetricCost(8000), 2400);
  EXPECT_DOUBLE_EQ(MonthlyMetricCost(10'100), 3010);
}

TEST(Cost, CountsACallForEachThousandMetrics) {
  EXPECT_EQ(MonthlyCalls(0, 1min), 0);
  EXPECT_EQ(MonthlyCalls(1000, 1min), 43'800);
  EXPECT_EQ(MonthlyCalls(1001, 1h), 1460);
  EXPECT_DOUBLE_EQ(CallCost(43'800), 0.438);
}

}  // namespace
}  // namespace fleetlens::cloudwatch
