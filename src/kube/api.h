// Reading from the API server.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "kube/credentials.h"

namespace fleetlens::kube {

// A `path` has its query too. A 403 is kDenied, a 404 kNotFound, and a 410, by which the server says that it
// no longer has a version, kInvalid. All other failures are kUnavailable. Not thread-safe.
class Api {
 public:
  // Takes each piece of a body as it comes, the first being empty. It returns whether to go on.
  using Reader = std::function<bool(std::string_view piece)>;

  virtual ~Api() = default;

  virtual Result<std::string> Get(const std::string& path, const std::stop_token& stop) = 0;
  virtual Status Stream(const std::string& path, Duration timeout, const Reader& read,
                        const std::stop_token& stop) = 0;
};

class HttpApi final : public Api {
 public:
  explicit HttpApi(Credentials& credentials) : credentials_(credentials) {}

  Result<std::string> Get(const std::string& path, const std::stop_token& stop) override;
  Status Stream(const std::string& path, Duration timeout, const Reader& read,
                const std::stop_token& stop) override;

 private:
  Result<std::string> Send(const std::string& path, Duration timeout, const Reader& read,
                           const std::stop_token& stop);

  Credentials& credentials_;
  HttpClient client_;
};

}  // namespace fleetlens::kube
