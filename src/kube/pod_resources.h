// The kubelet's pod-resources API, which tells what devices each container on its node was given.
#pragma once

#include <compare>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::kube {

constexpr std::string_view kUsualKubeletSocket = "/var/lib/kubelet/pod-resources/kubelet.sock";

// The API knows pods by name alone, and has no UIDs.
struct ContainerName {
  std::string pod_namespace;
  std::string pod;
  std::string container;

  auto operator<=>(const ContainerName&) const = default;
};

// One device that one container was given.
struct DeviceGrant {
  ContainerName holder;
  std::string resource;   // Like "nvidia.com/gpu". For a claim, its driver, like "gpu.nvidia.com".
  std::string device_id;  // As the device plugin or the driver spells it.
  bool claimed = false;   // Through Dynamic Resource Allocation.

  bool operator==(const DeviceGrant&) const = default;
};

using DeviceGrants = std::vector<DeviceGrant>;

// From the body of an answer to List, with gRPC's frame around it. kInvalid if it is garbled or cut short.
Result<DeviceGrants> DecodePodResources(std::string_view body);

// Asks the kubelet, on a new connection. kUnavailable if it does not answer or refuses.
Result<DeviceGrants> ListPodResources(const std::string& socket, Duration timeout,
                                      const std::stop_token& stop = {});

}  // namespace fleetlens::kube
