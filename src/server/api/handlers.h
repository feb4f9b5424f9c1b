// One function for each route. routes.cc lists them, with their rights and parameters.
#pragma once

#include <string>

#include "server/api/parameters.h"
#include "server/api/reply.h"
#include "server/api/routes.h"

namespace fleetlens {

// A request that has been found to be allowed.
struct Call {
  const Services& services;
  const HttpRequest& request;
  std::string key;  // The last part of the path, for routes that end in one.
  Parameters parameters;
  std::string only_user;  // The one user whose jobs the caller may see; empty for everyone's.
  SchedulerStatus scheduler;
  Time now;
};

Result<HttpResponse> ListJobs(const Call& call);
Result<HttpResponse> ExportJobs(const Call& call);
Result<HttpResponse> GetJob(const Call& call);
Result<HttpResponse> ListNodes(const Call& call);
Result<HttpResponse> GetNode(const Call& call);
Result<HttpResponse> ListScrapeTargets(const Call& call);
Result<HttpResponse> GetOverview(const Call& call);
Result<HttpResponse> GetStorage(const Call& call);
Result<HttpResponse> GetFabric(const Call& call);
Result<HttpResponse> GetClusterCharts(const Call& call);
Result<HttpResponse> GetRunCharts(const Call& call);
Result<HttpResponse> GetNodeCharts(const Call& call);
Result<HttpResponse> Search(const Call& call);
Result<HttpResponse> GetTrace(const Call& call);
Result<HttpResponse> GetWaste(const Call& call);
Result<HttpResponse> GetSeries(const Call& call);
Result<HttpResponse> GetStatus(const Call& call);
Result<HttpResponse> GetScaling(const Call& call);
Result<HttpResponse> ListActivity(const Call& call);
Result<HttpResponse> ListPrices(const Call& call);
Result<HttpResponse> GetMetrics(const Call& call);
Result<HttpResponse> PostImport(const Call& call);
Result<HttpResponse> ListAlerts(const Call& call);
Result<HttpResponse> ListSilences(const Call& call);
Result<HttpResponse> PostSilence(const Call& call);
Result<HttpResponse> PostUnsilence(const Call& call);

}  // namespace fleetlens
