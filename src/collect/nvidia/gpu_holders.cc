#include "collect/nvidia/gpu_holders.h"

#include <algorithm>

#include "base/text.h"

namespace fleetlens {
namespace {

// What an id says. It has one of the first three.
struct GpuName {
  std::string_view uuid;
  std::optional<uint32_t> minor;
  std::string_view mig_uuid;
  std::optional<uint32_t> instance;
};

// NVIDIA's network cards are resources of nvidia.com too.
bool IsGpuResource(std::string_view resource) {
  return resource.starts_with("nvidia.com/gpu") || resource.starts_with("nvidia.com/mig-") ||
         resource == "gpu.nvidia.com";
}

std::optional<GpuName> ParseGpuId(std::string_view id) {
  id = Cut(Cut(id, "::").first, "/vgpu").first;
  if (id.starts_with("GPU-")) return GpuName{.uuid = id};
  if (id.starts_with("MIG-GPU-")) {
    ConsumePrefix(id, "MIG-");
    const auto [uuid, numbers] = Cut(id, "/");
    const auto instance = ParseNumber<uint32_t>(Cut(numbers, "/").first);
    return instance ? std::optional(GpuName{.uuid = uuid, .instance = instance}) : std::nullopt;
  }
  if (id.starts_with("MIG-")) return GpuName{.mig_uuid = id};
  if (!ConsumePrefix(id, "nvidia")) return std::nullopt;
  const auto [minor, instance] = Cut(id, "/gi");
  const GpuName name{.minor = ParseNumber<uint32_t>(minor), .instance = ParseNumber<uint32_t>(instance)};
  return name.minor && (name.instance || minor == id) ? std::optional(name) : std::nullopt;
}

void AddPlaces(const GpuName& name, const GpuReading& gpu, std::vector<GpuPlace>& places) {
  const bool this_gpu = name.minor ? name.minor == gpu.minor : !name.uuid.empty() && name.uuid == gpu.uuid;
  if (this_gpu && !name.instance && gpu.parts.empty()) places.emplace_back(gpu.index, std::nullopt);
  for (const GpuPart& part : gpu.parts) {
    if (this_gpu ? !name.instance || name.instance == part.instance
                 : std::ranges::count(part.mig_uuids, name.mig_uuid) > 0) {
      places.emplace_back(gpu.index, part.instance);
    }
  }
}

}  // namespace

Holdings<GpuPlace> HoldersOfGpus(const kube::DeviceGrants& grants, const GpuReport& report) {
  Holdings<GpuPlace> holdings;
  for (const kube::DeviceGrant& grant : grants) {
    // A site can rename the resource, so the id alone decides. A claim's name is its driver's own affair.
    std::vector<GpuPlace> places;
    if (const auto name = grant.claimed ? std::nullopt : ParseGpuId(grant.device_id)) {
      for (const GpuReading& gpu : report.gpus) AddPlaces(*name, gpu, places);
      for (const GpuReading& gpu : report.lost) AddPlaces(*name, gpu, places);
    }
    for (const GpuPlace& place : places) holdings.holders[place].insert(grant.holder);
    if (places.empty() && IsGpuResource(grant.resource)) ++holdings.unmatched[grant.resource];
  }
  return holdings;
}

}  // namespace fleetlens
