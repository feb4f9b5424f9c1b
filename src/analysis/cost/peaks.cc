#include "analysis/cost/peaks.h"

#include <algorithm>

#include "analysis/attribution.h"
#include "analysis/cost/holding.h"
#include "base/bytes.h"

namespace fleetlens {
namespace {

using Figure = std::optional<double>;

// Less than these comes from the system's own housekeeping.
constexpr double kLeastDiskBytes = 100 * kMiB;
constexpr double kLeastFabricBytes = 10 * kMiB;
// A program that merely opens a GPU takes a few hundred MiB of it.
constexpr double kLeastDeviceUtilization = 0.05;
constexpr double kLeastDeviceMemoryBytes = kGiB;

// One node of the run.
struct Node {
  const Job& job;
  const NodeShare& share;
  const NodeUsage& usage;
  const PriceList& prices;
  double seconds = 0;
  std::vector<const Tenancy*> tenancies;

  // Null unless it was observed for long enough.
  const Track* Covered(const Tracks& tracks, Signal signal) const {
    const auto found = tracks.find(signal);
    return found != tracks.end() && found->second.total.seconds >= kLeastCoverage * seconds ? &found->second
                                                                                            : nullptr;
  }

  const Track* OwnOrNode(Signal own, Signal node) const {
    const Track* track = Covered(usage.tracks, own);
    return track == nullptr && share.whole ? Covered(usage.tracks, node) : track;
  }

