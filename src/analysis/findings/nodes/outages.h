// Nodes that are down or silent, and a scheduler or a Prometheus that does not answer.
#pragma once

#include <optional>
#include <string>

#include "model/finding.h"
#include "model/node.h"

namespace fleetlens {

// The scheduler has powered it down, or is powering it up or down.
bool IsOff(const SchedulerNode& node);
bool IsRebooting(const SchedulerNode& node);

// The scheduler has noticed that it is dead, so that its silence is no news.
bool IsUnresponsive(const SchedulerNode& node);

// These are ongoing, and have no instance. The first gives nothing for a node that is in service, or merely
// off.
std::optional<Finding> NodeDown(const SchedulerNode& node, TimeSpan span, bool kubernetes = false);
Finding NodeSilent(const std::string& node, TimeSpan span);
Finding SchedulerUnreachable(const std::string& error, TimeSpan span, bool kubernetes = false);
Finding SeriesUnreachable(const std::string& error, TimeSpan span);

}  // namespace fleetlens
