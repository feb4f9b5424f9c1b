#pragma once

#include <vector>

#include "cli/config/setting.h"
#include "cloudwatch/options.h"
#include "server/cloud/cloud.h"

namespace fleetlens {

// Flags and keys of both the agent and the server.
std::vector<Setting> CloudWatchSettings(cloudwatch::Options& options);

std::vector<Setting> FsxSettings(CloudOptions& cloud);

}  // namespace fleetlens
