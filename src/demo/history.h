// Takes the simulated past through a real server, under the simulation's clock.
#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "demo/cluster.h"
#include "demo/simulated_scheduler.h"
#include "server/server.h"

namespace fleetlens::demo {

constexpr Duration kCoarseInterval = 5min;  // Between the samples of all but the last two hours.
// The live samples start this long before the present, so that whoever is sent them has rates at once.
constexpr Duration kHeadStart = 45s;

// Brings the cluster, and a server that is not serving yet, up to kHeadStart before the present. It gives up,
// with no error, once `interrupted` says so.
Status LoadHistory(Cluster& cluster, Server& server, SimulatedScheduler& scheduler,
                   const std::function<bool()>& interrupted);

// Hands the server a remote write body, as an agent's request would.
Status Deliver(Server& server, std::string samples, Time now);

}  // namespace fleetlens::demo
