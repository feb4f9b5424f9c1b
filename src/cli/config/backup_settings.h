#pragma once

#include <vector>

#include "backup/options.h"
#include "cli/config/setting.h"

namespace fleetlens {

std::vector<Setting> BackupSettings(backup::DailyOptions& backups);

}  // namespace fleetlens
