"""Waiting, ports, and the programs that tests need."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("FLEETLENS_BUILD", ROOT / "build" / "release"))
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
MIB = 1 << 20
GIB = 1 << 30


def environment(**extra):
    """Nothing in it leads to AWS, to a proxy, or to a Slurm or a server of this machine's own."""
    inherited = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    return {
        "PATH": PATH,
        "HOME": "/nonexistent",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "SLURM_CONF": "/nonexistent/slurm.conf",
        "FLEETLENS_CLIENT_CONFIG": "/dev/null",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        **inherited,
        **{name: str(value) for name, value in extra.items()},
    }


def require_programs(*names):
    missing = [name for name in names if not shutil.which(name, path=PATH)]
    if missing:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"not installed: {', '.join(missing)}; scripts/test installs what the tests need")


def eventually(probe, timeout=90):
    """The first true value of `probe`. Failed assertions and refused connections count as not yet."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            value = probe()
            assert value, f"{probe.__name__} still gives {value!r}"
            return value
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)


_next_port = 20000 + os.getpid() % 100 * 100


def free_ports(count=1):
    """The first of `count` consecutive ports, below those that the kernel gives to outgoing connections."""
    global _next_port
    while True:
        first, _next_port = _next_port, _next_port + count
        try:
            for port in range(first, first + count):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            return first
        except OSError:
            continue
