#include "cli/config/prometheus_settings.h"

#include "base/text.h"
#include "cli/config/remote_settings.h"
#include "prom/exposition_parser.h"
#include "setup/urls.h"

namespace fleetlens {
namespace {

Result<std::string> ParseQueryUrl(std::string_view text) {
  RETURN_IF_ERROR(ParseUrl(std::string(text)));
  if (text.find_first_of("?#") != std::string_view::npos)
    return Invalid("the URL cannot have a '?' or a '#'; give the one that Grafana's data source has");
  return std::string(setup::WithoutPrometheusRoute(text));
}

Result<NameValuePairs::value_type> ParseRequiredLabel(std::string_view text) {
  auto [name, value] = Cut(text, "=");
  if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"'))
    value = value.substr(1, value.size() - 2);
  if (!IsLabelName(name) || value.empty() || value.starts_with('~'))
    return Invalid("'{}' is not a label like cluster=research; patterns are not taken", text);
  return NameValuePairs::value_type(name, value);
}

Result<int> ParseLimit(std::string_view text) {
  const std::optional<int> limit = ParseNumber<int>(text);
  if (!limit || *limit < 1 || *limit > 10'000) return Invalid("'{}' is not a number from 1 to 10000", text);
  return *limit;
}

Result<Duration> ParseQueryTimeout(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration timeout, ParseDuration(text));
  if (timeout < 1s) return Invalid("'{}' is less than 1s", text);
  return timeout;
}

// A URL, or in the file also a map with the URL and how to authenticate.
Status SetSource(Remote& remote, const YamlNode& node) {
  if (node.kind == YamlNode::Kind::kMap) RETURN_IF_ERROR(ApplyEveryKey(RemoteSettings(remote), node));
  const std::string url = node.kind == YamlNode::Kind::kMap ? remote.url : node.text;
  if (url.empty()) return Invalid("it has no url");
  ASSIGN_OR_RETURN(remote.url, ParseQueryUrl(url));
  return {};
}

Setting TenantSetting(NameValuePairs& headers) {
  return {{"prometheus-tenant", "NAME", "Its tenant, sent as X-Scope-OrgID"},
          [&headers](const YamlNode& node) -> Status {
            RETURN_IF_ERROR(ParseText(node.text));
            if (node.text.find_first_of("\r\n") != std::string::npos) return Invalid("it must be one line");
            std::erase_if(headers, [](const auto& header) { return header.first == "x-scope-orgid"; });
            headers.emplace_back("x-scope-orgid", node.text);
            return {};
          }};
}

}  // namespace

std::vector<Setting> PrometheusSettings(QueryOptions& options) {
  Remote& remote = options.remote;
  const auto set_source = std::bind_front(SetSource, std::ref(remote));
  return {
      Block("prometheus", set_source),
      {{"prometheus", "URL", "Read series from this Prometheus, and store none"}, set_source},
      ScalarSetting({"prometheus-token-file", "FILE", "A bearer token for it"}, remote.token_file, ParseText),
      TenantSetting(remote.headers),
      ListSetting({"prometheus-label", "NAME=VALUE", "Read only its series with this label; may be repeated"},
                  options.labels, ParseRequiredLabel),
      ScalarSetting({"prometheus-concurrency", "N", "The most queries at a time (default 4)"},
                    options.concurrency, ParseLimit),
      ScalarSetting({"prometheus-rate", "N", "The most queries in a second (default 50)"}, options.rate,
                    ParseLimit),
      ScalarSetting({"prometheus-timeout", "TIME", "How long to wait for a query (default 1m)"},
                    options.timeout, ParseQueryTimeout)};
}

}  // namespace fleetlens
