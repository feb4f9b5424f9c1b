#pragma once

namespace fleetlens {

// The main function of the child process that alone calls NVML, where a call can hang for good.
// It answers requests on standard input until that is closed, and returns the exit status.
int RunNvmlHelper();

}  // namespace fleetlens
