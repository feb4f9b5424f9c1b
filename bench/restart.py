"""How soon a server that was killed gives a correct report again. docs/benchmarks.md has the method."""

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from made_up_slurm import JOBS_ON_NODE, MadeUpSlurm
from past import HOUR, multiply_runs, wait_for_summaries
from remote_write import load, send, start_server
from subjects import BUILD, Subject, megabytes_of

SLOWEST_SECONDS = 2
DAYS = 30
KILLS = 5
SETTLING_SECONDS = 6


def figures_of_job(server: Subject) -> list[float]:
    [run] = json.loads(server.get("/api/v1/jobs/1"))["runs"]
    return [run["coverage"], run["accelerators"]["utilization"], run["cpu"]["efficiency"]]


def measure(folder: Path, nodes: int) -> float:
    """The seconds of the slowest restart."""
    first_second = int(time.time()) - HOUR
    slurm = MadeUpSlurm(folder / "slurm", nodes, first_second)
    data = folder / "data"
    running = nodes * JOBS_ON_NODE
    with load(nodes, first_second, JOBS_ON_NODE) as requests:
        with start_server(data, *slurm.flags) as server:
            send(requests, [server], first_second + HOUR / 2)
            wait_for_summaries(data / "ledger.db", running, coverage=0.4)
        multiply_runs(data / "ledger.db", running * 12 * DAYS)
        arguments = [data / "series", nodes, first_second, DAYS]
        subprocess.run([BUILD / "bench" / "multiply_series", *map(str, arguments)], check=True)

        with start_server(data, *slurm.flags) as server:
            send(requests, [server], None)  # This half of the job's samples stays in the log.
            os.kill(server.subject.pid, signal.SIGKILL)

    seconds, reports = [], []
    for _ in range(KILLS):
        began = time.monotonic()
        with start_server(data, *slurm.flags) as server:
            reports.append(figures_of_job(server.subject))
            seconds.append(time.monotonic() - began)
            megabytes = megabytes_of(server.subject.pid, "VmHWM")
            os.kill(server.subject.pid, signal.SIGKILL)

    with start_server(data, *slurm.flags) as server:
        time.sleep(SETTLING_SECONDS)
        settled = figures_of_job(server.subject)
        size = server.disk_bytes()
    assert settled[0] > 0.99, settled
    for report in reports:
        assert all(math.isclose(a, b, rel_tol=0.01) for a, b in zip(report, settled, strict=True)), (
            report,
            settled,
        )

    print(f"{nodes} nodes and {DAYS} days, in {size / 1e6:.0f} MB")
    print(f"  first report after {min(seconds):.2f} to {max(seconds):.2f} s, in {megabytes:.0f} MB of memory")
    return max(seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[50, 5])
    slowest = 0.0
    for nodes in parser.parse_args().nodes:
        with tempfile.TemporaryDirectory() as folder:
            slowest = max(slowest, measure(Path(folder), nodes))
    return slowest >= SLOWEST_SECONDS


if __name__ == "__main__":
    sys.exit(main())
