// The collectors of the machine itself, one in each file of this folder. All but node_info have the names,
// labels and values of node_exporter's. `buffer` must outlive them.
#pragma once

#include <memory>
#include <string>

#include "collect/collector.h"
#include "collect/kernel_file.h"

struct ifaddrs;

namespace fleetlens {

std::unique_ptr<Collector> MakeCpuCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeDiskstatsCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeLoadavgCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeMeminfoCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeNetdevCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeStatCollector(const Roots& roots, ReadBuffer& buffer);

// Which machine this is. It asks DMI, never the metadata service.
std::unique_ptr<Collector> MakeNodeInfoCollector(const Roots& roots);

// Of a list from getifaddrs(3), the addresses that others may know this node by: sorted, between commas.
std::string FormatNodeAddresses(const ifaddrs* list);

}  // namespace fleetlens
