#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collect/collector.h"
#include "collect/cooldown.h"
#include "collect/kernel_file.h"

namespace fleetlens {

struct Mount {
  std::string device;
  std::string point;
  std::string type;
  bool read_only = false;
};

// The host's mounts: those of process 1 where we may see them, else our own.
class MountTable {
 public:
  MountTable(const Roots& roots, ReadBuffer& buffer) : procfs_(roots.procfs), buffer_(buffer) {}

  // Whether Read may give something else than last time. The kernel signals changes, so this is cheap.
  bool IsStale(Time now) const;

  // Appends to `mounts`. A garbled line makes this kInvalid, but costs no other.
  Status Read(Time now, std::vector<Mount>& mounts);

 private:
  std::string procfs_;
  ReadBuffer& buffer_;
  UniqueFd file_;
  Cooldown read_;
};

}  // namespace fleetlens
