"""Hours of made-up samples, as our agent sends them and as the stock exporters do."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime

from harness.common import GIB, MIB
from harness.programs import http
from harness.remote_write import HEADERS, encode

STEP = 30
MINUTE = 60
DCGM_BLANK = 2147483632


@dataclass
class Node:
    """`load(minute, device)` gives a device's utilisation and its share of the power limit."""

    name: str
    exporter: str  # "agent", "nvidia" or "neuron".
    job: int
    load: object
    xid_minute: int = None
    gap: range = range(0)
    series: dict = field(default_factory=dict)

    def __post_init__(self):
        self.random = random.Random(self.name)
        self.offset = self.random.randrange(1000)

    def gauge(self, metric, value, **labels):
        samples = self.series.setdefault(tuple(({"__name__": metric} | self.target | labels).items()), [])
        samples.append((self.time, value))
        return samples

    def count(self, metric, rate, **labels):
        samples = self.gauge(metric, rate * STEP * self.random.uniform(0.8, 1.2), **labels)
        if len(samples) > 1:
            samples[-1] = (self.time, samples[-1][1] + samples[-2][1])

    def sample(self, second, minute):
        if int(minute) in self.gap:
            return
        self.time = second * 1000 + self.offset
        if self.exporter == "agent":
            self.target = {"job": "fleetlens", "node": self.name, "instance": self.name}
            self.agent(minute)
        else:
            self.target = {"job": "node", "instance": f"{self.name}.cluster.test:9100"}
            self.node_exporter()
            getattr(self, self.exporter)(minute)

    def memory(self):
        self.gauge("node_memory_MemTotal_bytes", 64 * GIB)
        self.gauge("node_memory_MemAvailable_bytes", self.random.uniform(20, 30) * GIB)

    def node_exporter(self):
        self.memory()
        for cpu in "01":
            for mode, share in {"user": 0.6, "system": 0.1, "idle": 0.3}.items():
                self.count("node_cpu_seconds_total", share, cpu=cpu, mode=mode)
        for disk in ("nvme0n1", "nvme0n1p1"):
            self.count("node_disk_read_bytes_total", 20 * MIB, device=disk)
        self.count("node_network_receive_bytes_total", MIB, device="ens5")
        for port in ("rdmap0", "rdmap1"):
            self.count("node_amazonefa_tx_bytes", GIB, device=port, port="1")

    def agent(self, minute):
        self.gauge(
            "fleetlens_node_info",
            1,
            instance_id=f"i-{self.job:08}{self.name[-1]:0>9}",
            instance_type="g5.12xlarge",
        )
        self.memory()
        self.count("fleetlens_node_cpu_busy_seconds_total", 1.5)
        self.count("node_cpu_seconds_total", 1.5, cpu="0", mode="user")
        self.count("fleetlens_job_cpu_seconds_total", 1.4, job_id=str(self.job))
        self.gauge("fleetlens_job_memory_bytes", self.random.uniform(30, 40) * GIB, job_id=str(self.job))
        self.count(
            "fleetlens_node_fabric_transmit_bytes_total", GIB * (self.load(minute, 0)[1] > 0.5), kind="efa"
        )
        self.gpus(minute)

    def nvidia(self, minute):
        self.target = {"job": "dcgm", "instance": "192.0.2.1:9400", "Hostname": self.name}
        self.gpus(minute)

    def gpus(self, minute):
        for index in range(2):
            gpu = {"gpu": str(index), "UUID": f"GPU-{self.name}-{index}"}
            busy, power = self.load(minute, index)
            noise = self.random.uniform(0.85, 1) if power > 0.5 else 1
            blank = self.random.random() < 0.01
            self.gauge("DCGM_FI_DEV_GPU_UTIL", DCGM_BLANK if blank else round(100 * busy * noise), **gpu)
            self.gauge("DCGM_FI_DEV_MEM_COPY_UTIL", 40 * busy, modelName="NVIDIA H100", **gpu)
            self.gauge("DCGM_FI_DEV_POWER_USAGE", 700 * power * noise, **gpu)
            self.gauge("DCGM_FI_DEV_POWER_MGMT_LIMIT", 700, **gpu)
            self.gauge("DCGM_FI_DEV_FB_USED", 60000 * busy, **gpu)
            self.gauge("DCGM_FI_DEV_FB_FREE", 80000 - 60000 * busy, **gpu)
            if self.xid_minute:
                self.gauge("DCGM_FI_DEV_XID_ERRORS", 79 * (index == 1 and minute >= self.xid_minute), **gpu)

    def neuron(self, minute):
        """Each of two runtimes uses one core, and reports both."""
        self.target = {"job": "neuron", "instance": f"{self.name}:8000"}
        self.gauge("neuron_hardware_info", 1, neuron_device_count="1")
        for runtime in range(2):
            for core in range(2):
                labels = {"runtime_tag": str(100 + runtime), "neuroncore": str(core)}
                self.gauge(
                    "neuroncore_utilization_ratio", self.load(minute, core)[0] * (core == runtime), **labels
                )
                self.gauge("neuroncore_memory_usage_tensors", 2 * GIB * (core == runtime), **labels)
                self.gauge("neuroncore_memory_usage_constants", GIB * (core == runtime), **labels)


def make_series(nodes, start, minutes):
    for second in range(0, minutes * MINUTE, STEP):
        for node in nodes:
            node.sample(start + second, second / MINUTE)
    return [(dict(labels), samples) for node in nodes for labels, samples in node.series.items()]


def send(url, series, headers=None):
    """Half an hour at a time, since Prometheus takes nothing much older than what it has."""
    parts = {}
    for labels, samples in series:
        for sample in samples:
            parts.setdefault(sample[0] // 1_800_000, {}).setdefault(tuple(labels.items()), []).append(sample)
    for _, part in sorted(parts.items()):
        body = encode([(dict(labels), samples) for labels, samples in part.items()])
        status, text = http(url, body, HEADERS | (headers or {}))
        assert status == 204, text


def import_jobs(server, nodes, start, minutes):
    """Each job has had its nodes to itself, from five minutes after the start to five before the end."""
    first, last = (
        datetime.fromtimestamp(start + minute * MINUTE, UTC).strftime("%Y-%m-%dT%H:%M:%S")
        for minute in (5, minutes - 5)
    )
    lines = ["JobID|User|State|Start|End|NodeList|AllocTRES"]
    for job in sorted({node.job for node in nodes}):
        own = [node for node in nodes if node.job == job]
        held = f"cpu={2 * len(own)},mem={60 * len(own)}G,node={len(own)},gres/gpu={2 * len(own)}"
        lines.append(f"{job}|ann|COMPLETED|{first}|{last}|{','.join(node.name for node in own)}|{held}")
    file = server.data / "sacct.txt"
    file.write_text("\n".join(lines) + "\n")
    server.cli("import", file, "--timezone", "UTC", "--token-file", server.data / "admin.token")
