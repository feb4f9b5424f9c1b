#include "collect/neuron/core_use.h"

#include <set>

namespace fleetlens::neuron {
namespace {

std::optional<double> UtilizationOf(const Runtime& runtime, int core) {
  const auto found = runtime.utilization.find(core);
  return found == runtime.utilization.end() ? std::nullopt : found->second;
}

std::optional<double> MemoryOf(const Runtime& runtime, int core) {
  const auto found = runtime.core_memory.find(core);
  return found == runtime.core_memory.end() ? std::nullopt : found->second.total;
}

std::set<int> CoresWithModels(const Runtime& runtime, const std::optional<Hardware>& hardware) {
  std::set<int> cores;
  if (!hardware) return cores;
  for (const ModelPlace& place : runtime.models) {
    if (place.core < hardware->cores_per_device)
      cores.insert(place.device * hardware->cores_per_device + place.core);
  }
  return cores;
}

std::optional<double> Plus(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::optional(*a + *b) : std::nullopt;
}

CoreUse UseOf(int core, const std::vector<Runtime>& runtimes, const std::vector<std::set<int>>& models,
              bool unfiltered) {
  CoreUse used{0, 0};    // Over the runtimes that use the core.
  CoreUse unused{0, 0};  // Over the others: 0, unless one of them leaves it open.
  bool any = false;
  for (size_t i = 0; i < runtimes.size(); ++i) {
    const Runtime& runtime = runtimes[i];
    const auto utilization = UtilizationOf(runtime, core);
    const auto memory = MemoryOf(runtime, core);
    if (utilization > 0 || memory > 0 || models[i].contains(core)) {
      any = true;
      used.utilization = Plus(used.utilization, utilization);
      used.memory_bytes = Plus(used.memory_bytes, memory);
      if (runtime.pid) used.pids.push_back(*runtime.pid);
    } else {
      // Without memory on a core, a runtime cannot be working there.
      if (!utilization && !memory) unused.utilization.reset();
      if (!memory) unused.memory_bytes.reset();
    }
  }
  if (!any) return unfiltered ? unused : CoreUse();
  // The periods of two runtimes are not quite the same, so their shares can add up to more than all.
  if (used.utilization > 1) used.utilization = 1;
  return used;
}

}  // namespace

std::map<int, CoreUse> UseOfCores(const Report& report, const std::optional<Hardware>& hardware,
                                  bool unfiltered) {
  std::map<int, CoreUse> cores;
  for (int core = 0; hardware && core < hardware->devices * hardware->cores_per_device; ++core)
    cores.try_emplace(core);
  if (!report.runtimes) return cores;

  std::vector<std::set<int>> models;
  for (const Runtime& runtime : *report.runtimes) {
    for (const auto& [core, ratio] : runtime.utilization) cores.try_emplace(core);
    for (const auto& [core, memory] : runtime.core_memory) cores.try_emplace(core);
    models.push_back(CoresWithModels(runtime, hardware));
  }
  for (auto& [core, use] : cores) use = UseOf(core, *report.runtimes, models, unfiltered);
  return cores;
}

}  // namespace fleetlens::neuron
