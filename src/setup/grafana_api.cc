#include "setup/grafana_api.h"

#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens::setup {
namespace {

constexpr size_t kLongestQuote = 300;

std::string Said(const GrafanaReply& reply) {
  const std::string message = reply["message"].Text();
  return message.empty() ? "" : fmt::format(" ({})", Ellipsize(Printable(message), kLongestQuote));
}

}  // namespace

std::unexpected<Error> GrafanaReply::Refusal() const {
  if (status == 403) {
    return Fail(ErrorCode::kDenied,
                "Grafana does not allow {}{}; use the token of a service account with the role Admin", call,
                Said(*this));
  }
  if (ok())
    return Fail(ErrorCode::kFailed, "the answer to {} is not Grafana's; check any proxy before it", call);
  return Fail(ErrorCode::kFailed, "Grafana answered {} to {}{}; {}", status, call, Said(*this),
              status >= 500 || status == 429 ? "try again later" : "its log has more");
}

Result<GrafanaReply> GrafanaApi::Try(std::string_view method, std::string_view path, std::string body) const {
  HttpRequest request{.method = std::string(method),
                      .target = url_.text().append(path),
                      .headers = {{"accept", "application/json"}, {"authorization", "Bearer " + token_}},
                      .body = std::move(body)};
  if (method != "GET") request.headers.emplace_back("content-type", "application/json");
  ASSIGN_OR_RETURN(HttpResponse response, send_(request));
  if (response.status / 100 == 3) {
    return Fail(
        ErrorCode::kFailed,
        "{} redirects to '{}', and the token goes to no other place; give Grafana's own URL, with its "
        "scheme and sub-path, and not that of a sign-in page",
        url_.text(),
        Ellipsize(Printable(Cut(FindValue(response.headers, "location"), "?").first), kLongestQuote));
  }
  const bool list = Trim(response.body).starts_with('[');
  Document document = Document::Parse(list ? fmt::format("{{\"items\":{}}}", response.body) : response.body)
                          .value_or(Document());
  GrafanaReply reply{fmt::format("{} {}", method, path), response.status, std::move(response.body),
                     std::move(document)};
  if (reply.status != 401) return reply;
  return Fail(ErrorCode::kDenied, "{} does not take the token{}; it may have expired, so make a new one {}",
              url_.text(), Said(reply),
              managed() ? "with 'aws grafana create-workspace-service-account-token'"
                        : "in Grafana, under Administration, Service accounts");
}

Result<GrafanaReply> GrafanaApi::Call(std::string_view method, std::string_view path,
                                      std::string body) const {
  ASSIGN_OR_RETURN(GrafanaReply reply, Try(method, path, std::move(body)));
  if (!reply.ok() || !reply.document.root()) return reply.Refusal();
  return reply;
}

Status GrafanaApi::Greet() const {
  ASSIGN_OR_RETURN(const GrafanaReply organisation, Try("GET", "/api/org"));
  if (organisation.ok() && organisation["id"] && organisation["name"]) return {};
  if (organisation.status >= 500 || (organisation.status == 403 && organisation["message"]))
    return organisation.Refusal();
  return Fail(
      ErrorCode::kFailed,
      "{} answered {} to {}, and not as a Grafana does; give the URL of Grafana's home page, with its "
      "sub-path if it has one",
      url_.text(), organisation.status, organisation.call);
}

}  // namespace fleetlens::setup
