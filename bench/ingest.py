"""One remote write load into fleetlens, Prometheus and VictoriaMetrics. docs/benchmarks.md has the method."""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from remote_write import Store, load, send, start_server
from subjects import start

# The most that each figure may be of VictoriaMetrics'.
TARGETS = {
    "CPU a sample, replayed, µs": 0.5,
    "CPU a sample, live, µs": 0.5,
    "Peak memory, MB": 0.5,
    "Disk a sample, bytes": 1.0,
}


def start_stores(folder: Path, running: ExitStack) -> list[Store]:
    def launch(name: str, command: list[str], data_flag: str, listen_flag: str, counter: str) -> Store:
        subject = running.enter_context(start([*command, f"{data_flag}={folder / name}"], listen_flag, {}))
        return Store(name, subject, folder / name, counter)

    ours = running.enter_context(start_server(folder / "fleetlens"))

    counter = "vm_rows_added_to_storage_total"
    victoria = launch("VictoriaMetrics", ["victoria-metrics"], "-storageDataPath", "-httpListenAddr", counter)

    (folder / "prometheus.yml").write_text("{}")
    command = ["prometheus", f"--config.file={folder}/prometheus.yml", "--web.enable-remote-write-receiver"]
    counter = "prometheus_tsdb_head_samples_appended_total"
    prometheus = launch("Prometheus", command, "--storage.tsdb.path", "--web.listen-address", counter)
    while b"Ready" not in prometheus.subject.get("/-/ready"):
        time.sleep(0.2)
    return [ours, victoria, prometheus]


def measure(folder: Path, nodes: int, replayed_minutes: int, live_minutes: int) -> dict[str, list[float]]:
    """By the names in TARGETS, the figure of each store."""
    with ExitStack() as running:
        stores = start_stores(folder, running)
        requests = running.enter_context(load(nodes, int(time.time()) - 60 * replayed_minutes, 1))

        def cpu_seconds() -> list[float]:
            return [store.subject.cpu_seconds() for store in stores]

        at_start = cpu_seconds()
        replayed = send(requests, stores, None)
        # What they put off while the load was heavy still counts towards that.
        replayed += send(requests, stores, time.time() + 30)
        caught_up = cpu_seconds()
        live = send(requests, stores, time.time() + 60 * live_minutes)
        at_end = cpu_seconds()
        for store in stores:
            assert store.samples_taken() == replayed + live, (store.name, store.samples_taken())
        usages = [store.subject.stop() for store in stores]

    samples = replayed + live
    # Ours compresses its samples when it stops, so stopping counts for both ways of sending.
    stopping = [(usage.cpu_seconds - end) / samples for usage, end in zip(usages, at_end, strict=True)]

    def microseconds(before: list[float], after: list[float], count: int) -> list[float]:
        return [((b - a) / count + stop) * 1e6 for a, b, stop in zip(before, after, stopping, strict=True)]

    print(f"{nodes} nodes: {replayed:,} samples replayed, and {live:,} live")
    figures = (
        microseconds(at_start, caught_up, replayed),
        microseconds(caught_up, at_end, live),
        [usage.peak_megabytes for usage in usages],
        [store.disk_bytes() / samples for store in stores],
    )
    return dict(zip(TARGETS, figures, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--nodes", type=int, nargs="+", default=[500, 50], help="the targets hold for the first"
    )
    parser.add_argument("--replayed", type=int, default=60, metavar="MINUTES", help="sent as fast as they go")
    parser.add_argument("--live", type=int, default=3, metavar="MINUTES", help="then sent by the clock")
    options = parser.parse_args()

    missed = []
    for nodes in options.nodes:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(Path(folder), nodes, options.replayed, options.live)
        print(f"{'':30}{'fleetlens':>10}{'VictoriaMetrics':>17}{'Prometheus':>12}{'ratio':>8}{'target':>8}")
        for name, (ours, victoria, prometheus) in figures.items():
            ratio = ours / victoria
            print(f"{name:30}{ours:10.2f}{victoria:17.2f}{prometheus:12.2f}{ratio:8.2f}{TARGETS[name]:8}")
            if nodes == options.nodes[0] and ratio > TARGETS[name]:
                missed.append(name)
    if missed:
        print("missed:", "; ".join(missed))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
