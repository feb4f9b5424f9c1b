// Slurm's own files, as the agent and doctor read them, and `scontrol show config`. The parts are slurm.conf,
// gres.conf, cgroup.conf and lab.conf, which the others can include.
#include <array>

#include "base/file.h"
#include "fuzz/jobs_and_clues.h"
#include "setup/doctor/slurm_files.h"
#include "slurm/conf.h"
#include "slurm/gres_conf.h"

namespace fleetlens {
namespace {

constexpr auto kFiles =
    std::to_array<std::string_view>({"slurm.conf", "gres.conf", "cgroup.conf", "lab.conf"});

// It takes a slash to name a file elsewhere. A backslash can join the word from two lines.
bool MayIncludeOtherFolders(std::string_view input, std::span<const std::string> parts) {
  return input.contains('/') && std::ranges::any_of(parts, [](const std::string& part) {
           const std::string text = ToLower(DecodeText(part));
           return text.contains("include") || text.contains('\\');
         });
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::vector<std::string> parts = Parts(input, kFiles.size());
  if (const auto shown = slurm::ParseShownConfig(parts[0]); Accepted(shown))
    Require(!shown->name.empty(), "a controller's cluster has a name");
  if (HasWideHostlist(input) || MayIncludeOtherFolders(input, parts)) return;

  for (size_t i = 0; i < kFiles.size(); ++i) WriteScratch(kFiles[i], parts[i]);
  const std::string path = JoinPath(ScratchFolder(), kFiles[0]);
  if (const auto settings = slurm::ReadConf(path); Accepted(settings))
    Require(IsValidUtf8(settings->name), "a cluster's name is valid UTF-8");
  Accepted(doctor::ReadSlurmFiles(path, std::vector<std::string>{"n1"}));
  if (const auto order = slurm::ReadGpuOrder(path, "n1"); Accepted(order)) {
    constexpr std::array kMinors = {2, 0, 3, 1};
    const auto indices = slurm::SlurmIndices(*order, kMinors);
    for (const std::optional<int> index : indices)
      Require(!index || std::ranges::count(indices, index) == 1, "no two GPUs have one index");
  }
}

}  // namespace fleetlens
