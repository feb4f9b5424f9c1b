"""The public dashboards' queries on a real Prometheus that scrapes us, and the series of a real Slurm."""

import fnmatch
import json
import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest

from harness.common import GIB, PATH, ROOT, eventually, require_programs
from harness.dashboards import expressions, interpolate, query, resolve_variables
from harness.programs import Lab
from harness.slurm import slurm_rig

SAMPLES = ROOT.parent / "shared" / "samples" / "device-samples"
DOCS = ROOT / "docs" / "dashboards.md"
DASHBOARDS = ("node-exporter-full-1860", "nvidia-dcgm-12239", "slurm-4323", "neuron-monitor")


def sample(relative):
    if not (SAMPLES / relative).exists():
        pytest.skip(f"../shared/samples/device-samples/{relative} is not there")
    return SAMPLES / relative


@pytest.fixture(scope="module")
def slurm():
    """n1 is in two partitions and partly used, n2 is drained, and an array of three waits for n1's GPUs."""
    with slurm_rig(2, RIG_CGROUP=0, RIG_CONF="PartitionName=debug Nodes=n1 State=UP") as slurm:
        slurm("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=repair")
        job = slurm.submit("sleep 600", "-c2", "--gres=gpu:3", "--mem=300M", "-t10")
        eventually(lambda: slurm.state(job) == "RUNNING")
        slurm.submit("true", "--array=1-3", "--gres=gpu:2", "-t1")
        yield slurm


class SlurmCommands:
    """A folder for --slurm-bin, of wrappers that log each call and can be made to fail."""

    NAMES = ("sacct", "scontrol", "sdiag", "sinfo", "squeue")

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in self.NAMES:
            script = f'echo {name} >>"${{0%/*}}/calls"\n[ -e "$0.broken" ] && exit 1\n'
            (folder / name).write_text(f'#!/bin/sh\n{script}exec {shutil.which(name, path=PATH)} "$@"\n')
            (folder / name).chmod(0o700)

    def calls(self):
        return (self.folder / "calls").read_text().split()

    @contextmanager
    def broken(self, name):
        (self.folder / f"{name}.broken").touch()
        yield
        (self.folder / f"{name}.broken").unlink()


def scrape_with(server, series):
    return eventually(lambda: series in (metrics := server.metrics()) and metrics)


def scrape_without(server, series):
    return eventually(lambda: series not in (metrics := server.metrics()) and metrics)


@pytest.mark.parametrize("use_json", ["true", "false"])
def test_slurm_series_agree_with_slurm(slurm, lab, use_json):
    server = lab.server("--slurm-json", use_json, **slurm.env)
    metrics = scrape_with(server, "slurm_scheduler_threads")
    cpus = [metrics[f"slurm_cpus_{state}"] for state in ("alloc", "idle", "other", "total")]
    assert cpus == [int(count) for count in slurm("sinfo", "-h", "-o", "%C").split("/")] == [2, 6, 8, 16]
    assert metrics["slurm_queue_pending"] == len(slurm("squeue", "-hr", "-t", "PD", "-o", "%i").split()) == 3
    expected = {
        "slurm_nodes_total": 2,
        "slurm_nodes_mix": 1,
        "slurm_nodes_drain": 1,
        "slurm_nodes_idle": 0,
        "slurm_queue_running": 1,
        "slurm_gpus_alloc": 3,
        "slurm_gpus_idle": 1,
        "slurm_gpus_other": 4,
        "slurm_gpus_pending": 6,
        'slurm_partition_gpus_total{partition="debug"}': 4,
        'slurm_partition_gpus_total{partition="gpu"}': 8,
        'slurm_partition_jobs_pending{partition="debug"}': 0,
        'slurm_user_gpus_running{user="root"}': 3,
        'slurm_user_cpus_running{user="root"}': 2,
        'slurm_node_mem_alloc{node="n1",status="mixed"}': 300,
        'slurm_node_cpu_other{node="n2",status="drained"}': 8,
    }
    assert {series: metrics.get(series) for series in expected} == expected
    assert [series for series in metrics if series.startswith("slurm_account_")] == []


def test_a_running_job_is_joined_to_the_gpus_that_slurm_gave_it(slurm, lab):
    server = lab.server(**slurm.env)
    lab.agent("n1", server=server, **slurm.env, **lab.gpus("n1").env)
    job = slurm("squeue", "-h", "-t", "R", "-o", "%A").strip()
    held = [f'fleetlens_run_gpu_info{{job_id="{job}",node="n1",UUID="GPU-n1-minor{n}"}}' for n in range(3)]
    metrics = scrape_with(server, held[0])
    assert sorted(series for series in metrics if series.startswith("fleetlens_run_gpu_info")) == held
    assert metrics[f'fleetlens_run_cpus{{job_id="{job}"}}'] == 2
    assert metrics[f'fleetlens_run_time_limit_seconds{{job_id="{job}"}}'] == 600
    assert metrics['fleetlens_cluster_node_condition{node="n2",condition="drained",reason="repair"}'] == 1