  // Whether the counters rose by `least` together; nothing if they did not and were not watched throughout.
  std::optional<bool> Moved(std::initializer_list<Signal> signals, double least) const {
    double amount = 0;
    bool covered = false;
    for (const Signal signal : signals) {
      if (const auto found = usage.tracks.find(signal); found != usage.tracks.end())
        amount += found->second.total.amount;
      covered |= Covered(usage.tracks, signal) != nullptr;
    }
    return amount >= least || covered ? std::optional(amount >= least) : std::nullopt;
  }
};

Figure MeasuredCpus(const Node& node) {
  const Track* track = node.OwnOrNode(Signal::kJobCpuTime, Signal::kNodeCpuTime);
  if (track == nullptr) return std::nullopt;
  Figure peak = track->total.mean();
  for (const Integral& cell : track->timeline.cells) peak = std::max(peak, cell.mean());
  return peak;
}

// CloudWatch sees only the instance, so its figure is the run's only if the run had all the CPUs.
Figure CloudWatchCpus(const Node& node) {
  const Figure held = HeldOn(node.share, node.job).cpus;
  Figure peak;
  for (const Tenancy* tenancy : node.tenancies) {
    const Hardware hardware = node.prices.HardwareOf(tenancy->instance_type);
    const Figure size = SizeOf(*tenancy, hardware).cpus;
    if (!tenancy->cloudwatch_cpu_peak || !size || (!node.share.whole && held < size)) return std::nullopt;
    const double vcpus = hardware.vcpus ? *hardware.vcpus : *size;
    peak = std::max(peak, Figure(std::min(*tenancy->cloudwatch_cpu_peak * vcpus, *size)));
  }
  return peak;
}

Figure MemoryBytes(const Node& node) {
  const Track* track = node.OwnOrNode(Signal::kJobMemory, Signal::kNodeMemoryUsed);
  if (track == nullptr) return std::nullopt;
  const auto between_samples = node.usage.tracks.find(Signal::kJobMemoryPeak);
  return std::max(track->peak, between_samples != node.usage.tracks.end() ? between_samples->second.peak : 0);
}

// Takes the node's devices into `peaks`, and says whether all of them were measured.
bool AddAccelerators(const Node& node, AcceleratorPeaks& peaks) {
  const std::vector<HeldDevice> devices = HeldDevices(node.share, node.usage);
  if (devices.empty()) return node.usage.observed_seconds > 0 && !(HeldOn(node.share, node.job).gpus > 0);
  int used = 0;
  bool opened = false;
  for (const HeldDevice& device : devices) {
    if (device.usage == nullptr) return false;
    const Track* utilization = node.Covered(device.usage->tracks, Signal::kDeviceUtilization);
    const Track* memory = node.Covered(device.usage->tracks, Signal::kDeviceMemoryUsed);
    if (utilization == nullptr) return false;
    peaks.whole_gpus &= device.share == 1 && KindOf(device.usage->device) == DeviceKind::kGpu;
    opened |= device.usage->had_process;
    if (utilization->peak < kLeastDeviceUtilization &&
        (memory == nullptr || memory->peak < kLeastDeviceMemoryBytes)) {
      continue;
    }
    ++used;
    peaks.utilization = std::max(peaks.utilization, utilization->total.mean().value_or(0));
    peaks.memory_bytes = memory != nullptr && peaks.memory_bytes
                             ? Figure(std::max(*peaks.memory_bytes, memory->peak))
                             : std::nullopt;
  }
  // Pods that follow one another have more devices between them than the run ever held.
  const int held =
      !node.share.pods.empty() && node.share.gpus ? *node.share.gpus : static_cast<int>(devices.size());
  peaks.held = std::max(peaks.held, held);
  // A program that opens an accelerator is unlikely to start without one.
  peaks.used = std::max({peaks.used, std::min(used, held), opened ? 1 : 0});
  return true;
}

bool UsedLocalNvme(const Node& node) {
  if (const auto moved = node.Moved({Signal::kInstanceStoreBytes}, kLeastDiskBytes)) return *moved;
  return std::ranges::any_of(node.tenancies, [&](const Tenancy* tenancy) {
    if (HardwareOf(tenancy->instance_type).local_nvme != true) return false;
    if (tenancy->cloudwatch_local_disk_bytes) return *tenancy->cloudwatch_local_disk_bytes >= kLeastDiskBytes;
    return node.Moved({Signal::kDiskReadBytes, Signal::kDiskWrittenBytes}, kLeastDiskBytes).value_or(true);
  });
}

bool UsedEfa(const Node& node) {
  if (const auto moved =
          node.Moved({Signal::kFabricReceivedBytes, Signal::kFabricSentBytes}, kLeastFabricBytes)) {
    return *moved;
  }
  // Our agent, which alone measures jobs, would have reported an adapter. One node has nobody to talk to.
  if (node.Covered(node.usage.tracks, Signal::kJobCpuTime) != nullptr || node.job.shares.size() < 2)
    return false;
  return std::ranges::any_of(
      node.tenancies, [](const Tenancy* tenancy) { return HardwareOf(tenancy->instance_type).efa != false; });
}

void RaiseIfKnown(Figure& highest, Figure value) {
  highest = highest && value ? std::max(highest, value) : std::nullopt;
}

}  // namespace

Peaks PeaksOf(const Job& job, const Usage& usage, std::span<const Tenancy> tenancies, const PriceList& prices,
              TimeSpan held) {
  if (job.shares.empty()) return {};
  std::map<std::string_view, std::vector<const Tenancy*>> by_node;
  for (const Tenancy& tenancy : tenancies) by_node[tenancy.share.node].push_back(&tenancy);

  static const NodeUsage kUnobserved;
  Peaks peaks{.cpus = 0, .memory_bytes = 0};
  AcceleratorPeaks accelerators;
  bool accelerators_measured = true;
  for (const NodeShare& share : job.shares) {
    const auto found = usage.nodes.find(share.node);
    const Node node{.job = job,
                    .share = share,
                    .usage = found == usage.nodes.end() ? kUnobserved : found->second,
                    .prices = prices,
                    .seconds = Seconds(HeldTime(share, held)),
                    .tenancies = by_node[share.node]};
    const Figure measured = MeasuredCpus(node);
    RaiseIfKnown(peaks.cpus, measured ? measured : CloudWatchCpus(node));
    peaks.cpus_from_cloudwatch |= !measured;
    RaiseIfKnown(peaks.memory_bytes, MemoryBytes(node));
    accelerators_measured &= AddAccelerators(node, accelerators);
    peaks.local_nvme |= UsedLocalNvme(node);
    peaks.efa |= UsedEfa(node);
  }
  peaks.cpus_from_cloudwatch &= peaks.cpus.has_value();
  if (accelerators_measured && accelerators.held > 0) peaks.accelerators = accelerators;
  return peaks;
}

}  // namespace fleetlens
