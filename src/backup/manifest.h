// What a backup says of itself, and the rule for which backup may replace which.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backup/archive.h"
#include "base/time.h"
#include "store/database.h"

namespace fleetlens::backup {

constexpr std::string_view kLedgerFile = "ledger.db";

// Where a ledger comes from. It is kept in the ledger, and so is restored with it.
struct Lineage {
  int64_t ledger_id = 0;   // Random. 0 until a server has given it one.
  int64_t generation = 0;  // Grows with each daily backup.

  bool operator==(const Lineage&) const = default;
};

Result<Lineage> LoadLineage(Database& ledger);
Status EnsureLedgerId(Database& ledger);

// It goes by the clock, so that two ledgers restored from one backup do not count alike.
Status AdvanceGeneration(Database& ledger, Time now);

// The first entry of a backup.
struct Manifest {
  Time created;
  Lineage lineage;
};

Status WriteManifest(const Manifest& manifest, ArchiveWriter& archive);

// kInvalid if the archive is no backup, and kFailed if it is a newer release's.
Result<Manifest> ReadManifest(ArchiveReader& archive);

// Fails, saying why, unless a ledger of this lineage has everything that the backup does.
Status CheckSupersedes(const Lineage& ledger, const Manifest& backup);

}  // namespace fleetlens::backup
