// What NVIDIA's driver says of its GPUs in the kernel's log.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/time.h"

namespace fleetlens {

constexpr uint32_t kFallenOffXid = 79;

struct DriverMessage {
  uint64_t sequence = 0;
  std::optional<Duration> since_boot;
  std::string pci_bus_id;       // As NVML writes it.
  std::optional<uint32_t> xid;  // Without one, the GPU has fallen off the bus.
};

// Follows /dev/kmsg, or a file of such records, from the oldest that is left. It never blocks.
class KernelLog {
 public:
  static Result<KernelLog> Open(const std::string& path);

  // Adds those that have come since the last call. Of a flood, the rest waits for the next.
  Status Read(std::vector<DriverMessage>& messages);

 private:
  KernelLog(UniqueFd file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  std::optional<DriverMessage> Parse(std::string_view record);

  UniqueFd file_;
  std::string path_;
  std::string unfinished_;  // A line whose end has not come yet.
  uint64_t next_sequence_ = 0;
  std::string last_named_;  // The GPU that a message of several lines is about.
};

}  // namespace fleetlens
