// What has happened to this node's GPUs since it booted. Plain data, without I/O.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "collect/nvidia/kernel_log.h"
#include "collect/nvidia/report.h"

namespace fleetlens {

struct XidTally {
  uint64_t count = 0;
  Time last;

  // Sightings that the other source has yet to repeat: the kernel log's if positive, NVML's if negative.
  int64_t unpaired = 0;
  Time sighted;

  bool operator==(const XidTally&) const = default;
};

// The identity stays empty for a GPU that only the kernel log has named.
struct KnownGpu {
  std::optional<uint32_t> index;
  std::string uuid;
  std::string name;
  bool lost = false;
  uint32_t last_xid = 0;  // 0 for none.
  std::map<uint32_t, XidTally> xids;

  bool operator==(const KnownGpu&) const = default;
};

class GpuHistory {
 public:
  static constexpr size_t kMostGpus = 128;
  static constexpr size_t kMostXids = 256;  // Different ones, on one GPU.

  // One that has been noted before is passed over. A message in the `backlog` is older than any helper of
  // this agent, so no event will repeat it.
  void Note(const DriverMessage& message, bool backlog, Time happened, Time now);

  // Call it after noting the log. Without `log_works`, the log may repeat the events at any later time.
  void Note(const GpuReport& report, bool log_works, Time now);

  // By PCI address.
  const std::map<std::string, KnownGpu>& gpus() const { return gpus_; }

  // `owner` names the node and its boot. Decode gives nothing for another's history, or a damaged one.
  std::string Encode(std::string_view owner) const;
  static std::optional<GpuHistory> Decode(std::string_view bytes, std::string_view owner);

  bool operator==(const GpuHistory&) const = default;

 private:
  enum class Source : uint8_t { kBacklog, kLog, kEvent };

  KnownGpu* Find(const std::string& pci_bus_id);  // Adds it. Null if there is no room, or no address.
  void NoteLosses(const GpuReport& report);
  static void Count(KnownGpu& gpu, uint32_t xid, Source source, Time happened, Time now);

  std::map<std::string, KnownGpu> gpus_;
  uint64_t next_sequence_ = 0;  // In the kernel log.
};

}  // namespace fleetlens
