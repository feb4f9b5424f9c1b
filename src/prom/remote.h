// A Prometheus, or something that speaks its protocols, and how we prove who we are to it.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "aws/client.h"
#include "base/result.h"
#include "base/time.h"
#include "net/http.h"
#include "net/http_client.h"

namespace fleetlens {

// Each is given as it is, or as a file.
struct BasicAuth {
  std::string username;
  std::string username_file;
  std::string password;
  std::string password_file;
};

// Files of credentials are read for every request, so that new ones need no restart.
struct Remote {
  std::string url;
  std::string token_file;  // Empty for none.
  std::string ca_file;     // Empty for the system's authorities.
  NameValuePairs headers;  // Names in lower case.
  std::optional<aws::ClientOptions> sigv4;
  std::string token;
  std::string token_type = "Bearer";  // The word before the token in the Authorization header.
  std::optional<BasicAuth> basic;
  ClientTls tls;
  bool own_listener = false;  // As in SendOptions.

  // The kinds of authentication that are set, by their keys in a prometheus.yml.
  std::vector<std::string> Authentications() const;
};

// The region in the URL of a workspace of Amazon Managed Prometheus; empty for any other URL.
std::string WorkspaceRegion(const std::string& url);

// Thread-safe, and it keeps a connection for each thread that calls it at once.
class RemoteClient {
 public:
  // Contacts nothing. Files of credentials that cannot be read are refused now, rather than at the first
  // request.
  static Result<std::unique_ptr<RemoteClient>> Open(Remote remote);
  ~RemoteClient();

  // Sends a POST to the URL with `path` after its own. Any status is a response; kUnavailable means that
  // none came, kInvalid that it was too large, and kDenied that there were no credentials to send.
  Result<HttpResponse> Post(std::string_view path, NameValuePairs headers, std::string body, Duration timeout,
                            const std::stop_token& stop = {});

  // The URL without credentials, and without its query, which may hold a key.
  const std::string& name() const;

 private:
  struct State;

  explicit RemoteClient(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace fleetlens
