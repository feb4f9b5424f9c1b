#include "alert/endpoint.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "net/token_file.h"

namespace fleetlens {
namespace {

constexpr Duration kTimeout = 15s;
constexpr int kLongestRetryAfterSeconds = 600;
constexpr size_t kLongestReason = 40;

Result<std::string> ReadSecret(const std::string& path) {
  const auto text = ReadTextFile(path);
  if (!text) return Fail(ErrorCode::kDenied, "{}", text.error().message);
  std::string_view lines = Trim(*text);
  if (lines.empty()) return Fail(ErrorCode::kDenied, "{} is empty", path);
  return std::string(TakeLine(lines));
}

Result<std::string> UrlOf(const Address& address) {
  if (address.url_file.empty()) return address.url;
  ASSIGN_OR_RETURN(std::string url, ReadSecret(address.url_file));
  if (!ParseUrl(url))
    return Fail(ErrorCode::kDenied, "{} holds no URL that starts with http:// or https://", address.url_file);
  return url;
}

// Empty if there are no credentials, or they are in the URL.
Result<std::string> AuthorizationOf(const Address& address) {
  if (!address.token_file.empty()) {
    const auto tokens = ReadTokenFile(address.token_file);
    if (!tokens) return Fail(ErrorCode::kDenied, "{}", tokens.error().message);
    return "Bearer " + tokens->front();
  }
  if (address.password_file.empty()) return "";
  ASSIGN_OR_RETURN(const std::string password, ReadSecret(address.password_file));
  return "Basic " + absl::Base64Escape(fmt::format("{}:{}", address.username, password));
}

// Error pages tend to quote the request, so only a bare code like Slack's "channel_is_archived" is passed on.
std::string ReasonIn(std::string_view body, std::string_view url) {
  body = Trim(body);
  const bool is_code = body.size() <= kLongestReason &&
                       body.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos;
  return is_code && !url.contains(body) ? fmt::format(" ({})", body) : "";
}

}  // namespace

Status JudgeAlertAnswer(const HttpResponse& response, std::string_view url) {
  const int status = response.status;
  if (status / 100 == 2) return {};
  const std::string answer = fmt::format("it answered {}{}", status, ReasonIn(response.body, url));
  if (status == 401 || status == 403) return Fail(ErrorCode::kDenied, "{}; check its credentials", answer);
  if (status == 404 || status == 405 || status / 100 == 3)
    return Fail(ErrorCode::kNotFound, "{}; check its URL", answer);
  if (status / 100 == 4 && status != 407 && status != 408 && status != 429)
    return Invalid("{}; that request is dropped", answer);
  return Fail(ErrorCode::kUnavailable, "{}", answer);
}

Status Endpoint::Post(std::string json, const std::stop_token& stop) {
  return Send({.method = "POST", .headers = {{"content-type", "application/json"}}, .body = std::move(json)},
              stop);
}

Status Endpoint::Send(HttpRequest request, const std::stop_token& stop) {
  retry_after_ = {};
  ASSIGN_OR_RETURN(request.target, UrlOf(address_));
  ASSIGN_OR_RETURN(std::string authorization, AuthorizationOf(address_));
  if (!authorization.empty()) request.headers.emplace_back("authorization", std::move(authorization));

  const auto response = client_.Send(request, kTimeout, stop);
  if (!response) {
    // The client's message starts with the URL, which has no space in it.
    return Fail(ErrorCode::kUnavailable, "cannot reach it: {}", Cut(response.error().message, ": ").second);
  }
  const int seconds = ParseNumber<int>(FindValue(response->headers, "retry-after")).value_or(0);
  retry_after_ = std::chrono::seconds(std::clamp(seconds, 0, kLongestRetryAfterSeconds));
  return JudgeAlertAnswer(*response, request.target);
}

}  // namespace fleetlens
