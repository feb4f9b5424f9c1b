#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "net/http.h"

namespace fleetlens {

struct Url {
  std::string host;
  std::string path;
  std::string display;  // The whole of it but for any user and password, for messages.
  std::string port;     // The scheme's, if it names none.
};

// Accepts http and https only.
Result<Url> ParseUrl(const std::string& text);

// For showing a URL, whose query may hold a key.
std::string_view WithoutQuery(std::string_view url);

// How long a response asks to be left alone; zero if it does not.
Duration RetryAfter(const HttpResponse& response, Time now);

// What AWS's Signature Version 4 is made from. libcurl makes it, and gets it right for a body in memory and
// a URL that needs no escaping or sorting.
struct SigningKey {
  std::string region;
  std::string service;
  std::string access_key_id;
  std::string secret_access_key;
};

struct ClientTls {
  std::string certificate_file;  // With its key, to prove who we are. Empty for none.
  std::string key_file;
  std::string server_name;  // The name to ask for and to verify, if it is not the URL's.
  bool skip_verification = false;
  bool needs_1_3 = false;

  // Each in place of its file. A key must not be written to one for our sake.
  std::string certificate_pem;
  std::string key_pem;
};

struct SendOptions {
  Duration timeout{};
  bool direct = false;  // Whether to ignore the proxy variables.
  std::string ca_file;  // Empty for the system's certificates.
  std::optional<SigningKey> signing_key;
  bool own_listener = false;  // This very process holds the port, so its certificate has nothing to prove.
  ClientTls tls;
  std::optional<std::pair<std::string, std::string>> login;  // A user and a password, for the Basic scheme.
  std::string ca_pem;                                        // In place of `ca_file`.
  std::string proxy;  // A URL to go through, in place of the proxy variables'.

  // If set, the body of a 200 goes here in pieces as it comes, of any length, and not into the response. The
  // first piece is empty, and tells that the headers are in. Returning false ends the request, which is no
  // failure.
  std::function<bool(std::string_view piece)> on_body;

  // If set, the request goes to this Unix socket, in HTTP/2 from the first byte as gRPC wants it, and on a
  // connection of its own. Trailers count among the response's headers.
  std::string grpc_socket;
};

// Keeps its connection open between requests. Not thread-safe.
//
// It follows no redirect, since a credential belongs to one target. The usual proxy variables apply,
// except to loopback.
class HttpClient {
 public:
  HttpClient();

  // Any status is a response; kUnavailable means that none came, and kInvalid that it was too large.
  Result<HttpResponse> Send(const HttpRequest& request, Duration timeout, const std::stop_token& stop = {});

  Result<HttpResponse> Send(const HttpRequest& request, const SendOptions& options,
                            const std::stop_token& stop = {});

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  // `ended` says that a callback has cut the transfer short on purpose.
  Status Perform(const std::stop_token& stop, const bool& ended);

  Handle easy_;
  Handle multi_;
};

}  // namespace fleetlens
