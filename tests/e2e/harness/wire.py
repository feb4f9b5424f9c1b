"""Clients that do not behave, and caps on a program that a test has started."""

import re
import resource
import socket
from http.client import HTTPResponse
from pathlib import Path

import pytest

from harness.common import GIB, MIB


def memory(daemon, figure):
    """A figure of /proc/PID/status, in bytes."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.findall(rf"{figure}:\s*(\d+)", status)[0]) * 1024


def cap_memory(daemon, mebibytes):
    """Makes allocations fail once the program has taken this much more. A sanitizer's build is left free."""
    used = memory(daemon, "VmData")
    if used < 16 * GIB:
        cap = used + mebibytes * MIB
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (cap, cap))
    return daemon


def restart_with_open_files(daemon, soft, hard):
    daemon.kill()
    daemon.command = ["prlimit", f"--nofile={soft}:{hard}", *daemon.command]
    return daemon.start()


def head_of(path, length, headers):
    lines = [f"POST {path} HTTP/1.1", f"Content-Length: {length}", *map(": ".join, headers.items())]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def answer(connection):
    """The status and the body of the next response."""
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()


class Crowd:
    """Connections that stay open until the test ends."""

    MOST = 4000

    def __init__(self):
        self.connections = []
        self.limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    def __enter__(self):
        if self.limits[1] < 2 * self.MOST:
            pytest.skip(f"the hard limit on open files is {self.limits[1]}, and this needs {2 * self.MOST}")
        resource.setrlimit(resource.RLIMIT_NOFILE, (self.limits[1], self.limits[1]))
        return self

    def __exit__(self, *_):
        for connection in self.connections:
            connection.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, self.limits)

    def join(self, daemon, first_bytes=b""):
        connection = socket.create_connection(("127.0.0.1", int(daemon.url.rsplit(":", 1)[1])), timeout=60)
        self.connections.append(connection)
        connection.sendall(first_bytes)
        return connection
