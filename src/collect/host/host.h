// The collectors of the machine itself, one in each file of this folder. All but node_info have the names,
// labels and values of node_exporter's. `buffer` must outlive them.
#pragma once

#include <memory>
#include <string>

#include "collect/collector.h"
#include "collect/host/handover.h"
#include "collect/host/mount_prober.h"
#include "collect/kernel_file.h"

struct ifaddrs;

namespace fleetlens {

std::unique_ptr<Collector> MakeArpCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeConntrackCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeCpufreqCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeDiskstatsCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeEntropyCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeFilefdCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeFilesystemCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeHwmonCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeInterruptsCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeKernelHungCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeLoadavgCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeMeminfoCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeNetclassCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeNetdevCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeNetstatCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakePowerSupplyCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakePressureCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeProcessCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeProcessesCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeSchedstatCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeSockstatCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeSoftnetCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeTcpstatCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeThermalZoneCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeTimeCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeTimexCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeUdpQueuesCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeUnameCollector(const Roots& roots, ReadBuffer& buffer);
std::unique_ptr<Collector> MakeVmstatCollector(const Roots& roots, ReadBuffer& buffer);

// Both read /proc/stat, which is dear with many CPUs, so the first hands its text to the second.
std::unique_ptr<Collector> MakeCpuCollector(const Roots& roots, ReadBuffer& buffer,
                                            std::shared_ptr<Handover> stat);
std::unique_ptr<Collector> MakeStatCollector(const Roots& roots, ReadBuffer& buffer,
                                             std::shared_ptr<Handover> stat);

// With a stand-in for statfs(2), and other deadlines.
std::unique_ptr<Collector> MakeFilesystemCollectorWith(const Roots& roots, ReadBuffer& buffer,
                                                       MountProber::Options options);

// Which machine this is. It asks DMI, never the metadata service.
std::unique_ptr<Collector> MakeNodeInfoCollector(const Roots& roots);

// Of a list from getifaddrs(3), the addresses that others may know this node by: sorted, between commas.
std::string FormatNodeAddresses(const ifaddrs* list);

}  // namespace fleetlens
