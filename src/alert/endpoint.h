#pragma once

#include <stop_token>
#include <string>

#include "alert/options.h"
#include "net/http_client.h"

namespace fleetlens {

// What the answer of a target at `url` means, in words that quote none of the URL.
Status JudgeAlertAnswer(const HttpResponse& response, std::string_view url);

// Makes requests to one address, with its credentials. No error quotes the URL, which may be a secret.
// Not thread-safe.
class Endpoint {
 public:
  explicit Endpoint(Address address) : address_(std::move(address)) {}

  // kInvalid means that repeating the request cannot help.
  Status Post(std::string json, const std::stop_token& stop);
  Status Get(const std::stop_token& stop) { return Send({}, stop); }

  // The pause that the last answer asked for, or zero.
  Duration retry_after() const { return retry_after_; }

 private:
  Status Send(HttpRequest request, const std::stop_token& stop);

  const Address address_;
  HttpClient client_;
  Duration retry_after_{};
};

}  // namespace fleetlens
