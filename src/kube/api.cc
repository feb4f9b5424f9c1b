#include "kube/api.h"

#include "base/utf8.h"
#include "kube/json.h"

namespace fleetlens::kube {
namespace {

constexpr Duration kRequestTimeout = 1min;
constexpr size_t kLongestRefusal = 300;

std::unexpected<Error> RefusalOf(const HttpResponse& response, std::string_view path) {
  JsonParser parser;
  const std::string message =
      Ellipsize(parser.Parse(response.body).value_or(Json())["message"].Text(), kLongestRefusal);
  switch (response.status) {
    case 401:
      return Fail(ErrorCode::kUnavailable,
                  "the API server does not accept the server's credential; check that it has not expired");
    case 403:
      return Fail(ErrorCode::kDenied, "{}; grant that in a ClusterRole",
                  message.empty() ? fmt::format("{} is forbidden", path) : message);
    case 404: return Fail(ErrorCode::kNotFound, "the API server has no {}; check its URL", path);
    case 410: return Invalid("{}", message);
    default:
      return Fail(ErrorCode::kUnavailable, "the API server answered {} for {}{}{}", response.status, path,
                  message.empty() ? "" : ": ", message);
  }
}

}  // namespace

Result<std::string> HttpApi::Get(const std::string& path, const std::stop_token& stop) {
  return Send(path, kRequestTimeout, {}, stop);
}

Status HttpApi::Stream(const std::string& path, Duration timeout, const Reader& read,
                       const std::stop_token& stop) {
  RETURN_IF_ERROR(Send(path, timeout, read, stop));
  return {};
}

Result<std::string> HttpApi::Send(const std::string& path, Duration timeout, const Reader& read,
                                  const std::stop_token& stop) {
  const auto unavailable = [](const Error& error) {
    return Fail(ErrorCode::kUnavailable, "{}", error.message);
  };
  const Result<Credential> credential = credentials_.Get(Now(), stop);
  if (!credential) return unavailable(credential.error());
  if (credential->token.find_first_of("\r\n") != std::string::npos)
    return Fail(ErrorCode::kUnavailable, "the token has a line break in it; put it on one line");

  SendOptions options = credentials_.connection().transport;
  options.timeout = timeout;
  options.on_body = read;
  if (!credential->certificate_pem.empty()) {
    options.tls.certificate_pem = credential->certificate_pem;
    options.tls.key_pem = credential->key_pem;
  }
  HttpRequest request{.target = credentials_.connection().url + path,
                      .headers = {{"accept", "application/json"}}};
  if (!credential->token.empty())
    request.headers.emplace_back("authorization", "Bearer " + credential->token);

  Result<HttpResponse> response = client_.Send(request, options, stop);
  if (!response) return unavailable(response.error());
  if (response->status == 200) return std::move(response->body);
  if (response->status == 401) {
    credentials_.NoteRefusal();
    client_ = HttpClient();  // A connection goes on with the certificate that it was opened with.
  }
  return RefusalOf(*response, WithoutQuery(path));
}

}  // namespace fleetlens::kube
