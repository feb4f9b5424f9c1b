#include "history/trace/ledger_trace.h"
#include "history/trace/link_metrics.h"
#include "server/api/cloud_json.h"
#include "server/api/handlers.h"
#include "server/api/own_jobs.h"

namespace fleetlens {

Result<HttpResponse> GetTrace(const Call& call) {
  ASSIGN_OR_RETURN(const TraceKey key, ParseTraceKey(call.key));
  ASSIGN_OR_RETURN(const auto period, call.parameters.Period(call.now));
  const auto& [since, until] = period;
  ASSIGN_OR_RETURN(const bool metrics, call.parameters.Switch("metrics", false));

  const TimeSpan window{since.value_or(kAllTime.from), until.value_or(kAllTime.to)};
  TraceAnswer answer{.searched = {"the server's ledger (its runs, its agents' reports, and the logs that it "
                                  "has followed or imported)"}};
  ASSIGN_OR_RETURN(answer.trace, call.services.ledger.Read([&](Database& database) {
    return TraceInLedger(database, key, window, call.now);
  }));
  RETURN_IF_ERROR(KeepOwn(call, answer.trace));
  if (answer.trace.links.empty() && answer.trace.launch_failures.empty()) {
    return Fail(ErrorCode::kNotFound, "{}; {}", ExplainNoTrace(answer),
                call.scheduler.kubernetes
                    ? "write a workload or a pod as NAMESPACE/NAME"
                    : "for older history, use --logs, --log-group or 'fleetlens import'");
  }

  if (metrics) {
    std::vector<Link*> links;
    links.reserve(answer.trace.links.size());
    for (Link& link : answer.trace.links) links.push_back(&link);
    const Status measured = MeasureLinks(
        links,
        [&](std::span<const aws::InstanceSpan> wanted) {
          return call.services.cloud.ReadMetrics(wanted, call.now);
        },
        call.now);
    if (!measured) answer.cloudwatch_error = measured.error().message;
  }
  return HttpResponse{200,
                      {{"content-type", "application/json"}, {"x-content-type-options", "nosniff"}},
                      FormatTraceJson(answer)};
}

}  // namespace fleetlens
