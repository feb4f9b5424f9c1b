"""What one poll of a long Slurm queue costs the server. docs/benchmarks.md has the method."""

import argparse
import sqlite3
import sys
import tempfile
import time
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from made_up_slurm import JOBS_ON_NODE, MadeUpSlurm
from subjects import BUILD, Subject, start

TARGET_SECONDS = 1.0
RUNNING_SHARE = 0.1
TURNOVER_SHARE = 0.005  # At each poll this share of the jobs finishes, as many start, and as many are new.
STEADY_POLLS = 5


@dataclass
class Poll:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def poller_cpu_seconds(server: Subject) -> float:
    """The poller is the thread that has read the most."""
    threads = Path(f"/proc/{server.pid}/task").iterdir()
    poller = max(threads, key=lambda thread: int((thread / "io").read_text().split()[1]))
    return int((poller / "schedstat").read_text().split()[0]) / 1e9


class Watch:
    """Follows the polls of one server. Make it before the server starts."""

    def __init__(self, slurm: MadeUpSlurm) -> None:
        self.slurm = slurm
        self.polls = len(slurm.poll_seconds())
        self.cpu_seconds = 0.0

    def next_poll(self, server: Subject) -> Poll:
        deadline = time.monotonic() + 120
        while len(self.slurm.poll_seconds()) == self.polls:
            assert time.monotonic() < deadline, server.get("/api/v1/status")
            time.sleep(0.1)
        self.polls += 1
        before, self.cpu_seconds = self.cpu_seconds, poller_cpu_seconds(server)
        return Poll(
            self.slurm.poll_seconds()[-1], self.cpu_seconds - before, server.resident_megabytes("VmHWM")
        )

    def poll_after_turnover(self, server: Subject, count: int) -> Poll:
        self.slurm.turn_over(count, int(time.time()))
        assert self.slurm.polls_begun() == self.polls, "the queue was not ready in time; raise --interval"
        return self.next_poll(server)


def runs_by_state(data: Path) -> dict[str, int]:
    with closing(sqlite3.connect(data / "ledger.db")) as ledger:
        return dict(ledger.execute("SELECT state, count(*) FROM runs GROUP BY state"))


def measure(slurm: MadeUpSlurm, data: Path, jobs: int, interval: int) -> dict[str, Poll]:
    def serve() -> AbstractContextManager[Subject]:
        command = [str(BUILD / "fleetlens"), "server", f"--data={data}", f"--interval={interval}s"]
        return start([*command, *slurm.flags], "--listen", {})

    running, turnover = len(slurm.running), round(jobs * TURNOVER_SHARE)
    slurm.set_waiting(range(running + 1, jobs + 1))
    polls = {}
    watch = Watch(slurm)
    with serve() as server:
        polls["First, on an empty ledger"] = watch.next_poll(server)
        polls["Second"] = watch.poll_after_turnover(server, turnover)
        later = [watch.poll_after_turnover(server, turnover) for _ in range(STEADY_POLLS)]
    polls[f"The next {STEADY_POLLS}, median"] = Poll(
        median(poll.seconds for poll in later),
        median(poll.cpu_seconds for poll in later),
        later[-1].peak_megabytes,
    )
    slurm.turn_over(turnover, int(time.time()))
    watch = Watch(slurm)
    with serve() as server:
        polls["First after a restart"] = watch.next_poll(server)
    expected = {"RUNNING": running, "PENDING": jobs - running, "COMPLETED": len(slurm.finished)}
    assert runs_by_state(data) == expected, (runs_by_state(data), expected)
    return polls


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, nargs="+", default=[50_000, 5_000])
    parser.add_argument("--json", nargs="+", choices=["pretty", "compact"], default=["pretty", "compact"])
    parser.add_argument("--interval", type=int, default=5, metavar="SECONDS", help="between polls")
    parser.add_argument("--tmpfs", default="/dev/shm", help="keeps Slurm's output off the ledger's disk")
    options = parser.parse_args()

    missed = []
    for jobs in options.jobs:
        for form in options.json:
            with (
                tempfile.TemporaryDirectory(dir=options.tmpfs) as memory,
                tempfile.TemporaryDirectory() as disk,
            ):
                nodes = round(jobs * RUNNING_SHARE / JOBS_ON_NODE)
                slurm = MadeUpSlurm(Path(memory) / "slurm", nodes, int(time.time()) - 600, form == "compact")
                polls = measure(slurm, Path(disk) / "data", jobs, options.interval)
                title = f"{jobs:,} jobs, {slurm.listing_megabytes():.0f} MB of {form} JSON"
            print(f"{title:40}{'wall, s':>9}{'CPU, s':>9}{'peak, MB':>10}")
            for name, poll in polls.items():
                print(f"  {name:38}{poll.seconds:9.3f}{poll.cpu_seconds:9.3f}{poll.peak_megabytes:10.0f}")
                if poll.seconds >= TARGET_SECONDS:
                    missed.append(f"{name} ({jobs:,}, {form})")
    if missed:
        print("missed:", "; ".join(missed))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
