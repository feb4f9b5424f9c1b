#include "collect/jobs/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace fleetlens {
namespace {

using enum CgroupVersion;

constexpr size_t kSluidDigits = 13;
constexpr std::string_view kCrockfordDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

std::string_view TakeFolder(std::string_view& path) {
  const auto [folder, rest] = Cut(path, "/");
  path = rest;
  return folder;
}

// `path` starts below a Slurm root.
std::optional<std::string_view> JobKeyBelowRoot(CgroupVersion version, std::string_view path) {
  if (version == kV1 && !IsUserFolder(TakeFolder(path))) return std::nullopt;
  return JobKeyOfFolder(TakeFolder(path));
}

// The outermost job decides, as a job may make cgroups of any name inside its own.
std::optional<std::string_view> JobKeyOfPath(std::string_view path, std::string_view node) {
  while (!path.empty()) {
    const std::string_view folder = TakeFolder(path);
    for (const CgroupVersion version : {kV1, kV2}) {
      const auto key = IsSlurmRoot(version, folder) ? JobKeyBelowRoot(version, path) : std::nullopt;
      if (key) return std::ranges::count(SlurmRootNames(version, node), folder) > 0 ? key : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> SlurmRootNames(CgroupVersion version, std::string_view node) {
  if (version == kV1) return {fmt::format("slurm_{}", node), "slurm"};
  return {fmt::format("{}_slurmstepd.scope", node), "slurmstepd.scope"};
}

bool IsSlurmRoot(CgroupVersion version, std::string_view folder) {
  if (version == kV1) return folder == "slurm" || folder.starts_with("slurm_");
  return folder == "slurmstepd.scope" || folder.ends_with("_slurmstepd.scope");
}

bool IsSluid(std::string_view text) {
  return ConsumePrefix(text, "s") && TakeWhile(text, kCrockfordDigits).size() == kSluidDigits && text.empty();
}

bool IsUserFolder(std::string_view folder) { return ConsumePrefix(folder, "uid_") && IsDigits(folder); }

std::optional<std::string_view> JobKeyOfFolder(std::string_view folder) {
  if (IsSluid(folder) || (ConsumePrefix(folder, "job_") && IsDigits(folder))) return folder;
  return std::nullopt;
}

std::optional<std::string_view> JobKeyOfProcess(std::string_view cgroups, std::string_view node) {
  // Each line is "ID:CONTROLLERS:PATH". On v1, which of them Slurm uses depends on its settings.
  while (cgroups.contains('\n')) {
    const std::string_view path = Cut(Cut(TakeLine(cgroups), ":").second, ":").second;
    if (const auto key = JobKeyOfPath(path, node)) return key;
  }
  return std::nullopt;
}

std::optional<std::string_view> JobIdOfStepTitle(std::string_view title) {
  if (!ConsumePrefix(title, "slurmstepd: [")) return std::nullopt;
  const std::string_view id = TakeWhile(title, "0123456789");
  if (id.empty() || !title.starts_with('.')) return std::nullopt;
  return id;
}

}  // namespace fleetlens
