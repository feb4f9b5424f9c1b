// What CloudWatch charges, in US dollars a month, at the list prices of us-east-1 and without the free tier.
#pragma once

#include <cstdint>

#include "base/time.h"

namespace fleetlens::cloudwatch {

// Of metrics that have data in every hour. The more an account has, the less each further one costs.
double MonthlyMetricCost(int64_t metrics);

// The calls that one sender makes in a month, if it has data for its metrics `every` so often.
int64_t MonthlyCalls(int64_t metrics, Duration every);

double CallCost(int64_t calls);

}  // namespace fleetlens::cloudwatch
