"""The kernel's trees of a large training node, made up."""

import json
import random
import shutil
from pathlib import Path

# These do not grow with the machine, so this machine's stand in.
BORROWED = """
    1/mountinfo 1/mounts diskstats loadavg meminfo net/arp net/dev net/netstat net/snmp net/snmp6
    net/sockstat net/sockstat6 net/udp net/udp6 pressure/cpu pressure/io pressure/memory sys/fs/file-nr
    sys/kernel/random/boot_id sys/kernel/random/entropy_avail sys/kernel/random/poolsize vmstat
""".split()  # noqa: SIM905

EFA_COUNTERS = """
    tx_bytes tx_pkts rx_bytes rx_pkts rx_drops send_bytes send_wrs recv_bytes recv_wrs rdma_read_wrs
    rdma_read_bytes rdma_read_wr_err rdma_read_resp_bytes rdma_write_wrs rdma_write_bytes rdma_write_wr_err
    rdma_write_recv_bytes lifespan
""".split()  # noqa: SIM905

CPU_FREQUENCIES = [
    "cpuinfo_max_freq",
    "cpuinfo_min_freq",
    "scaling_cur_freq",
    "scaling_max_freq",
    "scaling_min_freq",
]
CPU_WORDS = [
    "related_cpus",
    "scaling_available_governors",
    "scaling_driver",
    "scaling_governor",
    "scaling_setspeed",
]

_random = random.Random(1)


def write(path: Path, *lines: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def numbers(count: int, below: int = 10**8) -> str:
    return " ".join(str(_random.randrange(below)) for _ in range(count))


def job_folder(cgroups: Path, job: int) -> Path:
    return cgroups / "system.slice" / "slurmstepd.scope" / f"job_{job + 1}"


def add_job(cgroups: Path, job: int) -> None:
    write(cgroups / "cgroup.controllers", "cpu memory")
    fresh = cgroups / "fresh"
    write(fresh / "cpu.stat", f"usage_usec {numbers(1)}", "user_usec 1", "system_usec 1")
    others = [f"other_{index} {numbers(1)}" for index in range(50)]
    write(fresh / "memory.stat", f"anon {numbers(1)}", *others[:8], "shmem 4096", *others[8:])
    write(fresh / "memory.events", "low 0", "high 0", "max 0", "oom 0", "oom_kill 0")
    job_folder(cgroups, job).parent.mkdir(parents=True, exist_ok=True)
    fresh.rename(job_folder(cgroups, job))


def remove_job(cgroups: Path, job: int) -> None:
    shutil.rmtree(job_folder(cgroups, job), ignore_errors=True)


def write_cpus(root: Path, cpus: int) -> None:
    times = [f"cpu{cpu} {numbers(8)} 0 0" for cpu in range(cpus)]
    totals = ["ctxt 1", "btime 1767225600", "processes 1", "procs_running 1", "procs_blocked 0"]
    write(
        root / "proc/stat",
        f"cpu  {numbers(8)} 0 0",
        *times,
        f"intr {numbers(2000, 10)}",
        *totals,
        f"softirq {numbers(11)}",
    )
    waits = [f"cpu{cpu} 0 0 0 0 0 0 {numbers(3, 10**14)}" for cpu in range(cpus)]
    write(root / "proc/schedstat", "version 15", "timestamp 1", *waits)
    packets = [
        " ".join([f"{_random.randrange(10**8):08x}", *["00000000"] * 11, f"{cpu:08x}"]) for cpu in range(cpus)
    ]
    write(root / "proc/net/softnet_stat", *packets)
    for cpu in range(cpus):
        folder = root / f"sys/devices/system/cpu/cpu{cpu}/cpufreq"
        for name in CPU_FREQUENCIES:
            write(folder / name, _random.randrange(10**6, 4 * 10**6))
        for name in CPU_WORDS:
            write(folder / name, "performance")


def write_node(root: Path, cpus: int, efa_devices: int, jobs: int, gpus: int) -> Path:
    for name in BORROWED:
        if (Path("/proc") / name).exists():
            write(root / "proc" / name, *(Path("/proc") / name).read_text().splitlines())
    write_cpus(root, cpus)
    for device in range(efa_devices):
        for name in EFA_COUNTERS:
            write(
                root / f"sys/class/infiniband/rdmap{device}s0/ports/1/hw_counters/{name}", numbers(1, 10**14)
            )
    for job in range(jobs):
        add_job(root / "cgroup", job)
    readings: dict[str, object] = {
        "utilization": 97,
        "power_watts": 650.0,
        "temperature_celsius": 70,
        "sm_clock_mhz": 1980,
    }
    readings |= {"memory_total_bytes": 80 << 30, "memory_used_bytes": 70 << 30, "energy_joules": 10**9}
    readings |= {
        "memory_utilization": 60,
        "encoder_utilization": 0,
        "decoder_utilization": 0,
        "pcie_replays": 0,
    }
    readings |= {"memory_clock_mhz": 2619, "memory_temperature_celsius": 75, "throttle_reasons": 0}
    readings |= {"fields": dict.fromkeys([*range(3, 7), *range(74, 80), *range(142, 146)], 0)}
    readings |= {"gpm": dict.fromkeys([*range(1, 14), 20, 21, 60, 61], 50.0)}
    devices = [
        {"uuid": f"GPU-{gpu:036}", "minor": gpu, "name": "Made-up GPU", **readings} for gpu in range(gpus)
    ]
    write(root / "gpus.json", json.dumps({"gpus": devices}))
    return root
