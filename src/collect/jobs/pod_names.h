// How the kubelet names its cgroups, on v1 and v2 alike, with each of its drivers.
//
//   cgroupfs  kubepods/QOS/podUID/...
//   systemd   kubepods.slice/kubepods-QOS.slice/kubepods-QOS-podUID.slice/...     with _ for - in the UID
//
// QOS is burstable or besteffort; a Guaranteed pod skips that level. With a cgroup root of its own, the
// kubelet starts lower, and systemd puts that root's name before each of the others.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace fleetlens {

constexpr auto kUsualPodRoots = std::to_array<std::string_view>({"kubepods.slice", "kubepods"});

bool IsPodRoot(std::string_view folder);
bool IsQosFolder(std::string_view folder);

// The pod's UID as the API server spells it. Nothing if the folder is no pod's.
std::optional<std::string> PodOfFolder(std::string_view folder);

// The same from the content of /proc/PID/cgroup.
std::optional<std::string> PodOfProcess(std::string_view cgroups);

}  // namespace fleetlens
