// How a device's series name the containers that hold it.
//
// Whatever the metric, a sum over a device's series is the device's figure. With one holder, a series has its
// `namespace`, `pod` and `container`. With n holders, an amount is given n times, each an n-th with those
// labels and `shared_by="n"`, from any of which a reader gets the whole again. A state cannot be divided, and
// is given once without them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kube/pod_resources.h"
#include "prom/metric_set.h"

namespace fleetlens {

constexpr std::string_view kGpuPodShareName = "fleetlens_gpu_pod_share";
constexpr std::string_view kCorePodShareName = "fleetlens_neuroncore_pod_share";

using Holders = std::set<kube::ContainerName>;

enum class Figure : uint8_t {
  kState,   // Like a temperature, a limit or a count of faults.
  kAmount,  // Like utilisation, memory or power.
};

// What the kubelet's grants mean for one kind of device.
template <typename Device>
struct Holdings {
  std::map<Device, Holders> holders;
  std::map<std::string, int> unmatched;  // By resource: grants of this kind that name no device that we know.

  const Holders& Of(const Device& device) const {
    static const Holders kNobody;
    const auto found = holders.find(device);
    return found == holders.end() ? kNobody : found->second;
  }
};

// Each of these two leaves `labels` as it found them.
void AddForHolders(const Metric& metric, std::vector<Label>& labels, double value, Figure figure,
                   const Holders& holders, MetricSet& out);
// For each holder, its part of the device.
void AddShares(const Metric& metric, std::vector<Label>& labels, const Holders& holders, MetricSet& out);

void AddUnmatched(const std::map<std::string, int>& unmatched, MetricSet& out);

// For a reader that does not add parts up: copies `metrics` to `whole`, with one series that names no pod in
// place of the parts of each amount. If no device is shared it copies nothing, and returns false.
bool JoinSharedParts(const MetricSet& metrics, MetricSet& whole);

}  // namespace fleetlens
