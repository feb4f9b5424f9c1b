// The one way in which AWS is called: credentials, endpoints, signing, retries and errors.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "aws/fault.h"
#include "aws/service.h"
#include "aws/wire.h"
#include "base/json.h"
#include "base/json_object.h"
#include "base/result.h"
#include "base/time.h"
#include "net/http.h"

namespace fleetlens::aws {

struct ClientOptions {
  std::string region;                    // Empty for that of the environment or the profile.
  std::string profile;                   // Empty for $AWS_PROFILE, or the default.
  std::string fallback_region;           // Where nothing else names one, as from a cluster's own files.
  std::vector<std::string> environment;  // As NAME=value. The process's own is never read.
  std::string sysfs = "/sys";            // Its DMI data says whether there is a metadata service.
  Duration timeout = 30s;                // Of each attempt.
  int attempts = 5;                      // Unless $AWS_MAX_ATTEMPTS or the profile says otherwise.
  std::function<Time()> now = Now;
  std::function<void(Duration, const std::stop_token&)> sleep;  // Between attempts; empty to really wait.
  std::function<Result<HttpResponse>(const HttpRequest&)> exchange;  // Empty to really ask AWS.
  std::optional<Credentials> keys;  // If set, they are used in place of any that could be found.
  std::string role_arn;             // If set, it is assumed last, with whatever credentials there are.
  std::string external_id;          // For that role.
};

// Thread-safe. An access error is kDenied and names the IAM action; what may work later is kUnavailable.
class Client {
 public:
  // Contacts nothing. kNotFound if nothing names a region, with how to name one.
  static Result<std::unique_ptr<Client>> Create(ClientOptions options);
  ~Client();

  const std::string& region() const;

  // Calls a service that speaks JSON.
  Answer<Document> Call(const Operation& operation, const JsonObject& input,
                        const std::stop_token& stop = {});

  Answer<Document> CallWithJson(const Operation& operation, std::string input,
                                const std::stop_token& stop = {});

  // Calls it again for as long as it gives a token for another page. An empty page is not the end.
  Answer<void> ForEachPage(const Operation& operation, const JsonObject& input,
                           const std::function<void(Field page)>& receive, const std::stop_token& stop = {});

  // Signs and sends any request, for the services that do not speak JSON. Only a 2xx is a response.
  Answer<HttpResponse> Send(const Operation& operation, const HttpRequest& request,
                            const std::stop_token& stop = {});

  // The service's URL, without a final slash.
  std::string Endpoint(const Service& service) const;

  Result<Credentials> CurrentCredentials(const std::stop_token& stop = {});

  // AWS did not accept these, so the next call fetches new ones.
  void Forget(const Credentials& rejected);

 private:
  struct State;

  explicit Client(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace fleetlens::aws
