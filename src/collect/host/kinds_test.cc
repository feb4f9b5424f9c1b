// The collectors that read procfs and sysfs. test_node_exporter.py compares their values with the real thing.
#include <unistd.h>

#include "collect/host/attributes.h"
#include "collect/host/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSubsetOf;

struct Case {
  std::string_view collector;
  std::string_view file;
  std::string content;
  std::string series;
  double value;
};

std::vector<Case> Cases() {
  const std::string sockets =
      "  sl  local rem st tx_queue rx_queue\n 0: 00:16 00:00 0A 00000015:00000100 00:00 0\n";
  return {
      {"arp", "net/arp", "IP address HW type\n192.0.2.1 0x1 0x2 02:00 * eth0\n192.0.2.2 0x1 0x0  * eth0\n",
       "node_arp_entries{device=eth0}", 2},
      {"conntrack", "sys/net/netfilter/nf_conntrack_count", "12\n", "node_nf_conntrack_entries", 12},
      {"conntrack", "net/stat/nf_conntrack",
       "entries found\n1 0 0 0 a 0 0 0 0 0 0 0 0 0 0 0 0\n1 0 0 0 10 0 0 0 0 0 0 0 0 0 0 0 0\n",
       "node_nf_conntrack_stat_invalid", 26},
      {"entropy", "sys/kernel/random/entropy_avail", "256\n", "node_entropy_available_bits", 256},
      {"filefd", "sys/fs/file-nr", "10\t0\t900\n", "node_filefd_maximum", 900},
      {"interrupts", "interrupts", " CPU0 CPU2\nERR: 0\n 9: 1 5 IO-APIC 9-edge   a, b\n",
       "node_interrupts_total{cpu=2,devices=9-edge a, b,info=IO-APIC,type=9}", 5},
      {"kernel_hung", "sys/kernel/hung_task_detect_count", "42\n", "node_kernel_hung_tasks_total", 42},
      {"netstat", "net/snmp", "Tcp: RtoMin MaxConn InSegs\nTcp: 200 -1 70\n", "node_netstat_Tcp_MaxConn", -1},
      {"netstat", "net/snmp6", "Ip6InReceives \t1\nUdpLite6InErrors \t30\n", "node_netstat_UdpLite6_InErrors",
       30},
      {"pressure", "pressure/irq", "full avg10=0.00 total=2500000\n",
       "node_pressure_irq_stalled_seconds_total", 2.5},
      {"processes", "sys/kernel/pid_max", "32768\n", "node_processes_max_processes", 32768},
      {"schedstat", "schedstat", "version 15\ncpu3 0 0 0 0 0 0 1 1500000000 70\n",
       "node_schedstat_waiting_seconds_total{cpu=3}", 1.5},
      {"sockstat", "net/sockstat", "sockets: used 9\nUDP: inuse 1 mem 20\n", "node_sockstat_UDP_mem_bytes",
       20.0 * getpagesize()},
      {"softnet", "net/softnet_stat", "ff 0 0 0 0 0 0 0 0 0 0 0 1a\n", "node_softnet_processed_total{cpu=26}",
       255},
      {"tcpstat", "net/tcp6", sockets, "node_tcp_connection_states{state=listen}", 1},
      {"udp_queues", "net/udp", sockets, "node_udp_queues{ip=v4,queue=rx}", 256},
      {"vmstat", "vmstat", "nr_free 1\npgmajfault 80\n", "node_vmstat_pgmajfault", 80},
  };
}

TEST(ProcFiles, GiveTheirSeriesEveryTime) {
  for (const Case& c : Cases()) {
    Host host(c.collector, c.file);
    const Collected got = host.Read(c.content);
    EXPECT_TRUE(got.status) << ErrorOf(got.status);
    EXPECT_EQ(got[c.series], c.value) << c.series;
    EXPECT_EQ(host.Collect().samples, got.samples) << c.file;
  }
}

TEST(ProcFiles, AMissingOneIsNoFaultAndIsLookedForAgain) {
  for (const Case& c : Cases()) {
    Host host(c.collector, c.file);
    const Collected missing = host.Collect();
    ASSERT_FALSE(missing.status) << c.file;
    EXPECT_EQ(missing.status.error().code, ErrorCode::kNotFound) << c.file;
    EXPECT_THAT(host.Read(c.content).samples, IsEmpty()) << c.file;
    EXPECT_EQ(host.Collect(60)[c.series], c.value) << c.file;
  }
}

