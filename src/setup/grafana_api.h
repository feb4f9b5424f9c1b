// Calls to Grafana's HTTP API, and its refusals in words that give the next step.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/result.h"
#include "net/http.h"
#include "setup/urls.h"

namespace fleetlens::setup {

struct GrafanaReply {
  std::string call;  // Like "GET /api/org".
  int status = 0;
  std::string body;
  Document document;  // A list is its "items". Empty if the body is no JSON.

  bool ok() const { return status / 100 == 2; }
  Field operator[](std::string_view path) const { return document.root()[path]; }

  // The error for a status that the caller has no use for.
  std::unexpected<Error> Refusal() const;
};

class GrafanaApi {
 public:
  using Send = std::function<Result<HttpResponse>(const HttpRequest&)>;

  GrafanaApi(BaseUrl url, std::string token, Send send)
      : url_(std::move(url)), token_(std::move(token)), send_(std::move(send)) {}

  // Succeeds if a Grafana is there, and takes the token.
  Status Greet() const;

  // Any status is a reply but 401 and a redirect.
  Result<GrafanaReply> Try(std::string_view method, std::string_view path, std::string body = "") const;

  // Only JSON with a 2xx is a reply.
  Result<GrafanaReply> Call(std::string_view method, std::string_view path, std::string body = "") const;

  const BaseUrl& url() const { return url_; }

  // Whether it is a workspace of Amazon Managed Grafana.
  bool managed() const { return url_.host.contains(".grafana-workspace."); }

 private:
  BaseUrl url_;
  std::string token_;
  Send send_;
};

}  // namespace fleetlens::setup