def test_scrape_asks_slurm_nothing(slurm, lab):
    commands = SlurmCommands(lab.path("bin"))
    server = lab.server("--slurm-bin", commands.folder, **slurm.env)
    server.stop()
    server.command[server.command.index("--interval") + 1] = "5m"
    scrape_with(server.start(), "slurm_scheduler_threads")
    calls = commands.calls()
    assert {"squeue", "sdiag"} <= set(calls)
    assert [server.metrics()["slurm_queue_running"] for _ in range(20)] == [1] * 20
    assert commands.calls() == calls


def test_what_slurm_does_not_tell_is_absent(slurm, lab):
    commands = SlurmCommands(lab.path("bin"))
    server = lab.server("--slurm-bin", commands.folder, **slurm.env)
    scrape_with(server, "slurm_scheduler_threads")
    with commands.broken("sdiag"):
        metrics = scrape_without(server, "slurm_scheduler_threads")
        assert (metrics["fleetlens_scheduler_up"], metrics["slurm_queue_running"]) == (1, 1)
    scrape_with(server, "slurm_scheduler_threads")
    with commands.broken("squeue"):
        metrics = scrape_without(server, "slurm_queue_running")
        assert metrics["fleetlens_scheduler_up"] == 0
        assert [series for series in metrics if series.startswith(("slurm_", "fleetlens_run_"))] == []
    assert scrape_with(server, "slurm_queue_running")["slurm_queue_running"] == 1


class Host:
    """node_exporter's test machine, which has sensors and kernel options that ours may lack."""

    NEWER_MEMORY = (
        "MemAvailable",
        "Percpu",
        "ShmemHugePages",
        "ShmemPmdMapped",
        "Zswap",
        "Zswapped",
        "DirectMap1G",
    )
    TCP_STATES = range(1, 12)

    def __init__(self, folder):
        folder.mkdir()
        subprocess.run(["tar", "-xzf", sample("node-exporter/fixtures.tar.gz"), "-C", folder], check=True)
        self.root = folder / "fixtures"
        self.flags = ["--procfs", self.root / "proc", "--sysfs", self.root / "sys"]
        self.ticks = 0

        self.extend("proc/meminfo", *(f"{name}: 1024 kB" for name in self.NEWER_MEMORY))
        self.extend("proc/interrupts", "     CPU0 CPU1", "  0:   18    0  IR-IO-APIC-edge  timer")
        self.extend(
            "proc/net/dev", "Inter-| Receive | Transmit", " face |bytes |bytes", "  eth0:" + " 1" * 16
        )
        sockets = (
            f"{n}: 0100007F:0016 0100007F:0400 {n:02X} 00000001:00000002 00:00000000 00000000 0 0 1"
            for n in self.TCP_STATES
        )
        self.extend("proc/net/tcp", "  sl  local_address rem_address   st tx_queue rx_queue", *sockets)
        self.extend("sys/class/net/eth0/statistics/rx_nohandler", "0")
        self.extend("sys/class/hwmon/hwmon0/temp1_crit_hyst", "90000")
        netstat = self.root / "proc/net/netstat"
        netstat.write_text(netstat.read_text().replace("TCPPrequeued", "TCPSynRetrans"))
        # These lack the newline that a kernel gives them, and would pass for cut.
        self.extend("proc/pressure/irq")
        self.extend("proc/sys/kernel/threads-max")

    def extend(self, name, *lines):
        file = self.root / name
        file.parent.mkdir(exist_ok=True)
        old = file.read_text().splitlines() if file.exists() else []
        file.write_text("".join(line + "\n" for line in [*old, *lines]))

    def run_a_guest(self):
        self.ticks += 50
        line = f"cpu0 {50000 + self.ticks} 19 21045 1087069 220 1 3410 0 {1000 + self.ticks} 1"
        # In place and never shorter, since the agent keeps the file open.
        with (self.root / "proc/stat").open("r+") as stat:
            text = re.sub("cpu0 .*", line, stat.read())
            stat.seek(0)
            stat.write(text)


def neuron_report():
    outcomes = ("completed_with_err", "completed_with_num_err", "timed_out", "incorrect_input")
    latency = {"p0": 0.01, "p1": 0.01, "p25": 0.02, "p50": 0.03, "p75": 0.04, "p99": 0.05, "p100": 0.06}
    usage = {"user": 20, "nice": 0, "system": 5, "idle": 75, "io_wait": 0, "irq": 0, "soft_irq": 0}
    runtime = {
        "neuroncore_counters": {"neuroncores_in_use": {c: {"neuroncore_utilization": 40} for c in "01"}},
        "execution_stats": {
            "error_summary": {"generic": 0, "hardware": 0},
            "execution_summary": {"completed": 90} | dict.fromkeys(outcomes, 1),
            "latency_stats": {"total_latency": latency, "device_latency": latency},
        },
        "memory_used": {"neuron_runtime_used_bytes": {"host": GIB, "neuron_device": 8 * GIB}},
        "neuron_runtime_vcpu_usage": {"vcpu_usage": {"user": 10, "system": 1}},
    }
    system = {
        "memory_info": {"memory_total_bytes": 32 * GIB, "memory_used_bytes": 4 * GIB},
        "vcpu_usage": {"average_usage": usage, "usage_data": {"0": usage, "1": usage}},
    }

    def groups(of):
        return {name: group | {"period": 0.5, "error": ""} for name, group in of.items()}

    return {
        "neuron_runtime_data": [
            {"pid": 1, "neuron_runtime_tag": "a", "error": "", "report": groups(runtime)}
        ],
        "system_data": groups(system),
        "instance_info": {"instance_id": "i-0000000000000000a", "instance_type": "trn1.2xlarge", "error": ""},
        "neuron_hardware_info": {"neuron_device_count": 1, "neuroncore_per_device_count": 2, "error": ""},
    }


