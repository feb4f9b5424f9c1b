"""Clocks that can be set, disks that can be filled, and ways to tell what a server has kept."""

import os
import struct
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from harness.common import BUILD, require_programs


def preload(*names):
    """The environment that loads these libraries of tests/fakes."""
    return {
        "LD_PRELOAD": " ".join(str(BUILD / "tests" / "fakes" / f"lib{name}.so") for name in names),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


class Clock:
    """The wall clock of the programs that are given `env`."""

    def __init__(self, path, ahead=0):
        self.path = path
        path.touch()
        self.shift(ahead)
        self.env = preload("shifted_clock") | {"CLOCK_SHIFT": str(path)}

    def shift(self, ahead):
        with self.path.open("r+b") as file:
            file.write(struct.pack("q", ahead))

    def set(self, seconds):
        """To that time, or up to a second later."""
        self.shift(seconds - int(time.time()))


class SmallDisk:
    """A real file system, which programs that are started behind `enter` have at `inside`."""

    def __init__(self, inside, pid):
        self.inside = inside
        self.outside = Path(f"/proc/{pid}/root{inside}")
        self.enter = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]

    def fill(self):
        """Leaves neither a block nor an inode."""
        with suppress(OSError), (self.outside / "ballast").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        with suppress(OSError):
            for number in range(1000):
                (self.outside / f"ballast-{number}").touch()

    def free(self):
        for file in self.outside.glob("ballast*"):
            file.unlink()


@contextmanager
def small_disk(folder):
    require_programs("unshare", "nsenter", "mount")
    folder.mkdir()
    script = 'mount -t tmpfs -o size=16m,nr_inodes=100 none "$0" && echo mounted && exec cat'
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("a file system of its own needs the right to make user and mount namespaces")
        yield SmallDisk(folder, holder.pid)


def rfc3339(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def stored(server, node, signal, since="2h", until="now"):
    """By subject, the (milliseconds, value) of each sample, which must be there once."""
    series = {}
    for one in server.get(f"series?node={node}&signal={signal}&from={since}&to={until}&step=1ms")["items"]:
        assert {bucket["count"] for bucket in one["buckets"]} == {1}
        series.setdefault(one["subject"], []).extend(
            (round(datetime.fromisoformat(bucket["time"]).timestamp() * 1000), bucket["last"])
            for bucket in one["buckets"]
        )
    return series


def check_of(server, name):
    """That row of the status page."""
    return next(check for check in server.get("status")["checks"] if check["name"] == name)


def push_figure(agent, name):
    """Of an agent with one target, fleetlens_push_NAME."""
    [value] = (
        value for series, value in agent.metrics().items() if series.startswith(f"fleetlens_push_{name}")
    )
    return value
