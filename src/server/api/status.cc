#include "base/process.h"
#include "base/version.h"
#include "prom/exposition.h"
#include "server/api/checks.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/api/run_json.h"
#include "server/metrics/server_metrics.h"

namespace fleetlens {
namespace {

Json CheckJson(const Check& check) {
  static constexpr std::array kRoles = {"source", "store", "output"};
  static constexpr std::array kStates = {"ok", "failing", "waiting", "off"};
  return {{"name", check.name},
          {"role", kRoles.at(std::to_underlying(check.role))},
          {"state", kStates.at(std::to_underlying(check.state))},
          {"last_success", ToJson(check.last_success)},
          {"detail", ToJson(check.detail)},
          {"advice", ToJson(check.advice)}};
}

}  // namespace

Result<HttpResponse> GetStatus(const Call& call) {
  Json samples;
  for (const auto& [outcome, count] : CountsByOutcome(call.services.receiver.counts()))
    samples[std::string(outcome)] = count;
  Json clocks = Json::array();
  for (const auto& [node, offset] : call.services.receiver.clocks(call.now))
    clocks.push_back({{"node", node}, {"ahead_seconds", Seconds(offset.ahead)}});
  return JsonReply({{"version", Version()},
                    {"host", ShortHostName()},
                    {"data_folder", call.services.data_folder},
                    {"cluster", ToJson(call.scheduler.cluster)},
                    {"scheduler", SchedulerJson(call.scheduler)},
                    {"samples", std::move(samples)},
                    {"clocks", std::move(clocks)},
                    {"checks", ToArray(RunChecks(call), CheckJson)},
                    {"sources", ToArray(call.services.cloud.status(), [](const SourceStatus& source) {
                       return Json{{"name", source.name},
                                   {"last_success", ToJson(source.last_success)},
                                   {"error", ToJson(source.error)}};
                     })}});
}

Result<HttpResponse> GetMetrics(const Call& call) {
  MetricSet metrics;
  CollectServerMetrics(call.services, call.now, metrics);
  return HttpResponse{
      200, {{"content-type", std::string(kExpositionContentType)}}, FormatExposition(metrics)};
}

}  // namespace fleetlens
