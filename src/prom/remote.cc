#include "prom/remote.h"

#include <algorithm>
#include <mutex>

#include "base/file.h"
#include "base/text.h"
#include "net/token_file.h"

namespace fleetlens {
namespace {

constexpr std::string_view kSigningService = "aps";

// A refusal that new credentials do not cure must not make every node ask STS at every try.
constexpr Duration kBetweenForcedRenewals = 1min;

Result<std::string> ReadSecret(const std::string& given, const std::string& path) {
  if (path.empty()) return given;
  ASSIGN_OR_RETURN(const std::string content, ReadTextFile(path));
  const std::string_view secret = Trim(content);
  if (secret.empty() || secret.contains('\n')) return Invalid("{} must hold one line, and no more", path);
  return std::string(secret);
}

Result<std::string> ReadToken(const Remote& remote) {
  if (remote.token_file.empty() || remote.token_type != "Bearer")
    return ReadSecret(remote.token, remote.token_file);
  ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokenFile(remote.token_file));
  return tokens.front();
}

// All but SigV4.
Status Authenticate(const Remote& remote, HttpRequest& request, SendOptions& options) {
  ASSIGN_OR_RETURN(const std::string token, ReadToken(remote));
  if (!token.empty()) request.headers.emplace_back("authorization", remote.token_type + " " + token);
  if (const auto& basic = remote.basic) {
    ASSIGN_OR_RETURN(std::string user, ReadSecret(basic->username, basic->username_file));
    ASSIGN_OR_RETURN(std::string password, ReadSecret(basic->password, basic->password_file));
    options.login = {std::move(user), std::move(password)};
  }
  return {};
}

// libcurl signs a query as it stands, and AWS sorts and escapes it first.
Result<std::string> CanonicalQuery(std::string_view query) {
  ASSIGN_OR_RETURN(NameValuePairs parameters, ParseQuery(query));
  std::ranges::sort(parameters, {}, [](const auto& parameter) {
    return std::pair(PercentEncode(parameter.first), PercentEncode(parameter.second));
  });
  return FormatQuery(parameters);
}

}  // namespace

std::vector<std::string> Remote::Authentications() const {
  std::vector<std::string> kinds;
  if (!token.empty() || !token_file.empty()) kinds.emplace_back("authorization");
  if (basic) kinds.emplace_back("basic_auth");
  if (sigv4) kinds.emplace_back("sigv4");
  return kinds;
}

std::string WorkspaceRegion(const std::string& url) {
  const std::string host = ToLower(ParseUrl(url).value_or(Url{}).host);
  if (!host.ends_with(".amazonaws.com") && !host.ends_with(".amazonaws.com.cn") &&
      !host.ends_with(".api.aws"))
    return "";
  // The name of a VPC endpoint has its own id in front.
  const std::vector<std::string_view> parts = Split(host, ".");
  const auto service = std::ranges::find_if(
      parts, [](std::string_view part) { return part == "aps-workspaces" || part == "aps-workspaces-fips"; });
  return service == parts.end() ? "" : std::string(service[1]);
}

struct RemoteClient::State {
  Result<HttpResponse> Send(const HttpRequest& request, const SendOptions& options,
                            const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    if (idle.empty()) idle.emplace_back();
    HttpClient http = std::move(idle.back());
    idle.pop_back();
    lock.unlock();
    Result<HttpResponse> response = http.Send(request, options, stop);
    lock.lock();
    idle.push_back(std::move(http));
    return response;
  }

  Result<HttpResponse> SendSigned(HttpRequest request, SendOptions options, const aws::Credentials& keys,
                                  const std::stop_token& stop) {
    options.signing_key = {aws->region(), std::string(kSigningService), keys.access_key_id,
                           keys.secret_access_key};
    if (keys.session_token.empty()) return Send(request, options, stop);
    request.headers.emplace_back("x-amz-security-token", keys.session_token);
    Result<HttpResponse> response = Send(request, options, stop);
    // AWS quotes the request when it refuses a signature, and such an answer is logged.
    if (response && response->status / 100 == 4)
      response->body = ReplaceAll(std::move(response->body), keys.session_token, "(the session token)");
    return response;
  }

