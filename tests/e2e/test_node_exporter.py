"""The host collectors beside the real node_exporter, on the same files and on this machine."""

import math
import os
import re
import subprocess
import sys

import pytest

from harness.common import ROOT, environment, require_programs
from harness.programs import FLEETLENS, fleetlens, http

SAMPLE = ROOT.parent / "shared/samples/device-samples/node-exporter/fixtures.tar.gz"

# Those that read only files, so that a made-up tree decides all that they say.
FROM_FILES = (  # noqa: SIM905
    "arp conntrack cpu cpufreq diskstats entropy filefd hwmon interrupts loadavg meminfo netclass "
    "netdev netstat powersupplyclass pressure processes schedstat sockstat softnet stat thermal_zone "
    "udp_queues vmstat"
).split()

# Each is a pattern for the start of a series, with the reason why the two programs may differ there.
ALWAYS_OURS = {
    r"node_netstat_Tcp_MaxConn": "the dashboard draws it, though node_exporter's default filter drops it",
    r"node_kernel_hung_tasks\{": "the dashboard's name for node_kernel_hung_tasks_total",
}
NEWER_THAN_1_5 = {
    r"node_cpu_scaling_governor": "added since",
    r"node_hwmon_(freq_freq_mhz|sensor_label.*sensor=freq)": "added since",
    r"node_netstat_TcpExt_TCP(OFOQueue|RcvQDrop)": "added since",
    r"node_pressure_irq_": "added since",
    r"node_softnet_(backlog_len|cpu_collision|flow_limit_count|received_rps)": "added since",
}
NOT_COLLECTED = {
    r"node_cpu_(core_throttles|package_throttles|isolated)": "not on the dashboard",
    r"node_disk_(ata_|device_mapper_info|filesystem_info)": "from udev's database, which we do not read",
    r"node_network_speed_bytes.* -125000": "the kernel's -1 means unknown, so we leave it out",
}
UDEV_LABELS = {"node_disk_info": {"model", "path", "revision", "rotational", "serial", "wwn"}}


@pytest.fixture(autouse=True)
def _peer():
    require_programs("prometheus-node-exporter")


def parse(text, without_labels=UDEV_LABELS):
    """(type, value) by series. Labels are sorted, and empty ones, which mean nothing, are dropped."""
    types = dict(re.findall(r"^# TYPE (\S+) (\S+)$", text, re.M))
    samples = {}
    for name, labels, value in re.findall(r"^((?:node|process)_\w+)(\{.*\})? (\S+)$", text, re.M):
        pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
        kept = sorted(f"{k}={v}" for k, v in pairs if v and k not in without_labels.get(name, ()))
        series = f"{name}{{{','.join(kept)}}}"
        assert series not in samples
        if not name.startswith("node_exporter_") and not name.startswith("node_scrape_"):
            samples[series] = (types.get(name, "untyped"), float(value))
    return samples


def ours(collectors, *flags):
    return fleetlens("agent", "--once", "--disable", "all", "--enable", ",".join(collectors), *flags).stdout


def start_theirs(lab, collectors, *flags):
    """A function that scrapes it."""
    switches = [f"--collector.{name}" for name in collectors]
    exporter = lab.node_exporter("--collector.disable-defaults", *switches, *flags)
    return lambda: http(exporter.url + "/metrics")[1]


def our_roots(tree):
    return ["--procfs", tree / "proc", "--sysfs", tree / "sys", "--rootfs", tree]


def scrape_both(lab, tree, collectors):
    scrape = start_theirs(
        lab,
        collectors,
        *(
            f"--path.{fs}={tree / folder}"
            for fs, folder in [("procfs", "proc"), ("sysfs", "sys"), ("rootfs", "")]
        ),
        f"--path.udev.data={tree}/udev/data",
        "--no-collector.netdev.netlink",
        "--web.disable-exporter-metrics",
    )
    return ours(collectors, *our_roots(tree)), scrape()


