// The URLs that people paste, made into what each file needs.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace fleetlens::setup {

// Where a service is, for paths to go after.
struct BaseUrl {
  std::string scheme;
  std::string host;
  std::string port;  // The scheme's, if it names none.
  std::string path;  // Empty, or like /grafana.

  std::string address() const { return host + ":" + port; }
  std::string text() const;  // Without the scheme's own port.
};

// Refuses a user and password, a query and a fragment: generated files are not secret.
Result<BaseUrl> ParseBaseUrl(std::string_view text);

// People paste the URL that they write to or query at, as AWS's console shows a workspace's.
std::string_view WithoutPrometheusRoute(std::string_view url);

// As ParseBaseUrl, for a Prometheus. It may end in such a route.
Result<BaseUrl> ParsePrometheusUrl(std::string_view text);

// Like "ws-1234", of a URL of Managed Prometheus; empty if the path has none.
std::string WorkspaceId(std::string_view url);

// `chosen`, or else the region of a workspace's URL; empty if requests need no signature.
Result<std::string> SigningRegion(const BaseUrl& url, std::string_view chosen);

}  // namespace fleetlens::setup
