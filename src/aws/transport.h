// Sends requests to AWS with the credentials that it is handed: signs them, and tries again where that is
// safe.
#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "aws/credentials.h"
#include "aws/fault.h"
#include "aws/service.h"
#include "base/time.h"
#include "net/http_client.h"

namespace fleetlens::aws {

using Sleep = std::function<void(Duration, const std::stop_token&)>;

// Thread-safe.
class Transport {
 public:
  struct Options {
    std::string region;
    Duration timeout{};
    int attempts = 1;
    std::string ca_file;
    Sleep sleep;                                                       // Empty to really wait.
    std::function<Result<HttpResponse>(const HttpRequest&)> exchange;  // Empty to really send.
  };

  explicit Transport(Options options);

  const std::string& region() const { return options_.region; }

  // A 2xx response, or a fault. Credentials with no access key id leave the request unsigned.
  Answer<HttpResponse> Send(const Operation& operation, HttpRequest request, const Credentials& credentials,
                            const std::stop_token& stop);

 private:
  Result<HttpResponse> SendOnce(const HttpRequest& request, const SendOptions& options, Retry retry,
                                const std::stop_token& stop);

  Options options_;
  std::mutex mutex_;
  std::vector<HttpClient> idle_;  // With their open connections. Guarded by mutex_.
};

}  // namespace fleetlens::aws
