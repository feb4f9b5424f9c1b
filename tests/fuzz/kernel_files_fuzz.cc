// The kernel's files, as the collectors of the host, of fabrics, and of jobs' and pods' cgroups read them,
// and the table of listening sockets. The first line names a file, and the parts are two readings of it.
#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "collect/fabric/kinds.h"
#include "collect/host/kinds.h"
#include "collect/host/mount_table.h"
#include "collect/jobs/job_collector.h"
#include "collect/jobs/names.h"
#include "collect/jobs/pod_names.h"
#include "fuzz/fuzz.h"
#include "net/port_holders.h"
#include "prom/exposition.h"
#include "prom/exposition_parser.h"

namespace fleetlens {
namespace {

struct FuzzedFile {
  std::string_view path;
  std::string_view collector;
};

// One of each form. Files that only hold a number or a word are all read by the same few functions.
constexpr auto kFuzzedFiles = std::to_array<FuzzedFile>({
    {"proc/1/stat", "processes"},
    {"proc/diskstats", "diskstats"},
    {"proc/fs/lustre/llite/fsx/stats", "lustre"},
    {"proc/interrupts", "interrupts"},
    {"proc/loadavg", "loadavg"},
    {"proc/meminfo", "meminfo"},
    {"proc/net/arp", "arp"},
    {"proc/net/dev", "netdev"},
    {"proc/net/snmp", "netstat"},
    {"proc/net/snmp6", "netstat"},
    {"proc/net/sockstat", "sockstat"},
    {"proc/net/softnet_stat", "softnet"},
    {"proc/net/stat/nf_conntrack", "conntrack"},
    {"proc/net/tcp", "tcpstat"},
    {"proc/net/udp", "udp_queues"},
    {"proc/pressure/io", "pressure"},
    {"proc/schedstat", "schedstat"},
    {"proc/stat", "cpu"},
    {"proc/sys/fs/file-nr", "filefd"},
    {"proc/sys/kernel/hung_task_detect_count", "kernel_hung"},
    {"proc/sys/kernel/random/entropy_avail", "entropy"},
    {"proc/vmstat", "vmstat"},
    {"sys/class/hwmon/hwmon0/name", "hwmon"},
    {"sys/class/hwmon/hwmon0/temp1_input", "hwmon"},
    {"sys/class/infiniband/efa_0/ports/1/hw_counters/rx_drops", "amazonefa"},
    {"sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data", "infiniband"},
    {"sys/class/net/eth0/speed", "netclass"},
    {"sys/class/power_supply/AC/status", "powersupplyclass"},
    {"sys/class/thermal/thermal_zone0/temp", "thermal_zone"},
    {"sys/devices/system/clocksource/clocksource0/available_clocksource", "time"},
    {"sys/devices/system/cpu/cpu0/cpufreq/scaling_available_governors", "cpufreq"},
    {"v1/cpuacct/slurm/uid_1/job_7/cpuacct.usage", "jobs"},
    {"v1/memory/slurm/uid_1/job_7/memory.oom_control", "jobs"},
    {"v2/kubepods/pod0123456789abcdef0123456789abcdef/memory.stat", "jobs"},
    {"v2/system.slice/slurmstepd.scope/s0123456789ABC/step_0/slurm/cgroup.procs", "jobs"},
});

constexpr std::string_view kUsualContent = "1\n";

Roots RootsFor(std::string_view path) {
  const auto below = [](std::string_view name) { return JoinPath(ScratchFolder(), name); };
  return {.procfs = below("proc"), .sysfs = below("sys"), .cgroupfs = below(Cut(path, "/").first)};
}

bool WriteTree() {
  for (const FuzzedFile& file : kFuzzedFiles) WriteScratch(file.path, kUsualContent);
  WriteScratch("proc/1/cmdline", "slurmstepd: [7.0]");
  WriteScratch("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance\n");
  return true;
}

std::vector<std::unique_ptr<Collector>> CollectorsOf(const FuzzedFile& file, ReadBuffer& buffer) {
  const Roots roots = RootsFor(file.path);
  std::vector<std::unique_ptr<Collector>> collectors;
  if (file.collector == "jobs") collectors.push_back(std::make_unique<JobCollector>(roots, "n1", buffer));
  for (const auto& kinds : {HostCollectorKinds(), FabricCollectorKinds()}) {
    for (const CollectorKind& kind : kinds) {
      if (kind.name == file.collector || (kind.name == "stat" && file.path == "proc/stat"))
        collectors.push_back(kind.make(roots, buffer));
    }
  }
  return collectors;
}

void FuzzCollectors(const FuzzedFile& file, std::string_view readings) {
  ReadBuffer buffer;
  const auto collectors = CollectorsOf(file, buffer);
  Require(!collectors.empty(), "the file has a collector");
  Time now = kFuzzNow;
  for (const std::string& reading : Parts(readings, 2)) {
    WriteScratch(file.path, reading);
    MetricSet metrics;
    now += 15s;
    for (const auto& collector : collectors) Accepted(collector->Collect(now, metrics));
    MetricSet scraped;
    Require(ParseExposition(FormatExposition(metrics), scraped).has_value(), "a collection can be scraped");
  }
  WriteScratch(file.path, kUsualContent);
}

// Its collector would ask the mounts, on a thread.
void FuzzMounts(std::string_view text) {
  WriteScratch("proc/1/mountinfo", text);
  ReadBuffer buffer;
  std::vector<Mount> mounts;
  Accepted(MountTable(RootsFor(""), buffer).Read(kFuzzNow, mounts));
  for (const Mount& mount : mounts) Require(mount.point.starts_with('/'), "a mount point is absolute");
}

void FuzzProcess(std::string_view text) {
  const auto job = JobKeyOfProcess(text, "n1");
  Require(!job || IsDigits(*job) || IsSluid(*job), "a job goes by its id or its SLUID");
  const auto pod = PodOfProcess(text);
  Require(!pod || !pod->contains('_'), "a pod's UID is spelled as the API server has it");
  JobIdOfStepTitle(text);
}

}  // namespace

void Fuzz(std::string_view input) {
  [[maybe_unused]] static const bool kWritten = WriteTree();
  const std::string_view path = TakeLine(input);
  if (path == "proc/1/mountinfo") return FuzzMounts(input);
  if (path == "proc/1/cgroup") return FuzzProcess(input);
  if (path == "proc/net/tcp") ListenersIn(input, 8470);
  // A device's name becomes part of a path, and the kernel allows none that leads elsewhere.
  const auto* file = std::ranges::find(kFuzzedFiles, path, &FuzzedFile::path);
  if (file != kFuzzedFiles.end() && !input.contains("..")) FuzzCollectors(*file, input);
}

}  // namespace fleetlens
