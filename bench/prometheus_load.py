"""What `server --prometheus` costs, and what it costs Prometheus. docs/benchmarks.md has the method."""

import argparse
import json
import random
import struct
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import snappy  # type: ignore[import]

from subjects import BUILD, Subject, start

STEP = 15
QUIET_QUERIES = 100  # In 30 s.
GPU_METRICS = [
    "GPU_UTIL",
    "FB_USED",
    "FB_FREE",
    "POWER_USAGE",
    "GPU_TEMP",
    "SM_CLOCK",
    "MEM_CLOCK",
    "XID_ERRORS",
]
BUSY_MODES = ["user", "nice", "system", "irq", "softirq"]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(field: int, content: bytes) -> bytes:
    return varint(field << 3 | 2) + varint(len(content)) + content


def series_of(node: str, cpus: int) -> Iterator[dict[str, str]]:
    """With the labels that the stock exporters give them."""
    for gpu in range(8):
        labels = {
            "Hostname": node,
            "UUID": f"GPU-{node}-{gpu:024}",
            "gpu": str(gpu),
            "device": f"nvidia{gpu}",
        }
        labels |= {"modelName": "NVIDIA H100 80GB HBM3", "job": "dcgm", "instance": f"{node}:9400"}
        yield from (labels | {"__name__": f"DCGM_FI_DEV_{metric}"} for metric in GPU_METRICS)
    labels = {"job": "node", "instance": f"{node}:9100"}
    yield from (labels | {"__name__": f"node_memory_Mem{kind}_bytes"} for kind in ("Total", "Available"))
    for cpu in range(cpus):
        for mode in BUSY_MODES:
            yield labels | {"__name__": "node_cpu_seconds_total", "cpu": str(cpu), "mode": mode}


def value_of(metric: str, second: int) -> float:
    if metric.endswith("_total"):
        return second / 10 + random.random()
    return (
        0 if metric.endswith("XID_ERRORS") else random.randint(30, 90) * (1 << 30 if "bytes" in metric else 1)
    )


class Fleet:
    def __init__(self, nodes: int, cpus: int) -> None:
        def encode(labels: dict[str, str]) -> bytes:
            return b"".join(
                nested(1, nested(1, k.encode()) + nested(2, v.encode())) for k, v in sorted(labels.items())
            )

        self.series = [
            (labels["__name__"], encode(labels))
            for node in range(nodes)
            for labels in series_of(f"gpu-{node}", cpus)
        ]

    def send(self, prometheus: Subject, seconds: range) -> None:
        """All series of a metric have the same values, which neither program can gain from."""
        samples = {
            metric: b"".join(
                nested(2, struct.pack("<Bd", 9, value_of(metric, at)) + b"\x10" + varint(at * 1000))
                for at in seconds
            )
            for metric in {metric for metric, _ in self.series}
        }
        for first in range(0, len(self.series), 5000):
            body = b"".join(
                nested(1, labels + samples[metric]) for metric, labels in self.series[first : first + 5000]
            )
            prometheus.connection.request("POST", "/api/v1/write", snappy.compress(body))
            response = prometheus.connection.getresponse()
            assert response.status == 204, response.read()
            response.read()


def query_totals(prometheus: Subject) -> list[float]:
    """The queries that it has answered, and the bytes of its answers."""
    lines = [line for line in prometheus.get("/metrics").decode().splitlines() if "/api/v1/query" in line]
    return [
        sum(
            float(line.split()[-1])
            for line in lines
            if line.startswith(f"prometheus_http_response_size_bytes_{part}")
        )
        for part in ("count", "sum")
    ]


def is_current(server: Subject) -> bool:
    checks = json.loads(server.get("/api/v1/status"))["checks"]
    return any(check["name"] == "Prometheus" and check["state"] == "ok" for check in checks)


def measure(folder: Path, nodes: int, cpus: int) -> None:
    fleet = Fleet(nodes, cpus)
    (folder / "prometheus.yml").write_text("{}")
    command = ["prometheus", f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/tsdb"]
    with start([*command, "--web.enable-remote-write-receiver"], "--web.listen-address", {}) as prometheus:
        while b"Ready" not in prometheus.get("/-/ready"):
            time.sleep(0.2)
        sent = int(time.time()) - 90 * 60

        def send_what_is_due() -> None:
            nonlocal sent
            while seconds := range(sent + STEP, min(sent + 601, int(time.time())), STEP):
                fleet.send(prometheus, seconds)
                sent = seconds[-1]

        def keep_sending(duration: float) -> None:
            end = time.monotonic() + duration
            while time.monotonic() < end:
                send_what_is_due()
                time.sleep(0.5)

        send_what_is_due()
        url = f"http://127.0.0.1:{prometheus.port}"
        command = [str(BUILD / "fleetlens"), "server", "--data", str(folder / "data"), "--prometheus", url]
        began = time.monotonic()
        with start(command, "--listen", {}) as server:
            while not is_current(server):
                keep_sending(0.5)
            caught_up = time.monotonic() - began

            def totals() -> list[float]:
                cpu = [server.cpu_seconds(), prometheus.cpu_seconds()]
                return [time.monotonic(), *cpu, *query_totals(prometheus)]

            # The ledger takes in the last day, node by node.
            while True:
                asked = query_totals(prometheus)[0]
                keep_sending(30)
                if query_totals(prometheus)[0] - asked < QUIET_QUERIES:
                    break
            settled = time.monotonic() - began - 30

            before = totals()
            keep_sending(300)
            seconds, ours, theirs, queries, size = (b - a for a, b in zip(before, totals(), strict=True))
            began = time.monotonic()
            reporting = json.loads(server.get("/api/v1/overview"))["totals"]["reporting"]
            overview = time.monotonic() - began
            assert reporting == nodes, reporting
            memory = [server.resident_megabytes(field) for field in ("VmRSS", "VmHWM")]
    print(f"{nodes} nodes of 8 GPUs and {cpus} CPUs: {len(fleet.series):,} series")
    print(f"  first start       {caught_up:.0f} s for 90 minutes, {settled:.0f} s for the ledger's day")
    print(f"  then              {queries / seconds:.1f} queries/s, {size / seconds / 1e6:.1f} MB/s")
    print(f"  CPU               {ours / seconds:.1%} of a core, and Prometheus {theirs / seconds:.1%}")
    print(f"  memory            {memory[0]:.0f} MB, at most {memory[1]:.0f}")
    print(f"  /api/v1/overview  {overview * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument(
        "--cpus", type=int, default=0, help="of each node, for node_exporter's series of each"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), options.nodes, options.cpus)


if __name__ == "__main__":
    main()
