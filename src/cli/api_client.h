#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "cli/command_line.h"
#include "net/http_client.h"

namespace fleetlens {

// --server, --token-file, --ca-file and --json, after a command's own flags.
std::vector<Flag> WithClientFlags(std::vector<Flag> flags);

// Asks the server. Its errors come back with its own message, and a code that fits the exit status.
//
// With no token, it answers a server that asks for one with a MUNGE credential, which is good for that one
// request to that one server.
class ApiClient {
 public:
  // From the flags, else the environment, else the site's client.yaml, else a server on this machine.
  static Result<ApiClient> For(const Arguments& arguments);

  // Whether a flag, the environment or the site's file chose the server.
  bool named() const { return named_; }

  bool has_token() const { return !token_.empty(); }

  // The server's URL, without any user or password.
  std::string shown_url() const;

  // For each request.
  void set_timeout(Duration timeout) { timeout_ = timeout; }

  // `path` follows /api/v1/, and is already encoded. kUnavailable only if no server answered.
  Result<Document> Get(std::string_view path, const NameValuePairs& query = {});
  Result<Document> Post(std::string_view path, std::string json);

 private:
  // A request's target is here its path and query.
  Result<Document> Send(const HttpRequest& request);
  Result<HttpResponse> Exchange(HttpRequest request);
  Result<std::string> MungeCredentialFor(const HttpRequest& request) const;

  bool named_ = false;
  bool told_simulated_ = false;
  std::string server_ = "http://127.0.0.1:8470";
  std::string token_;
  std::string ca_file_;
  Duration timeout_ = 2min;
  bool munge_ = false;  // The server has asked for it.
  HttpClient http_;
};

}  // namespace fleetlens