TEST(ProcFiles, BadContentIsAFaultThatInventsNothingAndPasses) {
  for (const Case& c : Cases()) {
    Host host(c.collector, c.file);
    const Samples good = host.Read(c.content).samples;
    for (const std::string& bad :
         {std::string(), c.content.substr(0, c.content.size() - 2), std::string("\xff\0 ?", 4)}) {
      const Collected got = host.Read(bad);
      ASSERT_FALSE(got.status) << c.file << ": " << bad;
      EXPECT_EQ(got.status.error().code, ErrorCode::kInvalid) << c.file;
      if (c.collector != "arp") {  // It counts the lines that are left.
        EXPECT_THAT(got.samples, IsSubsetOf(good)) << c.file;
      }
    }
    EXPECT_EQ(host.Read(c.content).samples, good) << c.file;
  }
}

TEST(ProcFiles, AreReadToTheirEndBeyondOnePage) {
  std::string table;
  for (int cpu = 0; cpu < 192; ++cpu) table += fmt::format("{0:032x} 0 0 0 0 0 0 0 0 0 0 0 {0:x}\n", cpu);
  EXPECT_EQ(Host("softnet", "net/softnet_stat").Read(table)["node_softnet_processed_total{cpu=191}"], 191);
}

TEST(Netstat, AGarbledLineCostsOnlyItsProtocol) {
  Host host("netstat", "net/snmp");
  const Collected got = host.Read(
      "Ip: Forwarding TTL\nIp: 1\nIcmp: InMsgs\nTcp: InSegs OutSegs\nTcp: 7 x\nUdp: 3\nUdp: NoPorts\nUdp: "
      "4\n");
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("line 2"));
  EXPECT_EQ(got.samples, (Samples{{"node_netstat_Tcp_InSegs", 7}, {"node_netstat_Udp_NoPorts", 4}}));
  EXPECT_EQ(host.Read("Ip: TTL Forwarding\nIp: 64 2\n").samples,
            (Samples{{"node_netstat_Ip_Forwarding", 2}}));
}

TEST(Vmstat, FollowsKeysThatMove) {
  Host host("vmstat", "vmstat");
  EXPECT_EQ(host.Read("pgfault x\npgfree 2\npswpin 3\n").samples, (Samples{{"node_vmstat_pswpin", 3}}));
  EXPECT_EQ(host.Read("pgfault_x 1\noom_kill 2\nnr 3\n").samples,
            (Samples{{"node_vmstat_pgfault_x", 1}, {"node_vmstat_oom_kill", 2}}));
}

TEST(Stat, UsesTheTextThatCpuReadOnlyOnce) {
  const TempFolder folder{{"proc/stat", "ctxt 1\n"}};
  ReadBuffer buffer;
  const std::vector<CollectorKind> kinds = HostCollectorKinds();
  const auto cpu = std::ranges::find(kinds, "cpu", &CollectorKind::name)->make(RootsIn(folder), buffer);
  const auto stat = std::ranges::find(kinds, "stat", &CollectorKind::name)->make(RootsIn(folder), buffer);
  CollectFrom(*cpu);
  folder.Write("proc/stat", "ctxt 2\n");
  EXPECT_EQ(CollectFrom(*stat)["node_context_switches_total"], 1);
  EXPECT_EQ(CollectFrom(*stat)["node_context_switches_total"], 2);
}

TEST(Processes, CountsStatesWhateverTheCommandIsCalled) {
  Host host("processes");
  const auto stat = [](char state, int threads) {
    return fmt::format("7 (a) R (b) {} 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 {} 0 5\n", state, threads);
  };
  host.tree().Write("proc/7/stat", stat('S', 2));
  host.tree().Write("proc/7/task/7/stat", stat('S', 2));
  host.tree().Write("proc/7/task/8/stat", stat('D', 2));
  host.tree().Write("proc/9/stat", "9 (cut) S 1");
  const Collected got = host.Collect();
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("9/stat"));
  EXPECT_EQ(got.samples, (Samples{{"node_processes_pids", 1},
                                  {"node_processes_threads", 2},
                                  {"node_processes_state{state=S}", 1},
                                  {"node_processes_threads_state{thread_state=S}", 1},
                                  {"node_processes_threads_state{thread_state=D}", 1}}));
}

