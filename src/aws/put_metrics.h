// Writes metrics to CloudWatch, with PutMetricData.
#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aws/client.h"

namespace fleetlens::aws {

constexpr size_t kMostDataInCall = 1000;
constexpr size_t kMostDimensions = 30;
constexpr size_t kLongestMetricName = 255;  // Of a namespace and of a dimension's name too.
constexpr size_t kLongestDimensionValue = 1024;

// What CloudWatch bills as one metric, within a namespace.
struct CustomMetric {
  std::string name;
  NameValuePairs dimensions;  // By name.
  std::string unit;

  // The same for two that CloudWatch takes for one, and fit for people: "name{a=1,b=2}".
  std::string Key() const;
};

struct StatisticSet {
  double count = 0;
  double sum = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  void Add(double value) { *this = {count + 1, sum + value, std::min(min, value), std::max(max, value)}; }
};

struct Datum {
  std::shared_ptr<const CustomMetric> metric;
  Time time;
  StatisticSet values;
};

// As CloudWatch takes a name or a dimension's value: trimmed, at most `longest`, and with %XX for each byte
// that is not printable ASCII. Empty if it is blank.
std::string CleanMetricText(std::string_view text, size_t longest);

// Whether CloudWatch takes the value, and any sum of a period's like it.
bool IsSendable(double value);

// How many from the front of `data` go in one call.
size_t CountForOneCall(std::span<const Datum> data);

// One call. With a `period` of less than a minute, the data are kept at high resolution.
Answer<void> PutMetrics(Client& client, std::string_view name_space, Duration period,
                        std::span<const Datum> data, const std::stop_token& stop);

// Whether the call failed for something that was in it. One bad datum fails them all.
bool BlamesData(const Fault& fault);

}  // namespace fleetlens::aws