  bool MayForceRenewal() {
    const std::lock_guard lock(mutex);
    const Time now = remote.sigv4->now();
    if (now < last_forced_renewal + kBetweenForcedRenewals) return false;
    last_forced_renewal = now;
    return true;
  }

  Remote remote;
  std::string name;
  std::string base;   // The URL up to its query.
  std::string query;  // With its question mark, or empty.
  std::unique_ptr<aws::Client> aws;

  std::mutex mutex;  // Guards all below.
  std::vector<HttpClient> idle;
  Time last_forced_renewal;
};

Result<std::unique_ptr<RemoteClient>> RemoteClient::Open(Remote remote) {
  auto state = std::make_unique<State>();
  ASSIGN_OR_RETURN(const Url url, ParseUrl(remote.url));
  state->name = WithoutQuery(url.display);
  const auto [base, query] = Cut(Cut(remote.url, "#").first, "?");
  state->base = base;
  state->query = query;

  HttpRequest request;
  SendOptions options;
  if (const Status read = Authenticate(remote, request, options); !read)
    return Invalid("{}", read.error().message);
  if (remote.sigv4) {
    if (remote.sigv4->region.empty()) remote.sigv4->region = WorkspaceRegion(remote.url);
    auto client = aws::Client::Create(*remote.sigv4);
    if (!client) return Invalid("sigv4 for {}: {}", state->name, client.error().message);
    state->aws = *std::move(client);
    ASSIGN_OR_RETURN(state->query, CanonicalQuery(query));
  }
  if (!state->query.empty()) state->query.insert(0, 1, '?');
  state->remote = std::move(remote);
  // This sets up the TLS library, whose pages the agent lets go of once it has started.
  state->idle.emplace_back();
  return std::unique_ptr<RemoteClient>(new RemoteClient(std::move(state)));
}

RemoteClient::RemoteClient(std::unique_ptr<State> state) : state_(std::move(state)) {}
RemoteClient::~RemoteClient() = default;

const std::string& RemoteClient::name() const { return state_->name; }

Result<HttpResponse> RemoteClient::Post(std::string_view path, NameValuePairs headers, std::string body,
                                        Duration timeout, const std::stop_token& stop) {
  const Remote& remote = state_->remote;
  std::string_view base = state_->base;
  if (!path.empty() && base.ends_with('/')) base.remove_suffix(1);
  HttpRequest request{"POST", fmt::format("{}{}{}", base, path, state_->query), std::move(headers),
                      std::move(body)};
  request.headers.insert(request.headers.end(), remote.headers.begin(), remote.headers.end());
  SendOptions options{
      .timeout = timeout, .ca_file = remote.ca_file, .own_listener = remote.own_listener, .tls = remote.tls};
  if (const Status read = Authenticate(remote, request, options); !read)
    return Fail(ErrorCode::kDenied, "{}", read.error().message);
  if (!state_->aws) return state_->Send(request, options, stop);

  const Result<aws::Credentials> keys = state_->aws->CurrentCredentials(stop);
  if (!keys) return Fail(ErrorCode::kDenied, "{}", keys.error().message);
  Result<HttpResponse> response = state_->SendSigned(request, options, *keys, stop);
  if (!response || response->status != 403 || !state_->MayForceRenewal()) return response;

  // Credentials in a file have no expiry, and a tool may have replaced them.
  state_->aws->Forget(*keys);
  const Result<aws::Credentials> renewed = state_->aws->CurrentCredentials(stop);
  if (!renewed || *renewed == *keys) return response;
  return state_->SendSigned(std::move(request), options, *renewed, stop);
}

}  // namespace fleetlens
