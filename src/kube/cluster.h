// Pods and nodes in the terms that we have for any scheduler.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kube/objects.h"
#include "model/node.h"
#include "model/workload.h"

namespace fleetlens::kube {

// Whether the pod is part of the machinery: our own, a DaemonSet's, a static or a critical one, or in one of
// these namespaces. One that asks for accelerators never is.
bool IsSystemPod(const PodObject& pod, std::span<const std::string> ignored_namespaces);

// It has a node's resources, or is waiting for them.
inline bool IsLive(const PodObject& pod) { return !pod.ending && !pod.meta.gone; }

// `node` is the pod's, and null if it has none or that is not known.
PodRequests RequestsOf(const PodObject& pod, const NodeObject* node);
void AddToWorkload(const PodObject& pod, const NodeObject* node, Time now, Workload& workload);

// For a workload of the kind "Job". `job` is absent if it is gone or cannot be read.
void AddToWorkload(const std::optional<OwnerObject>& job, Workload& workload);

// `pods` are those on it that are not the system's.
SchedulerNode SchedulerNodeOf(const NodeObject& node, std::span<const PodObject* const> pods, Time now);

// For a node that has an instance id.
Clue SightingOf(const NodeObject& node, std::span<const PodObject* const> pods, Time now);

}  // namespace fleetlens::kube
