// The collectors of traffic that the network interfaces' counters miss or do not tell apart.
#pragma once

#include <memory>

#include "collect/collector.h"
#include "collect/kernel_file.h"

namespace fleetlens {

std::unique_ptr<Collector> MakeEfaCollector(const Roots& roots);
std::unique_ptr<Collector> MakeInfinibandCollector(const Roots& roots);

// It reads the client's own counters and never touches a mount. `buffer` must outlive it.
std::unique_ptr<Collector> MakeLustreCollector(const Roots& roots, ReadBuffer& buffer);

}  // namespace fleetlens
