#include "collect/nvidia/gpu_history.h"

#include <algorithm>

#include "base/varint.h"

namespace fleetlens {
namespace {

constexpr std::string_view kFormat = "fleetlens gpu history 1\n";

// Once both sources have been read this long after a sighting, the other one has missed it.
constexpr Duration kPairingPatience = 1min;
constexpr int64_t kMostUnpaired = int64_t{1} << 48U;  // Only damage gives more.

bool Has(const std::vector<GpuReading>& gpus, const std::string& pci_bus_id) {
  return std::ranges::count(gpus, pci_bus_id, &GpuReading::pci_bus_id) > 0;
}

}  // namespace

void GpuHistory::Note(const DriverMessage& message, bool backlog, Time happened, Time now) {
  if (message.sequence < next_sequence_) return;
  next_sequence_ = message.sequence + 1;
  KnownGpu* gpu = Find(message.pci_bus_id);
  if (gpu == nullptr) return;
  if (message.xid.value_or(kFallenOffXid) == kFallenOffXid) gpu->lost = true;
  if (message.xid) Count(*gpu, *message.xid, backlog ? Source::kBacklog : Source::kLog, happened, now);
}

void GpuHistory::Note(const GpuReport& report, bool log_works, Time now) {
  for (const auto* readings : {&report.gpus, &report.lost}) {
    for (const GpuReading& reading : *readings) {
      KnownGpu* gpu = Find(reading.pci_bus_id);
      if (gpu == nullptr) continue;
      gpu->index = reading.index;
      gpu->uuid = reading.uuid;
      gpu->name = reading.name;
      gpu->lost = readings == &report.lost;
    }
  }
  NoteLosses(report);
  for (const XidEvent& event : report.xids) {
    if (KnownGpu* gpu = Find(event.pci_bus_id)) Count(*gpu, event.xid, Source::kEvent, now, now);
  }
  for (auto& [address, gpu] : gpus_) {
    for (auto& [xid, tally] : gpu.xids) {
      if (log_works && now - tally.sighted > kPairingPatience) tally.unpaired = 0;
    }
  }
}

KnownGpu* GpuHistory::Find(const std::string& pci_bus_id) {
  if (pci_bus_id.empty() || (gpus_.size() >= kMostGpus && !gpus_.contains(pci_bus_id))) return nullptr;
  return &gpus_[pci_bus_id];
}

// A lost GPU mostly has nothing but its index, and after NVML is started again not even that.
void GpuHistory::NoteLosses(const GpuReport& report) {
  std::vector<uint32_t> unclaimed;
  for (const GpuReading& reading : report.lost) {
    if (reading.pci_bus_id.empty()) unclaimed.push_back(reading.index);
  }
  // A GPU that the agent may not use is in neither list, and cannot be told from one that has vanished.
  const bool some_hidden = !report.status && report.status.error().code == ErrorCode::kDenied;
  std::vector<KnownGpu*> nameless;
  for (auto& [address, gpu] : gpus_) {
    if (Has(report.gpus, address) || Has(report.lost, address)) continue;
    if (!gpu.index) {
      if (gpu.lost) nameless.push_back(&gpu);
    } else if (std::erase(unclaimed, *gpu.index) > 0 || !some_hidden) {
      gpu.lost = true;
    }
  }
  // Both are in PCI order.
  if (nameless.size() != unclaimed.size()) return;
  for (size_t i = 0; i < nameless.size(); ++i) nameless[i]->index = unclaimed[i];
}

void GpuHistory::Count(KnownGpu& gpu, uint32_t xid, Source source, Time happened, Time now) {
  if (gpu.xids.size() >= kMostXids && !gpu.xids.contains(xid)) return;
  XidTally& tally = gpu.xids[xid];
  const int side = source == Source::kEvent ? -1 : 1;
  const bool repeats_the_other = tally.unpaired * side < 0;
  if (repeats_the_other || source != Source::kBacklog) tally.unpaired += side;
  if (repeats_the_other) return;
  ++tally.count;
  tally.last = std::max(tally.last, happened);
  tally.sighted = now;
  gpu.last_xid = xid;
}

std::string GpuHistory::Encode(std::string_view owner) const {
  std::string out(kFormat);
  PutString(out, owner);
  PutUnsigned(out, next_sequence_);
  PutUnsigned(out, gpus_.size());
  for (const auto& [address, gpu] : gpus_) {
    PutString(out, address);
    PutSigned(out, gpu.index ? int64_t{*gpu.index} : -1);
    PutString(out, gpu.uuid);
    PutString(out, gpu.name);
    PutUnsigned(out, gpu.lost ? 1 : 0);
    PutUnsigned(out, gpu.last_xid);
    PutUnsigned(out, gpu.xids.size());
    for (const auto& [xid, tally] : gpu.xids) {
      PutUnsigned(out, xid);
      PutUnsigned(out, tally.count);
      PutSigned(out, UnixMillis(tally.last));
      PutSigned(out, std::min<int64_t>(tally.unpaired, 0));  // The next agent gets none of today's events.
    }
  }
  return out;
}

std::optional<GpuHistory> GpuHistory::Decode(std::string_view bytes, std::string_view owner) {
  if (!bytes.starts_with(kFormat)) return std::nullopt;
  VarintReader in(bytes.substr(kFormat.size()));
  if (in.String() != owner) return std::nullopt;
  GpuHistory history;
  history.next_sequence_ = in.Unsigned();
  for (size_t gpus = in.Count(); gpus > 0; --gpus) {
    KnownGpu& gpu = history.gpus_[std::string(in.String())];
    if (const int64_t index = in.Signed(); index >= 0) gpu.index = static_cast<uint32_t>(index);
    gpu.uuid = in.String();
    gpu.name = in.String();
    gpu.lost = in.Unsigned() != 0;
    gpu.last_xid = static_cast<uint32_t>(in.Unsigned());
    for (size_t xids = in.Count(); xids > 0; --xids) {
      XidTally& tally = gpu.xids[static_cast<uint32_t>(in.Unsigned())];
      tally = {.count = in.Unsigned(), .last = FromUnixMillis(in.Signed()), .unpaired = in.Signed()};
      if (tally.unpaired > 0 || tally.unpaired < -kMostUnpaired) in.Reject();
    }
    if (gpu.xids.size() > kMostXids || history.gpus_.size() > kMostGpus) in.Reject();
  }
  return in.ok() && in.empty() ? std::optional(std::move(history)) : std::nullopt;
}

}  // namespace fleetlens
