"""The programs that a benchmark measures. All of them run on loopback."""

import http.client
import http.server
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("FLEETLENS_BUILD", Path(__file__).resolve().parent.parent / "build" / "release"))
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "SLURM_CONF": "/nonexistent/slurm.conf",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
}


def cpu_seconds_of(pid: int) -> float:
    # The clock of clock_getcpuclockid(3): user and system time of all threads, to the nanosecond.
    return time.clock_gettime(~pid << 3 | 2)


def megabytes_of(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


@dataclass
class Usage:
    cpu_seconds: float
    peak_megabytes: float


class Subject:
    """A running program, with the processes that it has started."""

    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid
        self.port = port
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def get(self, path: str) -> bytes:
        self.connection.close()  # It may have been idle for too long.
        self.connection.request("GET", path)
        return self.connection.getresponse().read()

    def stop(self) -> Usage:
        """Ends it cleanly, and tells what it used in all its life."""
        # The peak of getrusage would include that of this program, from before the exec.
        peak = megabytes_of(self.pid, "VmHWM")
        os.kill(self.pid, signal.SIGTERM)
        while not os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, megabytes_of(self.pid, "VmHWM"))
            time.sleep(0.005)
        return Usage(self.own_cpu_seconds(), peak)

    def scrape(self, encoding: str = "identity") -> bytes:
        self.connection.request("GET", "/metrics", headers={"Accept-Encoding": encoding})
        response = self.connection.getresponse()
        assert (response.status, response.getheader("Content-Encoding", "identity")) == (200, encoding)
        return response.read()

    def series(self) -> int:
        return sum(not line.startswith(b"#") for line in self.scrape().splitlines())

    def pids(self) -> list[int]:
        listing = subprocess.run(["pgrep", "-P", str(self.pid)], capture_output=True, check=False).stdout
        return [self.pid, *map(int, listing.split())]

    def cpu_seconds(self) -> float:
        return sum(map(cpu_seconds_of, self.pids()))

    def own_cpu_seconds(self) -> float:
        return cpu_seconds_of(self.pid)

    def resident_megabytes(self, field: str = "VmRSS") -> float:
        return sum(megabytes_of(pid, field) for pid in self.pids())


@contextmanager
def start(command: Sequence[str], listen_flag: str, environment: dict[str, str]) -> Iterator[Subject]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [*command, f"{listen_flag}=127.0.0.1:{port}"]
    process = subprocess.Popen(words, env=ENVIRONMENT | environment, stderr=subprocess.DEVNULL)
    try:
        while True:
            with socket.socket() as attempt:
                if attempt.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None:
                raise RuntimeError(f"this did not start; run it to see why: {' '.join(words)}")
            time.sleep(0.01)
        yield Subject(process.pid, port)
    finally:
        process.terminate()
        process.wait()


def agent(folder: Path, *flags: str, fake_gpus: Path | None = None) -> AbstractContextManager[Subject]:
    fake = (
        {"LD_LIBRARY_PATH": str(BUILD / "tests" / "fakes"), "FAKE_NVML_STATE": str(fake_gpus)}
        if fake_gpus
        else {}
    )
    return start(
        [str(BUILD / "fleetlens"), "agent", "--data", str(folder / "data"), *flags], "--listen", fake
    )


def node_exporter(collectors: Sequence[str], *flags: str) -> AbstractContextManager[Subject]:
    chosen = [f"--collector.{name}" for name in collectors]
    return start(
        ["prometheus-node-exporter", "--collector.disable-defaults", *chosen, *flags],
        "--web.listen-address",
        {},
    )


class Accepting(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(204)
        self.end_headers()


@contextmanager
def sink() -> Iterator[str]:
    """The URL of a remote write target that takes everything."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Accepting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/write"
        server.shutdown()
