#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "collect/collect_options.h"
#include "collect/collector.h"
#include "kube/pod_resources.h"

namespace fleetlens {

// How long the kubelet's last answer stands while it gives no other. That outlasts a restart, during which
// pods keep running and none can start.
constexpr Duration kGrantsLife = 1min;

using GrantLister = std::function<Result<kube::DeviceGrants>(const std::stop_token&)>;

// Each collection leaves in `grants` what the kubelet last said, or nothing if that is too old, for the
// collectors of devices that run after it. `grants` must outlive it.
//
// The kubelet is asked by a thread of its own, which starts only once the socket is there, so a collection
// does not wait. Without `list`, it is asked through the socket.
std::unique_ptr<Collector> MakeKubeletCollector(const KubeletOptions& options, kube::DeviceGrants& grants,
                                                GrantLister list = nullptr);

}  // namespace fleetlens
