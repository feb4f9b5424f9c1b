#include "aws/metric_data.h"

#include <algorithm>
#include <array>

namespace fleetlens::aws {
namespace {

constexpr Operation kGetMetricData{kCloudWatch, "GetMetricData"};
constexpr size_t kMostQueriesInCall = 500;

JsonObject QueryJson(std::string_view id, const MetricQuery& query, Duration period) {
  const std::array dimensions{JsonObject().Add("Name", query.dimension).Add("Value", query.dimension_value)};
  const JsonObject metric = JsonObject()
                                .Add("Namespace", query.name_space)
                                .Add("MetricName", query.metric)
                                .Add("Dimensions", dimensions);
  return JsonObject().Add("Id", id).Add(
      "MetricStat",
      JsonObject().Add("Metric", metric).Add("Period", period / 1s).Add("Stat", query.statistic));
}

Status AddPoints(Field result, MetricPoints& points) {
  const std::string status = result["StatusCode"].Text();
  if (status == "Forbidden")
    return Fail(ErrorCode::kDenied, "CloudWatch withheld the metrics; allow the IAM action {}",
                IamAction(kGetMetricData));
  if (status == "InternalError")
    return Fail(ErrorCode::kUnavailable, "{} met an internal error; try again later",
                IamAction(kGetMetricData));
  const std::vector<Field> times = result["Timestamps"].Items();
  const std::vector<Field> values = result["Values"].Items();
  for (size_t i = 0; i < std::min(times.size(), values.size()); ++i) {
    const std::optional<Time> time = EpochSeconds(times[i]);
    const std::optional<double> value = values[i].Number();
    if (time && value && *value >= 0) points[*time] = *value;
  }
  return {};
}

Status ReadInOneCall(Client& client, std::span<const MetricQuery> queries, const MetricWindow& window,
                     std::span<MetricPoints> points, const std::stop_token& stop) {
  std::map<std::string, MetricPoints*> by_id;
  std::vector<JsonObject> listed;
  for (size_t i = 0; i < queries.size(); ++i) {
    const std::string id = fmt::format("m{}", i);
    by_id[id] = &points[i];
    listed.push_back(QueryJson(id, queries[i], window.period));
  }
  const JsonObject input = JsonObject()
                               .Add("MetricDataQueries", listed)
                               .Add("StartTime", UnixMillis(window.from) / 1000)
                               .Add("EndTime", UnixMillis(window.to) / 1000);
  Status status;
  const auto receive = [&](Field page) {
    for (const Field result : page["MetricDataResults"].Items()) {
      const auto found = by_id.find(result["Id"].Text());
      if (status && found != by_id.end()) status = AddPoints(result, *found->second);
    }
  };
  RETURN_IF_ERROR(client.ForEachPage(kGetMetricData, input, receive, stop));
  return status;
}

}  // namespace

Result<std::vector<MetricPoints>> ReadMetricData(Client& client, std::span<const MetricQuery> queries,
                                                 const MetricWindow& window, const std::stop_token& stop) {
  std::vector<MetricPoints> points(queries.size());
  for (size_t first = 0; first < queries.size(); first += kMostQueriesInCall) {
    const size_t count = std::min(kMostQueriesInCall, queries.size() - first);
    RETURN_IF_ERROR(
        ReadInOneCall(client, queries.subspan(first, count), window, std::span(points).subspan(first), stop));
  }
  return points;
}

}  // namespace fleetlens::aws
