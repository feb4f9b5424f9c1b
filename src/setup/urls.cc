#include "setup/urls.h"

#include "base/text.h"
#include "net/http_client.h"
#include "prom/remote.h"

namespace fleetlens::setup {
namespace {

constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

std::string_view WithoutFinalSlashes(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return path;
}

}  // namespace

std::string BaseUrl::text() const {
  const bool usual = port == (scheme == "https" ? "443" : "80");
  return fmt::format("{}://{}{}", scheme, usual ? host : address(), path);
}

Result<BaseUrl> ParseBaseUrl(std::string_view text) {
  text = Trim(text);
  const std::string_view rest = text.contains("://") ? Cut(text, "://").second : text;
  if (Cut(rest, "/").first.contains('@')) return Invalid("leave the user and password out of the URL");
  ASSIGN_OR_RETURN(const Url url, ParseUrl(std::string(text)));
  if (text.find_first_of("?#") != std::string_view::npos)
    return Invalid("give only a host, a port and a path, with nothing from '?' or '#' on");
  return BaseUrl{std::string(Cut(url.display, "://").first), ToLower(url.host), url.port,
                 std::string(WithoutFinalSlashes(url.path))};
}

std::string_view WithoutPrometheusRoute(std::string_view url) {
  url = WithoutFinalSlashes(url);
  for (const std::string_view route :
       {"/api/v1/query", "/api/v1/query_range", "/api/v1/write", "/api/v1/remote_write", "/api/v1"}) {
    if (url.ends_with(route)) return WithoutFinalSlashes(url.substr(0, url.size() - route.size()));
  }
  return url;
}

Result<BaseUrl> ParsePrometheusUrl(std::string_view text) {
  ASSIGN_OR_RETURN(BaseUrl url, ParseBaseUrl(text));
  url.path.resize(WithoutPrometheusRoute(url.path).size());
  if (!WorkspaceRegion(url.text()).empty() && WorkspaceId(url.path).empty())
    return Invalid("'{}' names no workspace; its path is like /workspaces/ws-1234", url.text());
  return url;
}

std::string WorkspaceId(std::string_view url) {
  std::string_view rest = Cut(url, "/workspaces/").second;
  const std::string_view id = TakeWhile(rest, kNameCharacters);
  return std::string(rest.empty() || rest.starts_with('/') ? id : "");
}

Result<std::string> SigningRegion(const BaseUrl& url, std::string_view chosen) {
  std::string own = WorkspaceRegion(url.text());
  if (chosen.empty()) return own;
  if (chosen.find_first_not_of(kNameCharacters) != std::string_view::npos || !chosen.contains('-'))
    return Invalid("'{}' is not a region like us-east-1", chosen);
  if (!own.empty() && own != chosen)
    return Invalid("the workspace is in {}, not in {}; leave out --aws-region", own, chosen);
  return std::string(chosen);
}

}  // namespace fleetlens::setup
