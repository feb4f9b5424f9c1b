#pragma once

#include "server/cloud/cloud.h"

namespace fleetlens::demo {

// Gives the server a made-up FSx for Lustre file system in place of CloudWatch's.
void SimulateFsx(CloudOptions& options);

}  // namespace fleetlens::demo
