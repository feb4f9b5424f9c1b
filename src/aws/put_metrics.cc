#include "aws/put_metrics.h"

#include <cmath>

#include "base/text.h"

namespace fleetlens::aws {
namespace {

// A datum that arrives twice doubles its count and sum, and leaves its mean and extremes as they were.
constexpr Operation kPutMetricData{kCloudWatch, "PutMetricData"};
constexpr size_t kMostDataBytes = 950'000;  // The limit is 1 MB, headers and all.

// CloudWatch takes 0, and magnitudes from about 1e-108 to 1e108.
constexpr double kSmallestMagnitude = 1e-100;
constexpr double kLargestMagnitude = 1e100;

std::string MetricNumber(double value) {
  return fmt::format("{}", std::abs(value) < kSmallestMagnitude ? 0 : value);
}

JsonObject DatumJson(const Datum& datum, bool high_resolution) {
  std::vector<JsonObject> dimensions;
  for (const auto& [name, value] : datum.metric->dimensions)
    dimensions.push_back(JsonObject().Add("Name", name).Add("Value", value));
  const JsonObject values = JsonObject()
                                .AddJson("SampleCount", MetricNumber(datum.values.count))
                                .AddJson("Sum", MetricNumber(datum.values.sum))
                                .AddJson("Minimum", MetricNumber(datum.values.min))
                                .AddJson("Maximum", MetricNumber(datum.values.max));
  return JsonObject()
      .Add("MetricName", datum.metric->name)
      .Add("Dimensions", dimensions)
      .Add("Timestamp", UnixMillis(datum.time) / 1000)
      .Add("StatisticValues", values)
      .Add("Unit", datum.metric->unit)
      .Add("StorageResolution", int64_t{high_resolution ? 1 : 60});
}

}  // namespace

std::string CustomMetric::Key() const {
  std::vector<std::string> pairs;
  for (const auto& [dimension, value] : dimensions) {
    const bool plain = value.find_first_of(",{}\" ") == std::string::npos;
    pairs.push_back(fmt::format("{}={}", dimension, plain ? value : JsonString(value)));
  }
  return pairs.empty() ? name : fmt::format("{}{{{}}}", name, Join(pairs, ","));
}

std::string CleanMetricText(std::string_view text, size_t longest) {
  std::string clean;
  for (const char c : Trim(text)) {
    if (c >= ' ' && c <= '~') {
      clean += c;
    } else {
      clean += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  clean.resize(std::min(clean.size(), longest));
  return clean;
}

bool IsSendable(double value) { return std::abs(value) <= kLargestMagnitude; }

size_t CountForOneCall(std::span<const Datum> data) {
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(data.size(), kMostDataInCall); ++count) {
    bytes += DatumJson(data[count], false).Text().size() + 1;
    if (bytes > kMostDataBytes && count > 0) break;
  }
  return count;
}

Answer<void> PutMetrics(Client& client, std::string_view name_space, Duration period,
                        std::span<const Datum> data, const std::stop_token& stop) {
  std::vector<JsonObject> listed;
  listed.reserve(data.size());
  for (const Datum& datum : data) listed.push_back(DatumJson(datum, period < 1min));
  RETURN_IF_ERROR(
      client.Call(kPutMetricData, JsonObject().Add("Namespace", name_space).Add("MetricData", listed), stop));
  return {};
}

bool BlamesData(const Fault& fault) {
  const std::string_view code = fault.aws_code;
  return fault.http_status == 413 || code.starts_with("InvalidParameter") || code.starts_with("Validation") ||
         code.starts_with("MissingParameter") || code.starts_with("MissingRequiredParameter");
}

}  // namespace fleetlens::aws
