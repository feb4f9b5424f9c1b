#include "analysis/cost/holding.h"

#include <algorithm>
#include <cmath>

namespace fleetlens {
namespace {

template <typename T>
std::optional<double> Part(std::optional<T> amount, double parts = 1) {
  return amount ? std::optional(static_cast<double>(*amount) / parts) : std::nullopt;
}

}  // namespace

Resources ResourcesOf(const PodRequests& requests) {
  const auto if_asked = [](double amount) { return amount > 0 ? std::optional(amount) : std::nullopt; };
  return {.cpus = if_asked(requests.cpus),
          .memory_bytes = if_asked(requests.memory_bytes),
          .gpus = requests.accelerators};
}

Resources HeldOn(const NodeShare& share, const Job& job) {
  if (!share.pods.empty()) return ResourcesOf(PeakRequests(share.pods));
  const double nodes = std::max({static_cast<int>(job.shares.size()), job.node_count.value_or(1), 1});
  Resources held{
      .cpus = share.cpus ? Part(share.cpus) : Part(job.cpus, nodes),
      .memory_bytes = share.memory_bytes ? Part(share.memory_bytes) : Part(job.memory_bytes, nodes),
      .gpus = share.gpus ? Part(share.gpus) : Part(job.gpus, nodes)};
  if (held.memory_bytes == 0) held.memory_bytes.reset();  // Slurm's way to say "no limit".
  if (!share.grants.empty()) {
    held.gpus = 0;
    for (const GpuGrant& grant : share.grants) *held.gpus += grant.share;
  }
  return held;
}

Resources SizeOf(const Tenancy& tenancy, const Hardware& hardware) {
  Resources size{.cpus = Part(hardware.vcpus), .memory_bytes = Part(hardware.memory_bytes)};
  // An instance's fraction of a GPU is one GPU to its scheduler.
  if (hardware.accelerators > 0) size.gpus = std::ceil(*hardware.accelerators);
  if (const std::optional<SchedulerNode>& node = tenancy.node) {
    if (node->cpus > 0) size.cpus = node->cpus;
    if (node->memory_bytes > 0) size.memory_bytes = static_cast<double>(node->memory_bytes);
    if (node->gpus > 0) size.gpus = node->gpus;
  }
  return size;
}

}  // namespace fleetlens
