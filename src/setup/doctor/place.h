// What this machine is for, and so which checks apply.
#pragma once

#include <string>
#include <vector>

#include "collect/collect_options.h"

namespace fleetlens::doctor {

// What suggests that one of our two services belongs here.
struct ServiceSigns {
  bool enabled = false;     // In systemd.
  bool configured = false;  // The file of --config has its section.
  bool has_data = false;    // It has run here.
};

struct PlaceFacts {
  std::vector<std::string> named;  // By --for: "server", "agent" or "client". They overrule the signs.
  ServiceSigns server;
  ServiceSigns agent;
  bool runs_jobs = false;
};

struct Place {
  bool server = false;
  bool agent = false;
  bool compute = false;  // Jobs run here, or may.

  bool operator==(const Place&) const = default;
};

// `service` is "server" or "agent".
bool IsServiceEnabled(const std::string& rootfs, std::string_view service);

// Signs of a compute node other than its name in slurm.conf, which on a cloud need not be the host's.
bool LooksLikeComputeNode(const CollectOptions& options, std::string_view slurm_conf);

Place DecidePlace(const PlaceFacts& facts);

}  // namespace fleetlens::doctor
