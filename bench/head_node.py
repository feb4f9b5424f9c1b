"""The server of a large, busy cluster with a long past. docs/benchmarks.md has the method."""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from made_up_slurm import JOBS_ON_NODE, USERS, MadeUpSlurm
from past import HOUR, multiply_runs, wait_for_summaries
from remote_write import load, send, start_server
from subjects import Subject

MOST_CORES = 0.5
MOST_MEGABYTES = 500
SLOWEST_MILLISECONDS = 100

SETTLING_SECONDS = 60


def questions(nodes: int, runs: int) -> dict[str, Callable[[], str]]:
    running = nodes * JOBS_ON_NODE

    def any_of(count: int) -> int:
        return random.randint(1, count)

    def listing() -> str:
        filters = ["", f"user=user{any_of(USERS) - 1}", f"node=gpu-{any_of(nodes)}", "account=team3"]
        filters += ["state=RUNNING", "state=FAILED", "state=PENDING", "since=4h", "since=4h&sort=gpu"]
        return f"jobs?count=true&{random.choice(filters)}"

    def search() -> str:
        filters = [f"name=sweep-{any_of(running)}-", "name=p-1", "name=no-such", f"partition=gpu{any_of(3)}"]
        return f"jobs?count=true&{random.choice(filters)}"

    def sorting() -> str:
        keys = ["end", "submit", "id", "elapsed", "cpu", "memory", "gpus", "gpu", "coverage"]
        return f"jobs?count=true&sort={random.choice(keys)}&order={random.choice(['asc', 'desc'])}"

    return {
        "Job list": listing,
        "by name or partition": search,
        "sorted by a figure": sorting,
        "Report of an old job": lambda: f"jobs/{running + any_of(runs - running)}",
        "Report of a running job": lambda: f"jobs/{any_of(running)}",
        "Trace of a job": lambda: f"trace/{any_of(runs)}",
        "Trace of a node's week": lambda: f"trace/gpu-{any_of(nodes)}?since=7d",
    }


def time_questions(
    server: Subject, paths: dict[str, Callable[[], str]], until: float
) -> dict[str, list[float]]:
    milliseconds: dict[str, list[float]] = {name: [] for name in paths}
    while time.time() < until:
        for name, path in paths.items():
            began = time.monotonic()
            answer = server.get(f"/api/v1/{path()}")
            milliseconds[name].append((time.monotonic() - began) * 1000)
            assert "error" not in json.loads(answer), answer
        time.sleep(0.1)
    return milliseconds


def measure(folder: Path, nodes: int, runs: int, minutes: float) -> bool:
    """Whether all targets are met."""
    first_second = int(time.time()) - HOUR
    slurm = MadeUpSlurm(folder / "slurm", nodes, first_second)
    data = folder / "data"
    with load(nodes, first_second, JOBS_ON_NODE) as requests:
        with start_server(data, *slurm.flags) as server:
            send(requests, [server], None)
            wait_for_summaries(data / "ledger.db", nodes * JOBS_ON_NODE, coverage=0.9)
            # The second server is stopped before its samples fill a checkpoint. This one has twice that many.
            with_an_hour = server.subject.stop().peak_megabytes
        multiply_runs(data / "ledger.db", runs)

        with start_server(data, *slurm.flags) as server:
            send(requests, [server], None)
            send(requests, [server], time.time() + SETTLING_SECONDS)
            before = time.monotonic(), server.subject.own_cpu_seconds()
            samples = send(requests, [server], time.time() + 60 * minutes)
            seconds = time.monotonic() - before[0]
            cores = (server.subject.own_cpu_seconds() - before[1]) / seconds

            until = time.time() + 60 * minutes / 2
            with ThreadPoolExecutor() as asker:
                timings = asker.submit(time_questions, server.subject, questions(nodes, runs), until)
                send(requests, [server], until)
            megabytes = server.subject.stop().peak_megabytes

    size = (data / "ledger.db").stat().st_size
    print(f"{nodes} nodes, {samples / seconds:,.0f} samples a second, {runs:,} runs in {size / 1e9:.2f} GB")
    print(f"  {cores:.2f} cores, and at most {megabytes:.0f} MB; {with_an_hour:.0f} MB for an hour's samples")
    met = cores < MOST_CORES and max(megabytes, with_an_hour) < MOST_MEGABYTES
    for name, milliseconds in timings.result().items():
        percentiles = statistics.quantiles(milliseconds, n=100, method="inclusive")
        median, slow = percentiles[49], percentiles[98]
        print(f"  {name:26}{median:6.1f} ms, 99th percentile {slow:6.1f}, of {len(milliseconds)}")
        met &= slow < SLOWEST_MILLISECONDS
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1250, 125], help="each has had 800 runs")
    parser.add_argument(
        "--minutes", type=float, default=4, help="for the CPU, and half as long for the questions"
    )
    options = parser.parse_args()
    met = True
    for nodes in options.nodes:
        with tempfile.TemporaryDirectory() as folder:
            met &= measure(Path(folder), nodes, 800 * nodes, options.minutes)
    return not met


if __name__ == "__main__":
    sys.exit(main())
