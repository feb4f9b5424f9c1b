#include "server/api/routes.h"

#include <algorithm>
#include <array>

#include "base/log.h"
#include "base/text.h"
#include "net/gzip.h"
#include "net/secrets.h"
#include "server/access/base_path.h"
#include "server/api/handlers.h"
#include "server/api/lenient_series.h"
#include "server/api/session.h"
#include "server/page/page.h"

namespace fleetlens {
namespace {

struct Endpoint {
  std::string_view method;
  std::string_view path;  // One that ends in a slash takes a key after it.
  Right right;
  Result<HttpResponse> (*handle)(const Call&);
  std::vector<std::string_view> parameters;
};

Result<HttpResponse> Write(const Call& call) {
  return call.services.receiver.Receive(call.request, call.now);
}

// Answers from the ledger alone while Prometheus cannot be read, and says so.
template <Result<HttpResponse> (*handle)(const Call&)>
Result<HttpResponse> Leniently(const Call& call) {
  const Services& all = call.services;
  const LenientSeries series(all.series);
  const Services services{all.ledger,         series,      all.scheduler,  all.receiver, all.outputs,
                          all.access,         all.cloud,   all.alerter,    all.scaling,  all.bookkeeper,
                          all.ledger_metrics, all.backups, all.data_folder};
  ASSIGN_OR_RETURN(HttpResponse response, handle({services, call.request, call.key, call.parameters,
                                                  call.only_user, call.scheduler, call.now}));
  if (const std::string error = series.health().error; !error.empty())
    response.headers.emplace_back(kSeriesErrorHeader, PercentEncode(error));
  return response;
}

// The server listens only once its data is open, so to be alive is to be ready.
Result<HttpResponse> Alive(const Call&) { return TextResponse(200, "ok\n"); }

const std::vector<Endpoint>& Endpoints() {
  static const std::vector<Endpoint> kEndpoints = {
      {"POST", "/api/v1/write", Right::kWriteSamples, Write, {}},
      {"POST", "/api/v1/import", Right::kAdminister, PostImport, {}},
      {"GET",
       "/api/v1/jobs",
       Right::kRead,
       ListJobs,
       {"user", "account", "partition", "state", "node", "since", "until", "sort", "order", "limit", "cursor",
        "name", "finding", "count"}},
      {"GET",
       "/api/v1/jobs.csv",
       Right::kRead,
       ExportJobs,
       {"user", "account", "partition", "state", "node", "since", "until", "sort", "order", "name",
        "finding"}},
      {"GET", "/api/v1/jobs/", Right::kRead, Leniently<GetJob>, {"timelines"}},
      {"GET", "/api/v1/overview", Right::kRead, Leniently<GetOverview>, {}},
      {"GET", "/api/v1/storage", Right::kRead, Leniently<GetStorage>, {"from", "to"}},
      {"GET", "/api/v1/fabric", Right::kRead, Leniently<GetFabric>, {}},
      {"GET", "/api/v1/charts/cluster", Right::kRead, GetClusterCharts, {"from", "to", "points"}},
      {"GET", "/api/v1/charts/runs/", Right::kRead, GetRunCharts, {"from", "to", "points"}},
      {"GET", "/api/v1/charts/nodes/", Right::kRead, GetNodeCharts, {"from", "to", "points"}},
      {"GET", "/api/v1/search", Right::kRead, Search, {"q"}},
      {"GET", "/api/v1/nodes", Right::kRead, Leniently<ListNodes>, {"partition", "state"}},
      {"GET", "/api/v1/nodes/", Right::kRead, Leniently<GetNode>, {}},
      {"GET", "/api/v1/discovery", Right::kRead, ListScrapeTargets, {"port", "partition", "group"}},
      {"GET", "/api/v1/trace/", Right::kRead, GetTrace, {"since", "until", "metrics"}},
      {"GET",
       "/api/v1/waste",
       Right::kRead,
       GetWaste,
       {"since", "until", "by", "timezone", "user", "account", "partition", "instance_type", "node", "top"}},
      {"GET", "/api/v1/series", Right::kRead, GetSeries, {"node", "signal", "job", "from", "to", "step"}},
      {"GET", "/api/v1/alerts", Right::kRead, ListAlerts, {"resolved_since", "limit", "cursor"}},
      {"GET", "/api/v1/alerts/silences", Right::kRead, ListSilences, {}},
      {"POST", "/api/v1/alerts/silence", Right::kAdminister, PostSilence, {}},
      {"POST", "/api/v1/alerts/unsilence", Right::kAdminister, PostUnsilence, {}},
      {"GET", "/api/v1/scaling", Right::kReadAll, GetScaling, {}},
      {"GET", "/api/v1/scaling/activity", Right::kRead, ListActivity, {}},
      {"GET", "/api/v1/prices", Right::kRead, ListPrices, {}},
      {"GET", "/api/v1/status", Right::kRead, GetStatus, {}},
      {"GET", "/api/v1/session", Right::kNone, GetSession, {}},
      {"POST", "/api/v1/login", Right::kNone, PostLogin, {}},
      {"POST", "/api/v1/logout", Right::kNone, PostLogout, {}},
      {"GET", "/metrics", Right::kReadAll, GetMetrics, {}},
      {"GET", "/healthz", Right::kNone, Alive, {}},
      {"GET", "/readyz", Right::kNone, Alive, {}},
  };
  return kEndpoints;
}

bool Matches(const Endpoint& endpoint, std::string_view path) {
  if (!endpoint.path.ends_with('/')) return path == endpoint.path;
  return path.starts_with(endpoint.path) && path != endpoint.path;
}

Result<HttpResponse> Handle(const Endpoint& endpoint, std::string_view target, Call call) {
  const auto [path, query] = Cut(target, "?");
  ASSIGN_OR_RETURN(call.key, PercentDecode(path.substr(endpoint.path.size())));
  // A sender drops what gets a 400, and no query is worth its samples.
  if (endpoint.method == "GET") {
    ASSIGN_OR_RETURN(call.parameters, Parameters::Parse(query, endpoint.parameters));
  }
  return endpoint.handle(call);
}

HttpResponse Answer(const Services& services, const Endpoint& endpoint, const HttpRequest& request,
                    std::string_view target, Time now) {
  SchedulerStatus scheduler = services.scheduler.status();
  const Granted<Caller> caller =
      services.access.Authorize(request, endpoint.right, scheduler.private_data, now);
  if (!caller) return caller.error();

  const bool simulated = scheduler.simulated;
  auto response = Handle(endpoint, target,
                         {.services = services,
                          .request = request,
                          .only_user = caller->own_jobs_only ? caller->user : "",
                          .scheduler = std::move(scheduler),
                          .now = now});
  if (!response) response = ErrorReply(response.error());
  if (endpoint.right == Right::kAdminister && endpoint.method != "GET" && !caller->user.empty())
    LogInfo("{} sent {} {}, and got {}", caller->user, endpoint.method, target, response->status);
  if (simulated) response->headers.emplace_back(kSimulatedHeader, "true");
  return response->body.empty() ? *std::move(response) : CompressedFor(request, *std::move(response));
}

// For a request that no endpoint takes.
HttpResponse PageOrRefusal(const HttpRequest& request, std::string_view path, std::string_view base_path) {
  std::vector<std::string> methods;
  for (const Endpoint& endpoint : Endpoints()) {
    if (Matches(endpoint, path)) methods.emplace_back(endpoint.method);
  }
  if (!methods.empty()) {
    HttpResponse refusal = ErrorReply(405, fmt::format("{} takes only {}", path, Join(methods, " and ")));
    refusal.headers.emplace_back("allow", Join(methods, ", "));
    return refusal;
  }
  if (request.method == "GET" && !path.starts_with("/api/")) {
    if (auto file = ServePage(request, path, base_path)) return *std::move(file);
  }
  return ErrorReply(
      404,
      fmt::format("there is no {} here; samples go to /api/v1/write, and jobs are at /api/v1/jobs", path));
}

HttpResponse Dispatch(const Services& services, const HttpRequest& request, Time now) {
  const Site& site = services.access.site();
  Status ours = CheckHost(site, request);
  if (ours && request.method != "GET") ours = CheckOrigin(site, request);
  if (!ours) return ErrorReply(403, ours.error().message);

  const std::string& base_path = services.access.options().base_path;
  const std::string_view target = WithoutBasePath(request.target, base_path);
  const std::string_view path = Cut(target, "?").first;
  // The page's URLs are relative, so it needs the slash.
  if (path.empty() && request.method == "GET")
    return {302, {{"location", fmt::format("{}/{}", base_path, target)}}};

  const auto endpoint = std::ranges::find_if(
      Endpoints(), [&](const Endpoint& e) { return e.method == request.method && Matches(e, path); });
  return endpoint == Endpoints().end() ? PageOrRefusal(request, path, base_path)
                                       : Answer(services, *endpoint, request, target, now);
}

// A reply that has its own keeps it, as the page does with its policy and its caching.
constexpr auto kSafetyHeaders = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cache-control", "no-store"},
    {"content-security-policy", "default-src 'none'; frame-ancestors 'none'"},
    {"cross-origin-resource-policy", "same-origin"},
    {"referrer-policy", "same-origin"},
    {"x-content-type-options", "nosniff"},
    {"x-frame-options", "DENY"},
});

}  // namespace

bool IsQuick(const Services& services, const HttpRequest& request) {
  if (request.method == "GET") return request.target == "/healthz" || request.target == "/readyz";
  // Other proofs than a token may take a call to munged.
  return request.target == "/api/v1/write" &&
         !CredentialOf(FindValue(request.headers, "authorization"), "Bearer").empty() &&
         services.receiver.IsQuick(request);
}

HttpResponse Route(const Services& services, const HttpRequest& request, Time now) {
  HttpResponse response = Dispatch(services, request, now);
  if (response.status == 204) return response;  // To samples, by the thousand, with nothing to protect.
  for (const auto& [name, value] : kSafetyHeaders) {
    if (FindValue(response.headers, name).empty()) response.headers.emplace_back(name, value);
  }
  return response;
}

}  // namespace fleetlens
