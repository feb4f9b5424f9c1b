"""SIGKILL at random moments of each kind of writing: every acknowledged sample and run is there once.

FLEETLENS_KILLS sets how many, and FLEETLENS_SEED repeats a run's choices. The server's clock leaps from
job to job, so that it writes chunks and removes old ones all the time.
"""

import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from http.client import HTTPException

import pytest

from harness.canned_slurm import CannedSlurm
from harness.common import eventually
from harness.faults import Clock, preload, rfc3339, stored
from harness.programs import http
from harness.remote_write import write

KILLS = int(os.environ.get("FLEETLENS_KILLS", 10))
NODES = ["n1", "n2"]
JOB_SECONDS = 40 * 60
REQUEST_SECONDS = 10 * 60
RETENTION_SECONDS = 3 * 3600

# For tests/fakes/kill_at_operation.cc: the operations of each phase, and how many moments to pick from.
PHASES = {
    "ingest": ("@(write|sync) */series/log/*", 60),
    "chunk writing": ("@(@(write|sync|rename) */series/*.db*|unlink */series/@(*-journal|log/*))", 120),
    "retention": ("unlink */series/*.db", 2),
    "summarising": ("sql INSERT*INTO usage_blocks*", 60),
    "recording runs": ("sql INSERT*INTO runs*", 120),
    "any time": None,
}


def utilization_of(job):
    return 30 + job * 7 % 50


class Cluster:
    """Runs one job after another, and repeats only what the server has not confirmed."""

    def __init__(self, lab):
        self.origin = int(time.time()) // 60 * 60
        self.clock = Clock(lab.folder / "clock")
        self.slurm = CannedSlurm(lab.folder / "slurm", NODES)
        flags = ["--interval", "100ms", "--retention", f"{RETENTION_SECONDS}s", *self.slurm.flags]
        self.server = lab.server(*flags, **self.clock.env | preload("shifted_clock", "kill_at_operation"))
        self.ended = 0  # Jobs 1 to this have, and the next is running.
        self.unsent = []
        self.acknowledged = {node: [] for node in NODES}
        self.slurm.show((1, self.start_of(1), None))

    def start_of(self, job):
        return self.origin + (job - 1) * JOB_SECONDS

    def end_a_job(self):
        job = self.ended = self.ended + 1
        start, end = self.start_of(job), self.start_of(job + 1)
        self.clock.set(end)
        self.slurm.show((job, start, end), (job + 1, end, None))
        self.unsent = [
            (node, [(second * 1000, utilization_of(job)) for second in range(at, at + REQUEST_SECONDS, 30)])
            for at in range(start, end, REQUEST_SECONDS)
            for node in NODES
        ]

    def deliver(self):
        while self.unsent:
            node, samples = self.unsent[0]
            gpu = {"__name__": "DCGM_FI_DEV_GPU_UTIL", "node": node}
            series = [(gpu | {"UUID": f"GPU-{node}-{number}"}, samples) for number in (0, 1)]
            series.append(({"__name__": "fleetlens_node_info", "node": node}, [(t, 1) for t, _ in samples]))
            assert write(self.server, series)[0] == 204
            self.acknowledged[node] += samples
            del self.unsent[0]
        deadline = time.monotonic() + 60
        while self.ended + 1 not in self.runs():
            assert time.monotonic() < deadline
            time.sleep(0.03)

    def runs(self):
        runs = self.server.get("jobs?limit=1000&order=asc")["items"]
        assert [int(run["job_id"]) for run in runs] == list(range(1, len(runs) + 1))
        return dict(enumerate(runs, 1))

    def check(self):
        runs = self.runs()
        assert [(run["state"], run["attempt"], run["start"], run["end"]) for run in runs.values()] == [
            ("COMPLETED", 1, rfc3339(self.start_of(job)), rfc3339(self.start_of(job + 1)))
            for job in range(1, self.ended + 1)
        ] + [("RUNNING", 1, rfc3339(self.start_of(self.ended + 1)), None)]
        since = self.start_of(self.ended + 1) - RETENTION_SECONDS + REQUEST_SECONDS
        for node, samples in self.acknowledged.items():
            kept = [(at, pytest.approx(value / 100)) for at, value in samples if at >= since * 1000]
            assert stored(self.server, node, "device_utilization", rfc3339(since)) == {
                f"GPU-{node}-{number}": kept for number in (0, 1) if kept
            }

    def check_summaries(self):
        """Most are of series that have expired by now."""
        runs = self.runs()
        for job in range(1, self.ended + 1):
            for run in (runs[job], *self.server.get(f"jobs/{job}")["runs"]):
                assert run["coverage"] == pytest.approx(1, abs=0.02), job
                assert run["accelerators"]["count"] == 4
                assert run["accelerators"]["utilization"] == pytest.approx(
                    utilization_of(job) / 100, abs=0.01
                )
        return True

    def work_until_killed(self):
        server = self.server
        while server.process.poll() is None:
            with suppress(OSError):
                http(server.url + "/readyz")
                break
            time.sleep(0.02)
        with suppress(OSError, HTTPException):
            for _ in range(50):
                self.deliver()
                self.check()
                self.end_a_job()
            pytest.fail("the moment never came")
        assert server.process.wait(60) == -signal.SIGKILL, server.log.read_text()


def test_kills_lose_and_double_nothing(lab):
    seed = int(os.environ.get("FLEETLENS_SEED", random.getrandbits(32)))
    print("FLEETLENS_SEED", seed)
    chance = random.Random(seed)
    cluster = Cluster(lab)
    server = cluster.server
    cluster.deliver()
    server.stop()
    phases = (list(PHASES) * KILLS)[:KILLS]
    chance.shuffle(phases)

    landed = Counter()
    for phase in phases:
        server.log.write_text("")
        if PHASES[phase]:
            operations, moments = PHASES[phase]
            server.launch(KILL_AT=operations, KILL_AT_MOMENT=chance.randint(1, moments))
        else:
            server.launch()
            threading.Timer(chance.uniform(0, 0.5), server.process.kill).start()
        cluster.work_until_killed()
        log = server.log.read_text()
        assert "damaged" not in log
        places = [" ".join(line.split()[1:3]) for line in log.splitlines() if line.startswith("killed ")]
        assert bool(places) == bool(PHASES[phase]), log
        landed[phase, *places] += 1
    print(*sorted(landed.items()), sep="\n")

    server.start()
    cluster.deliver()
    cluster.check()
    eventually(cluster.check_summaries, timeout=20)
    first_minute = rfc3339(cluster.origin), rfc3339(cluster.origin + 60)
    eventually(lambda: not stored(server, "n1", "node_info", *first_minute))
