// Puts a backup into a data folder.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "backup/manifest.h"

namespace fleetlens::backup {

struct Restored {
  Time created;  // When the backup was made.
  int64_t files = 0;
  std::vector<std::string>
      kept;  // Files that the folder had already, and that stay in place of the backup's.
};

// No file is ever overwritten, and a folder that has a ledger or a running server is refused. Nothing goes in
// until the whole backup has been checked, and the ledger goes last, so a restore that is cut off can be
// repeated. `name` is for errors.
Result<Restored> Restore(Source backup, std::string_view name, const std::string& data_folder,
                         const std::stop_token& stop = {});

}  // namespace fleetlens::backup
