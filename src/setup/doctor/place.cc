#include "setup/doctor/place.h"

#include <algorithm>

#include "base/file.h"
#include "base/process.h"

namespace fleetlens::doctor {

bool IsServiceEnabled(const std::string& rootfs, std::string_view service) {
  // The entry is a link with an absolute target, which leads nowhere below another root.
  const auto units = ListFolder(JoinPath(rootfs, "etc/systemd/system/multi-user.target.wants"));
  return units && std::ranges::count(*units, fmt::format("fleetlens-{}.service", service)) > 0;
}

bool LooksLikeComputeNode(const CollectOptions& options, std::string_view slurm_conf) {
  const std::string cfnconfig = JoinPath(options.roots.rootfs, "etc/parallelcluster/cfnconfig");
  return !GetEnv("SLURMD_NODENAME").empty() || slurm_conf.contains("/conf-cache/") ||
         ReadTextFile(cfnconfig).value_or("").contains("=ComputeFleet");
}

Place DecidePlace(const PlaceFacts& facts) {
  // One config often serves a whole cluster, so it counts only where systemd has not been told.
  const bool installed = facts.server.enabled || facts.agent.enabled;
  const auto belongs = [&](std::string_view name, const ServiceSigns& signs) {
    if (!facts.named.empty()) return std::ranges::count(facts.named, name) > 0;
    return installed ? signs.enabled : signs.has_data || signs.configured;
  };
  Place place{.server = belongs("server", facts.server), .agent = belongs("agent", facts.agent)};
  if (facts.named.empty() && facts.runs_jobs) {
    place.agent = true;
    place.server = facts.server.enabled || (!installed && facts.server.has_data);
  }
  // In doubt it is one, since thousands of them could ask Slurm at once.
  place.compute = facts.runs_jobs || (place.agent && !place.server);
  return place;
}

}  // namespace fleetlens::doctor
