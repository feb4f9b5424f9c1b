#include "collect/neuron/core_holders.h"

#include "base/text.h"

namespace fleetlens::neuron {

Holdings<int> HoldersOfCores(const kube::DeviceGrants& grants, const std::optional<Hardware>& hardware) {
  const int per_device = hardware ? hardware->cores_per_device : 0;
  const int all = hardware ? hardware->devices * per_device : 0;
  Holdings<int> holdings;
  for (const kube::DeviceGrant& grant : grants) {
    const std::string& resource = grant.resource;
    const bool device = resource == "aws.amazon.com/neuron" || resource == "aws.amazon.com/neurondevice";
    if (!device && resource != "aws.amazon.com/neuroncore" && resource != "neuron.aws.com") continue;

    const int cores = device ? per_device : 1;
    const auto index = grant.claimed ? std::nullopt : ParseNumber<uint16_t>(grant.device_id);
    if (!index || *index * cores >= all) {
      ++holdings.unmatched[resource];
      continue;
    }
    for (int core = 0; core < cores; ++core) holdings.holders[*index * cores + core].insert(grant.holder);
  }
  return holdings;
}

}  // namespace fleetlens::neuron
