// Where a cluster's API server is, and how to prove to it who we are.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/http_client.h"

namespace fleetlens::kube {

constexpr std::string_view kServiceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

// A program that prints a credential, like `aws eks get-token`.
struct ExecPlugin {
  std::string command;  // A path, or a name to look for in PATH.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=value, on top of our own.
  std::string api_version;
  std::string install_hint;
  bool wants_cluster = false;
};

struct Connection {
  std::string url;  // Without a slash at the end.
  SendOptions transport;
  std::string token;
  std::string token_file;  // Read for every request, since it is rotated. It goes before `token`.
  std::optional<ExecPlugin> exec;
};

// `host` and `port` are those of the KUBERNETES_SERVICE_* variables.
Result<Connection> InClusterConnection(const std::string& host, const std::string& port,
                                       const std::string& folder);

// `context` is empty for the current one. Relative paths start from `folder`. Errors never quote a secret.
Result<Connection> ParseKubeconfig(std::string_view text, std::string_view context, std::string_view folder);
Result<Connection> ReadKubeconfig(const std::string& path, std::string_view context);

}  // namespace fleetlens::kube
