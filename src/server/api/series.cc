#include "base/text.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/own_jobs.h"
#include "server/api/sliced_read.h"

namespace fleetlens {
namespace {

constexpr int64_t kMostBuckets = 200'000;
constexpr size_t kMostNodes = 2000;
constexpr Duration kLongestRange = 24h * 366;

Result<Signal> ParseSignal(std::string_view name) {
  if (const SignalInfo* info = FindSignal(name)) return info->signal;
  std::vector<std::string_view> names;
  for (const SignalInfo& info : AllSignals()) names.push_back(info.name);
  return Invalid("signal: there is no '{}'; did you mean '{}'?", name, Nearest(name, names));
}

Result<SeriesQuery> ParseSeriesQuery(const Parameters& parameters, Time now) {
  SeriesQuery query{.jobs = parameters.List("job")};
  ASSIGN_OR_RETURN(query.nodes, parameters.Hosts("node"));
  if (query.nodes.empty() || query.nodes.size() > kMostNodes)
    return Invalid("node: name from 1 to {} nodes", kMostNodes);
  for (const std::string& name : parameters.List("signal")) {
    ASSIGN_OR_RETURN(query.signals.emplace_back(), ParseSignal(name));
  }
  ASSIGN_OR_RETURN(const auto from, parameters.Moment("from", now));
  ASSIGN_OR_RETURN(const auto to, parameters.Moment("to", now));
  query.span = {from.value_or(to.value_or(now) - 1h), to.value_or(now)};
  if (query.span.length() == 0s || query.span.length() > kLongestRange) {
    return Invalid("from: it must be before 'to', by no more than {}", FormatDuration(kLongestRange));
  }
  ASSIGN_OR_RETURN(query.step, parameters.Length("step", 1min));
  return query;
}

Json SeriesJson(const Series& series, const SeriesQuery& query) {
  const auto bucket_json = [&](const Bucket& bucket) {
    return Json{{"time", ToJson(bucket.first_time - (bucket.first_time - query.span.from) % query.step)},
                {"count", bucket.count},
                {"min", ToJson(bucket.min)},
                {"max", ToJson(bucket.max)},
                {"sum", ToJson(bucket.sum)},
                {"first", ToJson(bucket.first)},
                {"last", ToJson(bucket.last)}};
  };
  return {{"signal", FindSignal(series.signal)->name},
          {"node", series.node},
          {"subject", ToJson(series.subject)},
          {"details", series.details},
          {"buckets", ToArray(series.buckets, bucket_json)}};
}

}  // namespace

Result<HttpResponse> GetSeries(const Call& call) {
  ASSIGN_OR_RETURN(const SeriesQuery query, ParseSeriesQuery(call.parameters, call.now));
  ASSIGN_OR_RETURN(auto read, ReadInSlices(call.services.series, query, kMostBuckets));
  if (!read) {
    return Invalid("step: the answer would have over {} buckets; take a longer step or fewer signals",
                   kMostBuckets);
  }
  std::vector<Series>& found = *read;
  RETURN_IF_ERROR(KeepOwn(call, found));
  return JsonReply(
      {{"items", ToArray(found, [&](const Series& series) { return SeriesJson(series, query); })},
       {"next_cursor", nullptr}});
}

}  // namespace fleetlens