def unexplained(mine, theirs, only_mine, only_theirs):
    def lone(samples, others, allowed):
        lines = (f"{series} {samples[series][1]:.0f}" for series in sorted(samples.keys() - others.keys()))
        return [line for line in lines if not any(re.match(pattern, line) for pattern in allowed)]

    def same(a, b):
        return a[0] == b[0] and math.isclose(a[1], b[1], rel_tol=1e-12)

    return [
        *(f"only ours: {line}" for line in lone(mine, theirs, only_mine)),
        *(f"only theirs: {line}" for line in lone(theirs, mine, only_theirs)),
        *(f"{s}: {mine[s]} != {theirs[s]}" for s in mine if s in theirs and not same(mine[s], theirs[s])),
    ]


def count(start, length, form="d"):
    return " ".join(format(number, form) for number in range(start, start + length))


def task(pid, state, threads):
    return f"{pid} (a b) {state} {count(1, 16)} {threads} {count(1, 32)}"


SOCKETS = """  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: {0}:0016 {0}:0000 07 00000015:00000200 00:00000000 00000000     0        0 27 2 0 0
   1: {0}:0017 {0}:0000 01 00000100:00000001 00:00000000 00000000     0        0 28 2 0 0"""
PRESSURE = "some avg10=0.00 avg60=0.00 avg300=0.00 total={}\nfull avg10=0.00 avg60=0.00 avg300=0.00 total={}"

