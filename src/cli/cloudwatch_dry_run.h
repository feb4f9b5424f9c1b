#pragma once

#include "cli/config/config.h"

namespace fleetlens {

// Prints each metric that the config would create in CloudWatch, and what they would cost. It calls no AWS
// API. The agent's series are collected once; the server's are read from the one that runs at its address,
// and it is kNotFound if none does.
Status DryRunCloudWatch(Program program, const Config& config);

}  // namespace fleetlens