@contextmanager
def twice_a_second(action):
    done = threading.Event()

    def repeat():
        while not done.wait(0.5):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def neuron_stream(path):
    os.mkfifo(path)
    line = json.dumps(neuron_report()).encode() + b"\n"
    # Opened for reading too, so that neither opening nor writing waits for the agent.
    with (
        open(os.open(path, os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as fifo,
        twice_a_second(lambda: fifo.write(line)),
    ):
        yield path


def scrape_job(name, daemon, **settings):
    targets = [{"targets": [daemon.url.removeprefix("http://")]}]
    return {"job_name": name, "scrape_interval": "1s", "static_configs": targets, **settings}


@pytest.fixture(scope="module")
def prometheus(slurm, tmp_path_factory):
    require_programs("prometheus")
    lab = Lab(tmp_path_factory.mktemp("dashboards"))
    host = Host(lab.path("host"))
    textfiles = lab.path("textfiles")
    textfiles.mkdir()
    (textfiles / "site.prom").write_text("site_rack 7\n")
    gpus = lab.gpus("n1")
    for gpu in gpus.gpus:
        gpu["gpm"] = {"5": 30.0}  # The share of time in which a tensor pipe is active.
    gpus.save()
    with neuron_stream(lab.path("neuron")) as reports, twice_a_second(host.run_a_guest):
        try:
            flags = ["--enable", "interrupts,processes,tcpstat", "--textfile-dir", textfiles]
            flags += ["--neuron-input", reports, "--kernel-log", "/dev/null"]
            agent = lab.agent("n1", *host.flags, *flags, **gpus.env)
            server = lab.server("--require-token", **slurm.env)
            token = {"credentials_file": str(server.data / "viewer.token")}
            jobs = [scrape_job("node", agent), scrape_job("slurm", server, authorization=token)]
            prometheus = lab.prometheus({"scrape_configs": jobs})
            eventually(lambda: len(query(prometheus, "sum_over_time(up[1m]) >= 3")) == len(jobs))
            yield prometheus
        finally:
            lab.close()


def never_emitted(name):
    """One dashboard's selectors in the docs' table of what we never emit. A name may have a `*`."""
    section = DOCS.read_text().split("### Panels that stay empty")[1]
    rows = [line.split("|")[1:-1] for line in section.split("\n#")[0].splitlines() if line.startswith("|")]
    assert all(reason.strip() for _, _, reason in rows)
    ours = [metrics for dashboard, metrics, _ in rows if name.endswith(dashboard.strip())]
    return re.findall(r"`(.+?)`", " ".join(ours))


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_panel_has_data_or_a_reason(prometheus, name):
    dashboard = json.loads(sample(f"dashboards/{name}/dashboard.json").read_text())
    queries = expressions(dashboard)
    assert len(queries) == json.dumps(dashboard).count('"expr":') > 0

    excused = set()
    for selector in never_emitted(name):
        pattern, _, matcher = selector.removesuffix("}").partition("{")
        users = {
            text for text in queries if fnmatch.filter(re.findall(r"\w+", text), pattern) and matcher in text
        }
        assert users, f"the docs list {selector}, which no panel asks for"
        assert query(prometheus, f'{{__name__=~"{pattern.replace("*", ".*")}",{matcher}}}') == []
        excused |= users

    def every_other_query_has_data():
        variables = resolve_variables(prometheus, dashboard)
        empty = {text for text in queries if not query(prometheus, interpolate(text, variables))}
        assert empty == excused, "\n".join(sorted(empty ^ excused))
        return True

    # Some series need a second reading, or a cycle of Slurm's backfill scheduler.
    eventually(every_other_query_has_data, timeout=45)
    assert f"| {sum(text not in excused for text in queries)} of {len(queries)} |" in DOCS.read_text()


def test_documented_scrape_config_is_valid(tmp_path):
    require_programs("promtool")
    config = tmp_path / "prometheus.yml"
    config.write_text(re.search(r"```yaml\n(.+?)```", DOCS.read_text(), re.DOTALL)[1])
    result = subprocess.run(["promtool", "check", "config", "--syntax-only", config], capture_output=True)
    assert result.returncode == 0, result.stderr
