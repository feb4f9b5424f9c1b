// Makes a backup from a data folder's files. A server may be running on them, and need not know.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "backup/manifest.h"
#include "backup/place.h"

namespace fleetlens::backup {

enum class Scope : uint8_t {
  kLedger,      // With the scale journals, which are as permanent.
  kEverything,  // The series and the tokens too.
};

struct CreateOptions {
  std::string data_folder;
  Scope scope = Scope::kEverything;
  bool force = false;  // Replaces even what CheckReplaceable would keep.
};

struct Created {
  int64_t files = 0;
  int64_t bytes = 0;
  std::vector<std::string> left_out;  // Why, for each series file that is too damaged to copy.
};

// The backup at `place`, if there is one. An error if a backup of this ledger must not replace what is there.
Result<std::optional<Manifest>> CheckReplaceable(Place& place, const Lineage& ledger,
                                                 const std::stop_token& stop);

// The backup has all that was acknowledged before the call. On any failure, a damaged ledger among them,
// `place` stays as it was. It waits for another backup of the same folder to end.
Result<Created> Create(const CreateOptions& options, Place& place, Time now,
                       const std::stop_token& stop = {});

}  // namespace fleetlens::backup
