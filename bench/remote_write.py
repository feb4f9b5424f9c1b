"""Sends what a simulated cluster's agents would."""

import resource
import socket
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from subjects import BUILD, Subject, start

MOST_UNDER_WAY = 16


@dataclass
class Request:
    node: int
    time: float
    samples: int
    body: bytes


@contextmanager
def load(nodes: int, first_second: int, jobs_on_node: int) -> Iterator[Iterator[Request]]:
    command = [str(BUILD / "bench" / "write_load"), str(nodes), str(first_second), str(jobs_on_node)]
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # For the nodes' connections.
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:

        def requests() -> Iterator[Request]:
            assert process.stdout
            while line := process.stdout.readline():
                node, millis, samples, size = map(int, line.split())
                yield Request(node, millis / 1000, samples, process.stdout.read(size))

        try:
            yield requests()
        finally:
            process.kill()


@dataclass
class Store:
    """Each node has a connection of its own to it."""

    name: str
    subject: Subject
    data: Path
    counter: str  # Of the samples that it has taken.
    token: str = ""
    connections: dict[int, socket.socket] = field(default_factory=dict)

    def begin(self, request: Request) -> None:
        if request.node not in self.connections:
            self.connections[request.node] = socket.create_connection(("127.0.0.1", self.subject.port))
        head = (
            "POST /api/v1/write HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Encoding: snappy\r\n"
            "Content-Type: application/x-protobuf\r\nX-Prometheus-Remote-Write-Version: 0.1.0\r\n"
            f"Authorization: Bearer {self.token}\r\nContent-Length: {len(request.body)}\r\n\r\n"
        )
        with suppress(ConnectionError):
            self.connections[request.node].sendall(head.encode() + request.body)

    def finish(self, request: Request) -> None:
        reply = b""
        with suppress(ConnectionError):
            reply = self.connections[request.node].recv(4096)
        if not reply:  # VictoriaMetrics hangs up every two minutes.
            self.connections.pop(request.node).close()
            self.begin(request)
            reply = self.connections[request.node].recv(4096)
        assert reply.startswith(b"HTTP/1.1 204"), (self.name, reply)

    def samples_taken(self) -> int:
        lines = self.subject.get("/metrics").decode().splitlines()
        return round(sum(float(line.split()[-1]) for line in lines if line.startswith(self.counter)))

    def disk_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.data.rglob("*") if path.is_file())


@contextmanager
def start_server(data: Path, *flags: str) -> Iterator[Store]:
    with start([str(BUILD / "fleetlens"), "server", f"--data={data}", *flags], "--listen", {}) as subject:
        counter = 'fleetlens_received_samples_total{outcome="kept"}'
        yield Store("fleetlens", subject, data, counter, (data / "agent.token").read_text().strip())


def send(requests: Iterator[Request], stores: list[Store], until: float | None) -> int:
    """Each request once it is due, up to that time or else to the present. Returns the number of samples."""
    under_way: deque[Request] = deque()

    def finish_oldest() -> None:
        oldest = under_way.popleft()
        for store in stores:
            store.finish(oldest)

    samples = 0
    for request in requests:
        early = request.time > time.time()
        while under_way and (early or len(under_way) == MOST_UNDER_WAY or under_way[0].node == request.node):
            finish_oldest()
        if early:
            time.sleep(max(request.time - time.time(), 0))
        for store in stores:
            store.begin(request)
        under_way.append(request)
        samples += request.samples
        if (until is None and early) or (until is not None and request.time >= until):
            break
    while under_way:
        finish_oldest()
    return samples
