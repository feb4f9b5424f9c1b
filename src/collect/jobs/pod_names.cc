#include "collect/jobs/pod_names.h"

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr size_t kUidLength = 36;
constexpr size_t kStaticUidLength = 32;  // A static pod's is a hash of its file.

}  // namespace

bool IsPodRoot(std::string_view folder) {
  return folder == "kubepods" || folder == "kubepods.slice" || folder.ends_with("-kubepods.slice");
}

bool IsQosFolder(std::string_view folder) {
  return folder == "burstable" || folder.ends_with("kubepods-burstable.slice") || folder == "besteffort" ||
         folder.ends_with("kubepods-besteffort.slice");
}

std::optional<std::string> PodOfFolder(std::string_view folder) {
  // A runtime on the cgroupfs driver under a kubelet on systemd's makes "SLICE:RUNTIME:CONTAINER" one folder.
  folder = Cut(folder, ":").first;
  const bool slice = folder.ends_with(".slice") && folder.contains("kubepods-");
  if (slice) folder.remove_prefix(folder.rfind('-') + 1);
  if (!ConsumePrefix(folder, "pod")) return std::nullopt;
  const std::string_view uid = TakeWhile(folder, "0123456789abcdef-_");
  if (folder != (slice ? ".slice" : "") || (uid.size() != kUidLength && uid.size() != kStaticUidLength))
    return std::nullopt;
  return ReplaceAll(std::string(uid), "_", "-");
}

// Paths are relative to the reader's cgroup namespace, so from within a pod they are like "/../../podUID/ID",
// and only the pod's own folder is sure to be there. The outermost counts, as a pod may run a kubelet.
std::optional<std::string> PodOfProcess(std::string_view cgroups) {
  while (cgroups.contains('\n')) {
    for (const std::string_view folder : Split(TakeLine(cgroups), "/")) {
      if (auto uid = PodOfFolder(folder)) return uid;
    }
  }
  return std::nullopt;
}

}  // namespace fleetlens