PROC = {
    "1/stat": task(1, "S", 2),
    "1/task/1/stat": task(1, "S", 2),
    "1/task/5/stat": task(5, "D", 2),
    "9/stat": task(9, "R", 1),
    "9/task/9/stat": task(9, "R", 1),
    "diskstats": f"259 0 nvme0n1 {count(100, 17)}\n259 1 nvme0n1p1 {count(1, 17)}\n8 0 sda {count(7, 11)}",
    "interrupts": "   CPU0  CPU1\n  9:  1  2  IO-APIC  9-fasteoi  acpi, x\n"
    "NMI:  3  4  Non-maskable ones\nERR:  0",
    "loadavg": "1.25 0.50 0.07 2/190 8621",
    "meminfo": "MemTotal:  2048 kB\nActive(anon):  12 kB\nHugePages_Free:  3",
    "net/arp": "IP address  HW type  Flags  HW address  Mask  Device\n"
    "192.0.2.1 0x1 0x2 02:00:00:00:00:01 * eth0",
    "net/dev": f"Inter-| Receive | Transmit\n face |bytes|bytes\n lo: {count(1, 16)}\n eth0: {count(50, 16)}",
    "net/netstat": "TcpExt: SyncookiesSent TW ListenDrops TCPOFOQueue\nTcpExt: 1 2 3 4\n"
    "IpExt: InOctets InMcastOctets\nIpExt: 98765432101 6",
    "net/snmp": "UdpLite: InErrors\nUdpLite: 2\n"
    "Ip: Forwarding DefaultTTL\nIp: 1 64\nTcp: MaxConn CurrEstab InErrs\nTcp: -1 5 6",
    "net/snmp6": "Ip6InOctets \t7\nIp6InDelivers \t8\nUdpLite6InErrors \t9",
    "net/sockstat": "sockets: used 9\nTCP: inuse 1 orphan 2 tw 3 alloc 4 mem 5\nFRAG: inuse 6 memory 7",
    "net/sockstat6": "TCP6: inuse 8",
    "net/softnet_stat": f"{count(10, 12, '08x')} 00000000\n{count(200, 12, '08x')} 00000001",
    "net/stat/nf_conntrack": f"entries searched\n{count(10, 17, '08x')}\n{count(40, 17, '08x')}",
    "net/udp": SOCKETS.format("0" * 8),
    "net/udp6": SOCKETS.format("0" * 32),
    "pressure/cpu": PRESSURE.format(14036781, 0),
    "pressure/io": PRESSURE.format(2000001, 1000001),
    "pressure/memory": PRESSURE.format(4000, 3000),
    "schedstat": f"version 15\ntimestamp 1\ncpu0 {count(10**10, 9)}\ndomain0 3 {count(1, 36)}",
    "stat": f"cpu  {count(1, 10)}\ncpu0 {count(100, 10)}\ncpu1 {count(300, 10)}\nintr 10 4 6\nctxt 20\n"
    "btime 1767225600\nprocesses 30\nprocs_running 2\nprocs_blocked 1",
    "sys/fs/file-nr": "1024\t0\t9223372036854775807",
    "sys/kernel/pid_max": 32768,
    "sys/kernel/random/entropy_avail": 200,
    "sys/kernel/random/poolsize": 256,
    "sys/kernel/threads-max": 7801,
    "sys/net/netfilter/nf_conntrack_count": 123,
    "sys/net/netfilter/nf_conntrack_max": 65536,
    "vmstat": "nr_free_pages 1\npgpgin 2\npswpout 3\npgfree 4\npgmajfault 5\noom_kill 6",
}
SYS = {
    "class/hwmon/hwmon0": "name=k10temp temp1_input=55500 temp1_max=84000 temp1_crit_hyst=90000 temp1_type=3 "
    "temp1_crit=95000 "
    "temp1_crit_alarm=1 temp1_label=tctl fan1_input=900 fan1_min=100 fan1_div=2 in0_input=792 in0_alarm=0 "
    "curr1_input=1500 power1_average=250000000 power1_average_interval=500 power1_accuracy=900000 "
    "energy1_input=7000000 humidity1_input=40000 pwm1=128 update_interval=2000 beep_enable=1 vrm=90",
    "class/net/eth0": "address=02:00:00:00:00:02 broadcast=ff:ff:ff:ff:ff:ff duplex=full "
    "operstate=up carrier=1 mtu=9001 speed=100000 "
    "carrier_changes=3 carrier_up_count=2 carrier_down_count=1 dev_id=0x20 flags=0x1003",
    "class/net/eth1": "operstate=down speed=-1 mtu=1500",
    "class/power_supply/AC": "type=Mains online=1",
    "class/power_supply/BAT0": "type=Battery status=Full health=Good temp=305 charge_now=2000000 "
    "current_now=-500000 time_to_empty_now=60 voltage_max=12000000",
    "class/thermal/cooling_device0": "type=Processor cur_state=1 max_state=3",
    "class/thermal/thermal_zone0": "type=acpitz policy=step_wise temp=27800",
    "devices/platform/k10.0": "uevent=",
    "devices/system/cpu/cpu0/cpufreq": "scaling_cur_freq=1699981 scaling_min_freq=800000 "
    "scaling_max_freq=3700000 "
    "cpuinfo_cur_freq=1700000 cpuinfo_min_freq=400000 cpuinfo_max_freq=3900000 scaling_governor=powersave "
    "scaling_available_governors=powersave scaling_driver=acpi related_cpus=0 scaling_setspeed=0",
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


@pytest.fixture
def tree(tmp_path):
    tree = tmp_path / "tree"
    for name, text in PROC.items():
        write(tree / "proc" / name, text)
    for folder, attributes in SYS.items():
        for name, text in (attribute.split("=") for attribute in attributes.split()):
            write(tree / "sys" / folder / name, text)
    (tree / "sys/class/hwmon/hwmon0/device").symlink_to("../../../devices/platform/k10.0")
    return tree


@pytest.fixture
def sample(tmp_path):
    if not SAMPLE.exists():
        pytest.skip(f"{os.path.relpath(SAMPLE, ROOT)} is not there")
    subprocess.run(["tar", "-xzf", SAMPLE, "-C", tmp_path], check=True)
    # Unlike the kernel's, these lack their last newline, which to us means that they were cut short.
    for name in ("net/softnet_stat", "pressure/irq"):
        path = tmp_path / "fixtures/proc" / name
        write(path, path.read_text().rstrip("\n"))
    return tmp_path / "fixtures"


def test_same_series_and_values_on_a_made_up_tree(lab, tree):
    mine, theirs = scrape_both(lab, tree, FROM_FILES)
    for scrape in (mine, theirs):
        assert sorted(re.findall(r'success\{collector="(\w+)"\} 1', scrape)) == FROM_FILES
    assert unexplained(parse(mine), parse(theirs), ALWAYS_OURS | NEWER_THAN_1_5, NOT_COLLECTED) == []


def test_same_mounts_on_a_made_up_tree(lab, tree):
    mounts = [
        ("/dev/sda", "/", "ext4", "rw"),
        ("s:/x", "/a\\040b", "nfs4", "rw"),
        ("/dev/sdb", "/ro", "xfs", "ro"),
        ("s:/y", "/gone", "lustre", "rw"),
        ("tmpfs", "/dev/shm", "tmpfs", "rw"),
        ("overlay", "/ro", "overlay", "rw"),
    ]
    write(tree / "proc/1/mounts", "\n".join(f"{d} {p} {t} {o} 0 0" for d, p, t, o in mounts))
    write(tree / "proc/1/mountinfo", "\n".join(f"1 0 0:1 / {p} {o} - {t} {d} {o}" for d, p, t, o in mounts))
    (tree / "a b").mkdir()
    (tree / "ro").mkdir()
    mine, theirs = map(parse, scrape_both(lab, tree, ["filesystem"]))
    assert len(mine) == 3 * 7 + 1
    assert mine.keys() == theirs.keys()
    # Free space moves, and on some file systems so do size and inodes.
    steady = [series for series in mine if re.match("node_filesystem_(readonly|device_error)", series)]
    assert [mine[series] for series in steady] == [theirs[series] for series in steady]


def test_same_series_and_values_on_node_exporters_own_fixtures(lab, sample):
    # The archive has no files for these.
    collectors = [name for name in FROM_FILES if name not in ("interrupts", "netdev", "processes")]
    # Since 1.5, a sensor's label is kept as it is, and chips on one device are told apart by their names.
    labels = UDEV_LABELS | {"node_hwmon_sensor_label": {"label"}}
    twins = {r"node_hwmon_\w+\{chip=(ieee80211_phy0|platform_asus_nb_wmi)": "1.5 drops all chips but one"}
    mine, theirs = (parse(text, labels) for text in scrape_both(lab, sample, collectors))
    assert len(mine) > 600
    assert unexplained(mine, theirs, ALWAYS_OURS | NEWER_THAN_1_5 | twins, NOT_COLLECTED | twins) == []


def test_what_1_5_lacks_is_as_in_the_expected_output_of_1_12(sample):
    collectors = ["cpufreq", "hwmon", "kernel_hung", "netstat", "pressure", "softnet"]
    prefixes = (
        "node_cpu_scaling",
        "node_hwmon",
        "node_kernel",
        "node_netstat",
        "node_pressure",
        "node_softnet",
    )
    expected = parse((sample.parent / "e2e-output-default-collectors.txt").read_text())
    expected = {series: value for series, value in expected.items() if series.startswith(prefixes)}
    filtered = {r"node_hwmon_chip_names\{chip=bogus": "that output was made with a filter on chips"}
    invented = {r"node_softnet_backlog_len.* 0": "1.12 gives 0 for a column that the file lacks"}
    mine = parse(ours(collectors, *our_roots(sample)))
    assert len(expected) > 200
    assert unexplained(mine, expected, ALWAYS_OURS | filtered, invented) == []


def test_every_name_that_the_dashboard_queries_is_there(tree):
    needed = SAMPLE.parents[1] / "dashboards/node-exporter-full-1860/metrics-needed.txt"
    if not needed.exists():
        pytest.skip(f"{os.path.relpath(needed, ROOT)} is not there")
    # The tree's files are excerpts, so this machine's fill the gaps.
    live = ["filesystem", "meminfo", "netstat", "process", "sockstat", "tcpstat", "time", "timex", "uname"]
    write(tree / "proc/sys/kernel/hung_task_detect_count", 1)
    write(tree / "proc/pressure/irq", "full total=1")
    write(tree / "sys/class/net/eth0/statistics/rx_nohandler", 1)
    text = ours([*FROM_FILES, "kernel_hung"], *our_roots(tree)) + ours([*live, "vmstat"])
    names = set(re.findall(r"^\w+", text, re.M))
    # Each line of meminfo and sockstat becomes a series, and which there are is up to the kernel.
    elsewhere = re.compile("node_(systemd|textfile|memory|sockstat)_")
    assert [n for n in needed.read_text().split() if n not in names and not elsewhere.match(n)] == []


def test_live_counters_lie_between_two_scrapes(lab):
    collectors = ["cpu", "diskstats", "netdev", "netstat", "pressure", "softnet", "stat", "time", "vmstat"]
    scrape = start_theirs(lab, collectors, "--web.disable-exporter-metrics")
    before, mine, after = parse(scrape()), parse(ours(collectors)), parse(scrape())
    # The kernel lets iowait, and idle with it, go back, which node_exporter hides.
    unsteady = re.compile("mode=(idle|iowait)|CurrEstab")
    rising = [
        series
        for series, (kind, _) in mine.items()
        if (kind != "gauge" or series == "node_time_seconds{}")
        and series in before.keys() & after.keys()
        and not unsteady.search(series)
    ]
    subjects = {series.split("_")[1] for series in rising}
    assert subjects >= {"cpu", "context", "netstat", "time", "vmstat"}
    # Our clock counts whole milliseconds.
    assert [s for s in rising if not before[s][1] - 1e-3 <= mine[s][1] <= after[s][1] + 1e-3] == []


def test_live_series_have_the_same_names_labels_and_types(lab):
    collectors = ["filesystem", "tcpstat", "time", "timex", "uname"]
    upstream_default = "^/(dev|proc|run/credentials/.+|sys|var/lib/(docker|containers/storage)/.+)($|/)"
    scrape = start_theirs(lab, collectors, f"--collector.filesystem.mount-points-exclude={upstream_default}")
    mine, theirs = parse(ours([*collectors, "process"])), parse(scrape())

    def shape(samples):
        passing = re.compile(r"node_tcp_connection_states\{state=(?!listen|.x_queued)|.*fstype=erofs")
        return {series: kind for series, (kind, _) in samples.items() if not passing.match(series)}

    assert shape(mine) == shape(theirs)
    assert {series.split("_")[1] for series in mine} >= {"tcp", "time", "timex", "uname", "cpu"}
    assert mine["node_timex_tai_offset_seconds{}"] == theirs["node_timex_tai_offset_seconds{}"]


# Mounts a FUSE file system whose server never answers, and runs a command beside it.
BESIDE_DEAD_MOUNT = """
import ctypes, os, subprocess, sys
options = f"fd={os.open('/dev/fuse', os.O_RDWR)},rootmode=40000,user_id=0,group_id=0"
assert ctypes.CDLL(None).mount(b"dead", sys.argv[1].encode(), b"fuse", 0, options.encode()) == 0
sys.exit(subprocess.run(sys.argv[2:], timeout=60).returncode)
"""


def test_a_dead_mount_stalls_neither_a_scrape_nor_the_exit(tmp_path):
    require_programs("unshare")
    (tmp_path / "dead").mkdir()
    (tmp_path / "self").symlink_to("/proc/self")

    def run(*command):
        words = ["unshare", "--mount", sys.executable, "-c", BESIDE_DEAD_MOUNT, tmp_path / "dead", *command]
        return subprocess.run(words, env=environment(), capture_output=True, text=True)

    if run("true").returncode != 0:
        pytest.skip("mounting FUSE needs root and /dev/fuse")
    result = run(
        FLEETLENS, "agent", "--once", "--procfs", tmp_path, "--disable", "all", "--enable", "filesystem"
    )
    assert result.returncode == 0, result.stderr
    dead = {series: value for series, (_, value) in parse(result.stdout).items() if "device=dead" in series}
    assert dead == {f"node_filesystem_device_error{{device=dead,fstype=fuse,mountpoint={tmp_path}/dead}}": 1}
