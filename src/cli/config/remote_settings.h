// The keys with which a prometheus.yml says where a remote is, and how to authenticate to it.
#pragma once

#include <vector>

#include "cli/config/setting.h"
#include "prom/remote.h"

namespace fleetlens {

// Keys only, and no flags: url, headers, basic_auth, authorization, bearer_token, bearer_token_file, sigv4
// and tls_config. The other keys of Prometheus's HTTP client are known too, to be refused or ignored by name.
std::vector<Setting> RemoteSettings(Remote& remote);

Result<std::string> ParseRemoteUrl(std::string_view text);

// A key for the remote's `token` or `token_file`. Several keys can give those, and a second is an error.
Setting TokenSetting(std::string key, const Remote& remote, std::string& target);

// Whether the settings fit together. Call it when all are applied.
Status CheckRemote(const Remote& remote);

// Fills what `options` leaves open.
void InheritAws(aws::ClientOptions& options, const aws::ClientOptions& defaults);

// The same, but that a workspace's URL names the region, and implies SigV4 if nothing else authenticates.
void InheritAws(Remote& remote, const aws::ClientOptions& defaults);

}  // namespace fleetlens