TEST(Process, DescribesThisProcessWhateverTheRoots) {
  const Collected got = Host("process").Collect();
  EXPECT_TRUE(got.status);
  EXPECT_EQ(got.samples.size(), 7);
  EXPECT_GT(got["process_resident_memory_bytes"], 1e5);
  EXPECT_GT(got["process_virtual_memory_bytes"], got["process_resident_memory_bytes"]);
  EXPECT_GT(got["process_max_fds"], got["process_open_fds"]);
}

TEST(Netdev, ReadsNohandlerAfreshFromSysfs) {
  Host host("netdev", "net/dev");
  for (const int count : {3, 4}) {
    host.tree().Write("sys/class/net/eth0/statistics/rx_nohandler", fmt::format("{}\n", count));
    EXPECT_EQ(host.Read("eth0: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n")
                  ["node_network_receive_nohandler_total{device=eth0}"],
              count);
  }
}

TEST(Netclass, SeesALinkChangeAtOnceAndASettingWithinAMinute) {
  Host host("netclass");
  const auto set = [&](std::string_view file, std::string_view text) {
    host.tree().Write(JoinPath("sys/class/net/eth0", file), text);
  };
  set("operstate", "up\n");
  set("carrier_changes", "1\n");
  set("speed", "100000\n");
  set("mtu", "1500\n");
  EXPECT_EQ(host.Collect()["node_network_speed_bytes{device=eth0}"], 12.5e9);
  set("mtu", "9001\n");
  EXPECT_EQ(host.Collect(59)["node_network_mtu_bytes{device=eth0}"], 1500);
  EXPECT_EQ(host.Collect(60)["node_network_mtu_bytes{device=eth0}"], 9001);
  set("carrier_changes", "3\n");
  EXPECT_EQ(host.Collect(61)["node_network_carrier_changes_total{device=eth0}"], 3);
  set("operstate", "down\n");
  set("speed", "-1\n");
  const Collected down = host.Collect(62);
  EXPECT_TRUE(down.status);
  EXPECT_EQ(down["node_network_up{device=eth0}"], 0);
  EXPECT_EQ(down["node_network_speed_bytes{device=eth0}"], std::nullopt);
}

TEST(Hwmon, ABadAttributeCostsOnlyItself) {
  Host host("hwmon");
  const auto set = [&](std::string_view file, std::string_view text) {
    host.tree().Write(JoinPath("sys/class/hwmon/hwmon0", file), text);
  };
  set("temp1_input", "");
  set("temp2_input", "-1500\n");
  set("fan1_input", "fast\n");
  const Collected got = host.Collect();
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("fan1_input holds no number"));
  EXPECT_EQ(got.samples, (Samples{{"node_hwmon_temp_celsius{chip=hwmon0,sensor=temp2}", -1.5}}));
  set("temp1_input", "40000\n");
  set("fan1_input", "900\n");
  const Collected mended = host.Collect(1);
  EXPECT_TRUE(mended.status);
  EXPECT_EQ(mended["node_hwmon_fan_rpm{chip=hwmon0,sensor=fan1}"], 900);
}

TEST(Hwmon, TellsApartChipsOfOneName) {
  Host host("hwmon");
  for (const char* chip : {"hwmon0", "hwmon1"})
    host.tree().Write(fmt::format("sys/class/hwmon/{}/name", chip), "nvme\n");
  EXPECT_EQ(host.Collect().samples.size(), 2);
}

TEST(Cpufreq, KeepsABoundedNumberOfFilesOpen) {
  const auto open_files = [] { return Must(ListFolder("/proc/self/fd")).size(); };
  Host host("cpufreq");
  const size_t cpus = kMostOpenAttributes + 10;
  for (size_t cpu = 0; cpu < cpus; ++cpu) {
    host.tree().Write(fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_cur_freq", cpu), "2000000\n");
  }
  const size_t before = open_files();
  for (const int seconds : {0, 1, 60}) EXPECT_EQ(host.Collect(seconds).samples.size(), cpus);
  EXPECT_EQ(open_files(), before + kMostOpenAttributes);
}

TEST(Sysfs, AMissingClassIsNoFault) {
  for (const char* name : {"cpufreq", "hwmon", "netclass", "powersupplyclass", "thermal_zone"}) {
    const Status status = Host(name).Collect().status;
    EXPECT_TRUE(!status && status.error().code == ErrorCode::kNotFound) << name;
  }
}

}  // namespace
}  // namespace fleetlens
