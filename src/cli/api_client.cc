#include "cli/api_client.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/config/access_settings.h"
#include "net/munge.h"
#include "net/token_file.h"
#include "server/api/reply.h"
#include "slurm/munge_socket.h"

namespace fleetlens {
namespace {

constexpr std::string_view kSiteFile = "/etc/fleetlens/client.yaml";

struct Target {
  std::string server;
  std::string token_file;
  std::string ca_file;
};

Result<Target> ReadSiteFile() {
  Target site;
  const std::string chosen = GetEnv("FLEETLENS_CLIENT_CONFIG");
  if (chosen.empty() && !PathExists(std::string(kSiteFile))) return site;
  const std::vector<Setting> keys = {ScalarSetting({"server", "URL"}, site.server, ParseText),
                                     ScalarSetting({"token-file", "FILE"}, site.token_file, ParseText),
                                     ScalarSetting({"ca-file", "FILE"}, site.ca_file, ParseText)};
  RETURN_IF_ERROR(ApplyFile(keys, chosen.empty() ? std::string(kSiteFile) : chosen));
  return site;
}

Result<Target> ChooseTarget(const Arguments& arguments) {
  Target target{arguments.Value("server"), arguments.Value("token-file"), arguments.Value("ca-file")};
  if (target.ca_file.empty()) target.ca_file = GetEnv("FLEETLENS_CA_FILE");
  if (target.server.empty()) target.server = GetEnv("FLEETLENS_SERVER");
  if (target.token_file.empty()) target.token_file = GetEnv("FLEETLENS_TOKEN_FILE");
  if (!target.server.empty()) return target;  // The site's token is for the site's server alone.
  ASSIGN_OR_RETURN(const Target site, ReadSiteFile());
  return Target{site.server, target.token_file.empty() ? site.token_file : target.token_file,
                target.ca_file.empty() ? site.ca_file : target.ca_file};
}

std::unexpected<Error> Refusal(int status, const std::string& message) {
  if (status == 400) return Invalid("{}", message);
  if (status == 404) return Fail(ErrorCode::kNotFound, "{}", message);
  if (status == 401 || status == 403)
    return Fail(ErrorCode::kDenied, "{}{}", message, message.contains(".token") ? ", with --token-file" : "");
  return Fail(ErrorCode::kFailed, "the server failed: {}", message);
}

bool AsksForMunge(const HttpResponse& response) {
  return response.status == 401 && FindValue(response.headers, "www-authenticate").contains(kMungeScheme);
}

}  // namespace

std::vector<Flag> WithClientFlags(std::vector<Flag> flags) {
  flags.push_back({"json", "", "Print JSON"});
  flags.push_back(
      {"server", "URL", "The server (default $FLEETLENS_SERVER, the site's client.yaml, or this machine)"});
  flags.push_back(
      {"token-file", "FILE", "A token, where the server asks for one (default $FLEETLENS_TOKEN_FILE)"});
  flags.push_back(
      {"ca-file", "FILE", "Trust these authorities for https (default $FLEETLENS_CA_FILE, or the system's)"});
  return flags;
}

Result<ApiClient> ApiClient::For(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Target target, ChooseTarget(arguments));
  ApiClient client;
  client.named_ = !target.server.empty();
  if (client.named_)
    client.server_ = target.server.contains("://")
                         ? target.server
                         : (target.ca_file.empty() ? "http://" : "https://") + target.server;
  while (client.server_.ends_with('/')) client.server_.pop_back();
  if (const auto url = ParseUrl(client.server_); !url) return Wrap("the server's address", url.error());
  if (!target.token_file.empty()) {
    const auto tokens = ReadTokenFile(target.token_file);
    if (!tokens) return Invalid("{}", tokens.error().message);
    client.token_ = tokens->front();
  }
  if (!target.ca_file.empty()) {
    ASSIGN_OR_RETURN(client.ca_file_, ParseCaFile(target.ca_file));
  }
  return client;
}

std::string ApiClient::shown_url() const { return ParseUrl(server_).value_or(Url()).display; }

Result<Document> ApiClient::Get(std::string_view path, const NameValuePairs& query) {
  return Send({.target = fmt::format("/api/v1/{}{}{}", path, query.empty() ? "" : "?", FormatQuery(query))});
}

Result<Document> ApiClient::Post(std::string_view path, std::string json) {
  return Send({.method = "POST",
               .target = fmt::format("/api/v1/{}", path),
               .headers = {{"content-type", "application/json"}},
               .body = std::move(json)});
}

Result<std::string> ApiClient::MungeCredentialFor(const HttpRequest& request) const {
  ASSIGN_OR_RETURN(const Url url, ParseUrl(server_));
  const MungeClaim claim{ToLower(url.host), url.port, ShortHostName(),
                         DigestOfRequest(request.method, request.target, request.body)};
  const std::string socket = GetEnv("FLEETLENS_MUNGE_SOCKET");
  auto credential = MakeMungeCredential(claim, socket.empty() ? slurm::FindMungeSocket("") : socket);
  if (credential) return credential;
  return Fail(ErrorCode::kDenied,
              "the server needs a token, with --token-file, or a MUNGE credential, and {}",
              credential.error().message);
}

Result<HttpResponse> ApiClient::Exchange(HttpRequest request) {
  if (!token_.empty()) request.headers.emplace_back("authorization", "Bearer " + token_);
  if (munge_) {
    ASSIGN_OR_RETURN(const std::string credential, MungeCredentialFor(request));
    request.headers.emplace_back("authorization", fmt::format("{} {}", kMungeScheme, credential));
  }
  request.target.insert(0, server_);
  auto response = http_.Send(request, {.timeout = timeout_, .ca_file = ca_file_});
  if (response) return response;
  const std::string& cause = response.error().message;
  return Fail(ErrorCode::kUnavailable, "{}{}", cause,
              cause.contains("CA file") ? ", with --ca-file"
                                        : "; start a server with 'fleetlens up', or name one with --server");
}

Result<Document> ApiClient::Send(const HttpRequest& request) {
  auto response = Exchange(request);
  if (response && AsksForMunge(*response) && token_.empty() && !std::exchange(munge_, true))
    response = Exchange(request);
  if (!response) return std::unexpected(response.error());
  if (!FindValue(response->headers, kSimulatedHeader).empty() && !std::exchange(told_simulated_, true)) {
    PrintNote("this is the demo's simulated cluster");
  }
  if (const std::string_view error = FindValue(response->headers, kSeriesErrorHeader); !error.empty())
    PrintNote("the newest readings are unknown, and left out: " +
              Printable(PercentDecode(error).value_or("")));
  auto document = Document::Parse(response->body);
  if (document && response->status == 200) return document;
  const std::string message = document ? document->root()["error"].Text() : "";
  if (message.empty() || message.starts_with("there is no /")) {
    return Fail(ErrorCode::kFailed, "{} answered {} and not as a fleetlens server does; check --server",
                shown_url(), response->status);
  }
  return Refusal(response->status, message);
}

}  // namespace fleetlens
