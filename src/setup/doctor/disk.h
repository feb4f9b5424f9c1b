// Room for a data folder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "setup/doctor/diagnosis.h"

namespace fleetlens::doctor {

constexpr std::string_view kDisk = "disk";

struct DiskFacts {
  int64_t available_bytes = 0;  // To a user who is not root.
  bool read_only = false;
  bool out_of_inodes = false;
  std::optional<int64_t> used_bytes;  // By the folder. Nothing if it may not be read.
};

struct DiskNeed {
  std::string folder;
  int64_t most_bytes = 0;  // What its limits allow.
  std::string limits;      // The settings that make those.
};

// Of the file system on which the folder is, or would be made.
Result<DiskFacts> GatherDisk(const std::string& folder);
Diagnosis JudgeDisk(const DiskNeed& need, const Result<DiskFacts>& facts);

// The LimitFSIZE that the drop-ins of the server's unit set, as install.sh's does to bound the ledger.
std::optional<int64_t> ServersFileLimit(const std::string& rootfs);
Diagnosis JudgeLedger(const std::string& path, std::optional<int64_t> bytes, int64_t limit);

// Empty if there is no such file.
std::string OwnerOf(const std::string& path);

}  // namespace fleetlens::doctor
