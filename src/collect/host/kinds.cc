#include "collect/host/kinds.h"

#include "collect/host/host.h"

namespace fleetlens {

std::vector<CollectorKind> HostCollectorKinds() {
  constexpr bool kOffByDefault = false;
  const auto stat = std::make_shared<Handover>();
  return {
      {"node_info", [](const Roots& roots, ReadBuffer&) { return MakeNodeInfoCollector(roots); }},
      {"cpu",
       [stat](const Roots& roots, ReadBuffer& buffer) { return MakeCpuCollector(roots, buffer, stat); }},
      {"stat",
       [stat](const Roots& roots, ReadBuffer& buffer) { return MakeStatCollector(roots, buffer, stat); }},
      {"arp", MakeArpCollector},
      {"conntrack", MakeConntrackCollector},
      {"cpufreq", MakeCpufreqCollector},
      {"diskstats", MakeDiskstatsCollector},
      {"entropy", MakeEntropyCollector},
      {"filefd", MakeFilefdCollector},
      {"hwmon", MakeHwmonCollector},
      {"interrupts", MakeInterruptsCollector, kOffByDefault},
      {"kernel_hung", MakeKernelHungCollector},
      {"loadavg", MakeLoadavgCollector},
      {"meminfo", MakeMeminfoCollector},
      {"netclass", MakeNetclassCollector},
      {"netdev", MakeNetdevCollector},
      {"netstat", MakeNetstatCollector},
      {"powersupplyclass", MakePowerSupplyCollector},
      {"pressure", MakePressureCollector},
      {"process", MakeProcessCollector},
      {"processes", MakeProcessesCollector, kOffByDefault},
      {"schedstat", MakeSchedstatCollector},
      {"sockstat", MakeSockstatCollector},
      {"softnet", MakeSoftnetCollector},
      {"tcpstat", MakeTcpstatCollector, kOffByDefault},
      {"thermal_zone", MakeThermalZoneCollector},
      {"time", MakeTimeCollector},
      {"timex", MakeTimexCollector},
      {"udp_queues", MakeUdpQueuesCollector},
      {"uname", MakeUnameCollector},
      {"vmstat", MakeVmstatCollector},
      // Last, so that a wait for a dead mount does not part the others' readings from their timestamp.
      {"filesystem", MakeFilesystemCollector},
  };
}

}  // namespace fleetlens
