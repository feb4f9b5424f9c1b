#include <algorithm>
#include <limits>

#include "base/text.h"
#include "server/api/handlers.h"
#include "server/api/json.h"
#include "server/discovery.h"

namespace fleetlens {
namespace {

constexpr int kAgentPort = 9470;

Json TargetGroupJson(const ScrapeTarget& target, int port, const std::string& cluster) {
  const NameValuePairs known = {{"node", target.node},
                                {"cluster", cluster},
                                {"instance_id", target.instance_id},
                                {"instance_type", target.instance_type},
                                {"group", target.group},
                                {"partition", Join(target.partitions, ",")}};
  Json labels = Json::object();
  for (const auto& [name, value] : known) {
    if (!value.empty()) labels[name] = value;
  }
  const std::string address = FormatListenAddress({target.host, static_cast<uint16_t>(port)});
  return {{"targets", Json::array({address})}, {"labels", std::move(labels)}};
}

}  // namespace

Result<HttpResponse> ListScrapeTargets(const Call& call) {
  ASSIGN_OR_RETURN(const int port,
                   call.parameters.Count("port", kAgentPort, std::numeric_limits<uint16_t>::max()));
  const std::vector<std::string> partitions = call.parameters.List("partition");
  const std::vector<std::string> groups = call.parameters.List("group");
  ASSIGN_OR_RETURN(auto targets, call.services.ledger.Read([&](Database& database) {
    return LoadScrapeTargets(database, call.now);
  }));
  std::erase_if(targets, [&](const ScrapeTarget& target) {
    return (!partitions.empty() &&
            std::ranges::find_first_of(partitions, target.partitions) == partitions.end()) ||
           (!groups.empty() && std::ranges::count(groups, target.group) == 0);
  });
  return JsonReply(ToArray(targets, [&](const ScrapeTarget& target) {
    return TargetGroupJson(target, port, call.scheduler.cluster);
  }));
}

}  // namespace fleetlens
