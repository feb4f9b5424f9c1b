#include "aws/credential_fetch.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "aws/wire.h"
#include "base/file.h"
#include "base/json.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace fleetlens::aws {
namespace {

constexpr Duration kProcessTimeout = 60s;
constexpr Duration kContainerTimeout = 2s;
constexpr Duration kMetadataTimeout = 1s;

// A line break would end the header that it is sent in.
bool FitsInHeader(std::string_view text) { return text.find_first_of("\r\n") == std::string_view::npos; }

// No message here quotes what a source gave, since that may hold secrets.
Result<Credentials> Checked(Credentials credentials, std::string_view expiration) {
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    return Fail(ErrorCode::kDenied, "{} gave no AccessKeyId or no SecretAccessKey", credentials.origin);
  }
  if (!FitsInHeader(credentials.access_key_id) || !FitsInHeader(credentials.session_token)) {
    return Invalid("the credentials from {} have a line break in them; remove it", credentials.origin);
  }
  if (!expiration.empty()) {
    const Result<Time> expiry = ParseTime(expiration, Time());
    if (!expiry)
      return Invalid("{} gave an Expiration that is not like 2026-01-31T05:43:57Z", credentials.origin);
    credentials.expiry = *expiry;
  }
  return credentials;
}

Result<std::string> ReadToken(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  return std::string(Trim(text));
}

// The body of a 200 from an endpoint on this machine, which no proxy could reach.
Result<std::string> AskLocally(const HttpRequest& request, Duration timeout, const std::stop_token& stop) {
  for (const auto& [name, value] : request.headers) {
    if (!FitsInHeader(value)) return Invalid("its token has a line break in it");
  }
  ASSIGN_OR_RETURN(HttpResponse response,
                   HttpClient().Send(request, SendOptions{.timeout = timeout, .direct = true}, stop));
  if (response.status == 200) return std::move(response.body);
  const bool may_pass = response.status >= 500 || response.status == 429;
  return Fail(may_pass ? ErrorCode::kUnavailable : ErrorCode::kDenied, "it answered with HTTP {}",
              response.status);
}

class Fetcher {
 public:
  Fetcher(const Settings& settings, Transport& transport, std::stop_token stop)
      : settings_(settings), transport_(transport), stop_(std::move(stop)) {}

  Result<Credentials> operator()(const Credentials& keys) const { return Checked(keys, ""); }

  Result<Credentials> operator()(const WebIdentity& identity) const {
    ASSIGN_OR_RETURN(const std::string token, ReadToken(identity.token_file));
    // With no access key it is not signed, and as a session token it is kept out of messages.
    return AskSts("AssumeRoleWithWebIdentity", identity.role, {{"WebIdentityToken", token}},
                  {.session_token = token, .origin = identity.token_file});
  }

  Result<Credentials> operator()(const CredentialProcess& process) const {
    const std::string origin = fmt::format("the credential_process of profile '{}'", process.profile);
    Command command{.arguments = process.arguments};
    std::string& program = command.arguments.front();
    if (!program.contains('/')) {
      const std::optional<std::string> path = FindProgram(program, settings_.Variable("PATH"));
      if (!path)
        return Invalid("{} runs '{}', which is not on the PATH; give its full path", origin, program);
      program = *path;
    }
    for (const auto& [name, value] : settings_.variables)
      command.environment.push_back(fmt::format("{}={}", name, value));
    const Result<CommandOutput> run = RunCommand(command, kProcessTimeout, stop_);
    if (!run)
      return Fail(ErrorCode::kDenied, "{} did not start or did not finish; try {} by hand", origin, program);
    if (run->exit_status != 0) {
      return Fail(ErrorCode::kDenied, "{} exited with status {}; run {} by hand to see why", origin,
                  run->exit_status, program);
    }
    return ParseCredentials(run->output, origin);
  }

  Result<Credentials> operator()(const ContainerEndpoint& endpoint) const {
    HttpRequest request{.target = endpoint.url};
    ASSIGN_OR_RETURN(const std::string token,
                     endpoint.token_file.empty() ? endpoint.token : ReadToken(endpoint.token_file));
    if (!token.empty()) request.headers.emplace_back("authorization", token);
    const Result<std::string> json = AskLocally(request, kContainerTimeout, stop_);
    if (!json) return Wrap("no AWS credentials from the container's endpoint", json.error());
    return ParseCredentials(*json, "the container's role");
  }

