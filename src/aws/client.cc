#include "aws/client.h"

#include <set>
#include <utility>

#include "aws/credential_cache.h"
#include "aws/credential_fetch.h"
#include "aws/credential_plan.h"
#include "aws/settings.h"
#include "aws/transport.h"
#include "base/text.h"

namespace fleetlens::aws {

struct Client::State {
  State(ClientOptions given, Settings loaded, Transport::Options sending)
      : options(std::move(given)), settings(std::move(loaded)), transport(std::move(sending)) {}

  ClientOptions options;
  Settings settings;  // As they were at the start.
  Transport transport;
  CredentialCache cache;
};

Result<std::unique_ptr<Client>> Client::Create(ClientOptions options) {
  ASSIGN_OR_RETURN(Settings settings, Settings::Load(options.environment, options.profile));
  ASSIGN_OR_RETURN(std::string region, FindRegion(settings, options.region, options.fallback_region));
  Transport::Options sending{
      .region = std::move(region),
      .timeout = options.timeout,
      .attempts =
          ParseNumber<int>(settings.Get("AWS_MAX_ATTEMPTS", "max_attempts")).value_or(options.attempts),
      .ca_file = settings.Get("AWS_CA_BUNDLE", "ca_bundle"),
      .sleep = options.sleep,
      .exchange = options.exchange,
  };
  return std::unique_ptr<Client>(
      new Client(std::make_unique<State>(std::move(options), std::move(settings), std::move(sending))));
}

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}
Client::~Client() = default;

const std::string& Client::region() const { return state_->transport.region(); }

std::string Client::Endpoint(const Service& service) const {
  return FindEndpoint(state_->settings, service, region());
}

Result<Credentials> Client::CurrentCredentials(const std::stop_token& stop) {
  const ClientOptions& options = state_->options;
  return state_->cache.Get(options.now(), [&]() -> Result<Credentials> {
    // The files are read again, since tools that renew credentials rewrite them.
    ASSIGN_OR_RETURN(const Settings settings, Settings::Load(options.environment, options.profile));
    ASSIGN_OR_RETURN(CredentialPlan plan, options.keys ? CredentialPlan{*options.keys}
                                                       : PlanCredentials(settings, IsOnEc2(options.sysfs)));
    if (!options.role_arn.empty())
      plan.roles.push_back({.arn = options.role_arn, .external_id = options.external_id});
    return FetchCredentials(plan, settings, state_->transport, stop);
  });
}

void Client::Forget(const Credentials& rejected) { state_->cache.Forget(rejected); }

Answer<HttpResponse> Client::Send(const Operation& operation, const HttpRequest& request,
                                  const std::stop_token& stop) {
  const Result<Credentials> credentials = CurrentCredentials(stop);
  if (!credentials) return std::unexpected(Fault{credentials.error(), Cause::kCredentials});
  Answer<HttpResponse> response = state_->transport.Send(operation, request, *credentials, stop);
  if (response || response.error().cause != Cause::kCredentials) return response;

  Forget(*credentials);
  if (operation.retry == Retry::kNever) return response;
  const Result<Credentials> renewed = CurrentCredentials(stop);
  if (!renewed || *renewed == *credentials) return response;
  return state_->transport.Send(operation, request, *renewed, stop);
}

Answer<Document> Client::Call(const Operation& operation, const JsonObject& input,
                              const std::stop_token& stop) {
  return CallWithJson(operation, input.Text(), stop);
}

Answer<Document> Client::CallWithJson(const Operation& operation, std::string input,
                                      const std::stop_token& stop) {
  const Service& service = operation.service;
  const HttpRequest request{
      .method = "POST",
      .target = Endpoint(service) + "/",
      .headers = {{"content-type", fmt::format("application/x-amz-json-{}", service.json_version)},
                  {"x-amz-target", fmt::format("{}.{}", service.target_prefix, operation.name)}},
      .body = std::move(input),
  };
  ASSIGN_OR_RETURN(const HttpResponse response, Send(operation, request, stop));
  // An operation with nothing to say may send no body.
  Result<Document> document = Document::Parse(response.body.empty() ? std::string_view("{}") : response.body);
  if (document) return *std::move(document);
  const Error error{
      ErrorCode::kUnavailable,
      fmt::format("the answer to {} is not JSON; check the endpoint and any proxy", IamAction(operation))};
  return std::unexpected(Fault{error, Cause::kUncertain, "", response.status});
}

Answer<void> Client::ForEachPage(const Operation& operation, const JsonObject& input,
                                 const std::function<void(Field page)>& receive,
                                 const std::stop_token& stop) {
  const std::string_view token_name = operation.service.page_token;
  std::string token;
  std::set<std::string> tokens;
  while (true) {
    JsonObject paged = input;
    if (!token.empty()) paged.Add(token_name, token);
    ASSIGN_OR_RETURN(const Document page, Call(operation, paged, stop));
    receive(page.root());
    token = page.root()[token_name].Text();
    if (token.empty()) return {};
    if (!tokens.insert(token).second) {
      return std::unexpected(
          Fault{{ErrorCode::kUnavailable,
                 fmt::format("{} gave the same page token twice; try again later", IamAction(operation))}});
    }
  }
}

}  // namespace fleetlens::aws
