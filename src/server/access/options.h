// How the server is reached, and who may do what. docs/access.md explains each choice.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/ip_network.h"

namespace fleetlens {

struct ProxyOptions {
  std::vector<IpNetwork> addresses;
  std::string secret_file;
  std::string user_header = "x-forwarded-user";  // In lower case.
  std::string domain;                            // Of e-mail addresses that stand for local user names.
};

struct AccessOptions {
  // Any of these, or a trusted proxy, is a choice of who may read.
  bool anonymous = false;
  bool require_token = false;
  std::string htpasswd;
  bool munge = false;

  std::string munge_socket;  // Empty for munged's usual one.
  ProxyOptions proxy;
  std::vector<std::string> admins;    // Other users are viewers.
  std::optional<bool> own_jobs_only;  // If not set, as Slurm's PrivateData says.
  Duration session_lifetime = 12h;
  std::vector<std::string> host_names;  // The server's other names, in lower case.
  std::string base_path;                // Empty, or like /fleetlens.

  bool has_users() const { return !htpasswd.empty() || munge || !proxy.addresses.empty(); }
  bool readers_chosen() const { return anonymous || require_token || has_users(); }

  // Someone else keeps the token files there. If empty, the server does, with its data.
  std::string token_folder;

  const std::string& TokenFolder(const std::string& data_folder) const {
    return token_folder.empty() ? data_folder : token_folder;
  }
};

// Refuses options that contradict each other, and listening beyond loopback with no choice of readers.
Status CheckAccessOptions(const AccessOptions& options, std::string_view listen_host);

}  // namespace fleetlens