  Result<Credentials> operator()(const MetadataService& service) const {
    const Result<std::string> token =
        AskLocally({.method = "PUT",
                    .target = service.url + "/latest/api/token",
                    .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "21600"}}},
                   kMetadataTimeout, stop_);
    if (!token) {
      return Fail(
          token.error().code,
          "no AWS credentials from the instance metadata service: {}; on a ParallelCluster head node only "
          "root and the cluster's own users may reach it, and in a container it needs a hop limit of 2",
          token.error().message);
    }
    HttpRequest request{.target = service.url + "/latest/meta-data/iam/security-credentials/",
                        .headers = {{"x-aws-ec2-metadata-token", std::string(Trim(*token))}}};
    const Result<std::string> roles = AskLocally(request, kMetadataTimeout, stop_);
    if (!roles)
      return Fail(roles.error().code,
                  "the instance metadata service names no role: {}; attach an instance profile",
                  roles.error().message);
    const std::string role(Trim(Cut(*roles, "\n").first));
    request.target += role;
    const std::string origin = fmt::format("the instance's role {}", role);
    const Result<std::string> json = AskLocally(request, kMetadataTimeout, stop_);
    if (!json) return Wrap("no AWS credentials for " + origin, json.error());
    return ParseCredentials(*json, origin);
  }

  Result<Credentials> Assume(const Role& role, const Credentials& source) const {
    NameValuePairs form;
    if (!role.external_id.empty()) form.emplace_back("ExternalId", role.external_id);
    return AskSts("AssumeRole", role, std::move(form), source);
  }

 private:
  Result<Credentials> AskSts(std::string_view action, const Role& role, NameValuePairs form,
                             const Credentials& source) const {
    form.insert(form.begin(),
                {{"Action", std::string(action)},
                 {"Version", "2011-06-15"},
                 {"RoleArn", role.arn},
                 {"RoleSessionName", role.session_name.empty() ? "fleetlens" : role.session_name}});
    if (!role.duration_seconds.empty()) form.emplace_back("DurationSeconds", role.duration_seconds);
    const Answer<HttpResponse> response =
        transport_.Send({kSts, action},
                        {.method = "POST",
                         .target = FindEndpoint(settings_, kSts, transport_.region()) + "/",
                         .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                         .body = FormatQuery(form)},
                        source, stop_);
    if (!response) return Wrap("cannot assume the role " + role.arn, response.error());
    const std::string& xml = response->body;
    return Checked({.access_key_id = XmlText(xml, "AccessKeyId"),
                    .secret_access_key = XmlText(xml, "SecretAccessKey"),
                    .session_token = XmlText(xml, "SessionToken"),
                    .origin = "the role " + role.arn},
                   XmlText(xml, "Expiration"));
  }

  const Settings& settings_;
  Transport& transport_;
  std::stop_token stop_;
};

}  // namespace

Result<Credentials> ParseCredentials(std::string_view json, const std::string& origin) {
  const Result<Document> document = Document::Parse(json);
  if (!document) return Invalid("{} gave something other than a JSON object", origin);
  const Field root = document->root();
  if (root["Version"] && root["Version"].Text() != "1")
    return Invalid("{} gave a Version other than 1", origin);
  return Checked({.access_key_id = root["AccessKeyId"].Text(),
                  .secret_access_key = root["SecretAccessKey"].Text(),
                  .session_token = (root["Token"] ? root["Token"] : root["SessionToken"]).Text(),
                  .origin = origin},
                 root["Expiration"].Text());
}

Result<Credentials> FetchCredentials(const CredentialPlan& plan, const Settings& settings,
                                     Transport& transport, const std::stop_token& stop) {
  const Fetcher fetcher(settings, transport, stop);
  ASSIGN_OR_RETURN(Credentials credentials, std::visit(fetcher, plan.source));
  for (const Role& role : plan.roles) {
    ASSIGN_OR_RETURN(credentials, fetcher.Assume(role, credentials));
  }
  return credentials;
}

}  // namespace fleetlens::aws
