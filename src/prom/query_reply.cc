#include "prom/query_reply.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens {
namespace {

using Element = simdjson::simdjson_result<simdjson::dom::element>;

constexpr size_t kLongestExcerpt = 200;

// Prometheus and Thanos, Mimir and Cortex, and VictoriaMetrics each have their own words for a limit.
constexpr auto kWordsOfLimits =
    std::to_array<std::string_view>({"too many samples", "exceed", "hit the max", "hit the aggregated",
                                     "cannot select more than", "timed out"});

std::string_view TextOf(const Element& element) {
  std::string_view text;
  return element.get(text) == simdjson::SUCCESS ? text : "";
}

std::unexpected<Error> Refused(int status, std::string_view reason) {
  const std::string answer = fmt::format("it answered {} ({})", status,
                                         Ellipsize(ToValidUtf8(Trim(TakeLine(reason))), kLongestExcerpt));
  if (status == 401 || status == 403)
    return Fail(ErrorCode::kUnavailable, "{}; check the credentials, the tenant and their right to query",
                answer);
  if (status == 404 || status == 405 || status / 100 == 3) {
    return Fail(ErrorCode::kUnavailable,
                "{}; check the URL, which is the one below which /api/v1/query lies, as in Grafana", answer);
  }
  const bool limited = status != 429 && std::ranges::any_of(kWordsOfLimits, [&](std::string_view words) {
                         return answer.contains(words);
                       });
  return Fail(limited ? ErrorCode::kInvalid : ErrorCode::kUnavailable, "{}", answer);
}

// Like [1767225600.5, "0.25"].
bool ReadPoint(const Element& pair, std::vector<TimedValue>& samples) {
  constexpr double kLatestSeconds = 1e12;
  double seconds = 0;
  if (pair.at(0).get(seconds) != simdjson::SUCCESS || std::abs(seconds) > kLatestSeconds) return false;
  std::string_view text = TextOf(pair.at(1));
  ConsumePrefix(text, "+");  // Of "+Inf".
  const std::optional<double> value = ParseNumber<double>(text);
  if (value) samples.push_back({FromUnixMillis(std::llround(seconds * 1000)), *value});
  return value.has_value();
}

bool ReadResult(simdjson::dom::element result, WrittenSeries& series) {
  series.labels.clear();
  series.samples.clear();
  simdjson::dom::object labels;
  if (result["metric"].get(labels) != simdjson::SUCCESS) return false;
  for (auto [name, value] : labels) series.labels.push_back({name, TextOf(simdjson::dom::element(value))});
  if (const Element value = result["value"]; value.error() == simdjson::SUCCESS)
    return ReadPoint(value, series.samples);
  simdjson::dom::array values;
  if (result["values"].get(values) != simdjson::SUCCESS)
    return result["histograms"].error() == simdjson::SUCCESS;
  for (simdjson::dom::element pair : values) {
    if (!ReadPoint(simdjson::dom::element(pair), series.samples)) return false;
  }
  return true;
}

}  // namespace

Status ReadQueryReply(const HttpResponse& response, const SeriesReceiver& receive) {
  simdjson::dom::parser parser;
  const Element root = parser.parse(response.body);
  if (response.status != 200 || TextOf(root["status"]) == "error") {
    const std::string_view error = TextOf(root["error"]);
    return Refused(response.status, error.empty() ? std::string_view(response.body) : error);
  }
  const auto malformed = [] {
    return Fail(ErrorCode::kUnavailable,
                "it does not answer as a Prometheus does; check the URL, and any proxy");
  };
  simdjson::dom::array results;
  if (root["data"]["result"].get(results) != simdjson::SUCCESS) return malformed();

  // A distributed store says so in these ways when some of its parts have not answered.
  bool partial = false;
  if (root["isPartial"].get(partial) == simdjson::SUCCESS && partial)
    return Fail(ErrorCode::kUnavailable, "its answer is partial; check its storage nodes");
  if (const std::string_view warning = TextOf(root["warnings"].at(0)); !warning.empty())
    return Fail(ErrorCode::kUnavailable, "its answer may be partial ({})",
                Ellipsize(warning, kLongestExcerpt));

  WrittenSeries series;
  for (const simdjson::dom::element result : results) {
    if (!ReadResult(result, series)) return malformed();
    receive(series);
  }
  return {};
}

}  // namespace fleetlens
