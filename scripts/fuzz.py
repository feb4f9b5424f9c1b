"""Runs built libFuzzer targets, one on each core: fuzz.py BUILD SECONDS [NAME...]

The seconds are of CPU time, so a busy machine does not shorten a run. What a target has learnt, its last log
and the input that broke it are kept in BUILD/fuzz/NAME, and the next run goes on from there.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGETS = Path(__file__).resolve().parent.parent / "tests" / "fuzz"

OPTIONS = [
    "-max_len=16384",
    # No input that small may ask for this much at once.
    "-malloc_limit_mb=300",
    # By the clock, so it is long: only a hang may reach it, even on a machine with little time to spare.
    "-timeout=180",
    "-close_fd_mask=2",
    "-print_final_stats=1",
]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(build: Path, name: str, seconds: float) -> bool:
    """Whether nothing was found."""
    work = build / "fuzz" / name
    (work / "corpus").mkdir(parents=True, exist_ok=True)
    program = build / "tests" / "fuzz" / f"{name}_fuzz"
    command = [program, *OPTIONS, f"-artifact_prefix={work}/", work / "corpus", TARGETS / "seeds" / name]
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with (work / "log").open("w") as log, tempfile.TemporaryDirectory(dir=memory) as scratch:
        environment = {**os.environ, "TMPDIR": scratch, "UBSAN_OPTIONS": "print_stacktrace=1"}
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
        used = 0.0
        # Every seed is tried, however short the run.
        while process.poll() is None and (used < seconds or b"INITED" not in (work / "log").read_bytes()):
            used = cpu_seconds(process.pid)
            time.sleep(0.2)
        process.send_signal(signal.SIGUSR1)  # libFuzzer ends after the input at hand.
        passed = process.wait() == 0

    text = (work / "log").read_text(errors="replace")
    if not passed:
        print(f"{name}: failed. To see it again: {program} THE_INPUT_NAMED_BELOW\n{text[-6000:]}", flush=True)
        return False
    inputs = int(re.findall(r"number_of_executed_units: (\d+)", text)[-1])
    edges = int(re.findall(r"cov: (\d+)", text)[-1])
    print(f"{name}: nothing found in {inputs:,} inputs and {used:.0f} s; {edges:,} edges reached", flush=True)
    return True


def main(build: str, seconds: str, *only: str) -> int:
    names = sorted(path.name.removesuffix("_fuzz.cc") for path in TARGETS.glob("*_fuzz.cc"))
    if not seconds.isdigit() or not set(only) <= set(names):
        sys.exit(f"Give a number of seconds, and then any of: {' '.join(names)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: fuzz(Path(build), name, int(seconds)), only or names))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
