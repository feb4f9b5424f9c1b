"""Starts fleetlens and its peers on loopback, and stops whatever it started."""

import json
import signal
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from harness.common import BUILD, GIB, environment, eventually, free_ports

FLEETLENS = BUILD / "fleetlens"
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def http(url, body=None, headers=None, tls=None):
    """The status and the body. `tls` is the SSLContext for an https URL."""
    client = opener
    if tls:
        client = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
        )
    try:
        with client.open(urllib.request.Request(url, body, headers or {}), timeout=60) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def fleetlens(*arguments, status=0, **env):
    result = subprocess.run(
        [FLEETLENS, *map(str, arguments)], env=environment(**env), capture_output=True, text=True, timeout=120
    )
    assert result.returncode == status, result.stderr
    return result


class Daemon:
    def __init__(self, command, port, log, env, ready="/readyz", tls=None):
        self.command = [str(word) for word in command]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
        self.tls = tls
        self.log = log
        self.env = environment(**env)
        self.ready = ready
        self.process = None

    def launch(self, **env):
        """Does not wait for it."""
        env = self.env | {name: str(value) for name, value in env.items()}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, env=env, stdout=log, stderr=log)

    def start(self):
        self.launch()
        eventually(
            lambda: self.process.poll() is not None or http(self.url + self.ready, tls=self.tls)[0] == 200
        )
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def metrics(self):
        return parse_exposition(http(self.url + "/metrics")[1])


def parse_exposition(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, value in lines}


class Server(Daemon):
    data: Path
    client_env = {}

    @property
    def write_url(self):
        return self.url + "/api/v1/write"

    def bearer(self, role):
        return {"Authorization": "Bearer " + (self.data / f"{role}.token").read_text().split()[0]}

    def get(self, path):
        status, body = http(f"{self.url}/api/v1/{path}", headers=self.bearer("viewer"))
        assert status == 200, body
        return json.loads(body)

    def cli(self, *arguments, status=0, **env):
        return fleetlens(*arguments, status=status, FLEETLENS_SERVER=self.url, **self.client_env, **env)

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").stdout)

    def runs(self, job, *states):
        """The job's runs, once they are in these states."""

        def in_states():
            runs = self.json("job", job)["runs"]
            assert [run["state"] for run in runs] == list(states)
            return runs

        return eventually(in_states)

    def run(self, job, state):
        return self.runs(job, state)[0]


class FakeGpus:
    """Four GPUs behind the fake NVML. Each has its own load, and a minor number that is not its index."""

    MINORS = (2, 0, 3, 1)

    def __init__(self, path, node):
        self.path = path
        self.gpus = [
            {
                "uuid": f"GPU-{node}-minor{minor}",
                "minor": minor,
                "name": "NVIDIA H100 80GB HBM3",
                "utilization": 10 + 20 * minor,
                "memory_total_bytes": 80 * GIB,
                "memory_used_bytes": (1 + minor) * GIB,
                "power_watts": 100.0 + 100 * minor,
                "temperature_celsius": 50,
                "sm_clock_mhz": 1980,
                "memory_clock_mhz": 2619,
            }
            for minor in self.MINORS
        ]
        self.save()

    def save(self, **extra):
        fresh = self.path.with_suffix(".new")
        fresh.write_text(json.dumps({"gpus": self.gpus, **extra}))
        fresh.replace(self.path)

    @property
    def env(self):
        return {"LD_LIBRARY_PATH": BUILD / "tests" / "fakes", "FAKE_NVML_STATE": self.path}


def without_kubelet(flags):
    """So that no test asks the real kubelet of a machine that is a Kubernetes node."""
    return [] if "--kubelet-socket" in flags else ["--kubelet-socket", "/nonexistent/kubelet.sock"]


class Lab:
    """A folder, and the programs that a test runs in it."""

    def __init__(self, folder):
        self.folder = folder
        self.daemons = []

    def add(self, daemon):
        self.daemons.append(daemon)
        return daemon.start()

    def path(self, name):
        return self.folder / f"{name}-{len(self.daemons)}"

    def server(self, *flags, command="server", tls=None, **env):
        port = free_ports()
        data = self.path("data")
        words = [
            FLEETLENS,
            command,
            "--listen",
            f"127.0.0.1:{port}",
            "--data",
            data,
            *([] if "--interval" in flags else ["--interval", "1s"]),
            *flags,
        ]
        if command == "up":
            words += ["--agent-listen", "127.0.0.1:0", *without_kubelet(flags)]
        server = Server(words, port, self.path("log"), env, tls=tls)
        server.data = data
        return self.add(server)

    def agent(self, node, *flags, server=None, interval="1s", tls=None, **env):
        port = free_ports()
        words = [FLEETLENS, "agent", "--listen", f"127.0.0.1:{port}", "--data", self.path("data")]
        words += ["--node", node, "--interval", interval, *flags, *without_kubelet(flags)]
        if server:
            words += ["--push", server.write_url, "--token-file", server.data / "agent.token"]
        return self.add(Daemon(words, port, self.path("log"), env, tls=tls))

    def agent_of_both(self, node, server, sink, *flags, **options):
        """The sink is never away, so it knows what the agent has sent."""
        config = self.path("agent.yaml")
        targets = [{"url": server.write_url, "token_file": str(server.data / "agent.token")}, sink.url]
        config.write_text(json.dumps({"agent": {"push": targets}}))
        return self.agent(node, "--config", config, *flags, **options)

    def gpus(self, node):
        return FakeGpus(self.folder / f"gpus-{node}.json", node)

    def dmi(self, instance_id):
        """A sysfs in which the machine is that EC2 instance."""
        dmi = self.folder / instance_id / "devices/virtual/dmi/id"
        dmi.mkdir(parents=True)
        facts = {"board_asset_tag": instance_id, "product_name": "p5.48xlarge", "sys_vendor": "Amazon EC2"}
        for name, value in facts.items():
            (dmi / name).write_text(value + "\n")
        return self.folder / instance_id

    def prometheus(self, config):
        port = free_ports()
        file = self.path("prometheus.yml")
        file.write_text(json.dumps(config))
        words = ["prometheus", f"--config.file={file}", f"--web.listen-address=127.0.0.1:{port}"]
        words += [f"--storage.tsdb.path={self.path('tsdb')}", "--web.enable-remote-write-receiver"]
        return self.add(Daemon(words, port, self.path("log"), {}, ready="/-/ready"))

    def alertmanager(self, receiver_url):
        """One that passes each alert on to the URL by itself, within a second."""
        port = free_ports()
        file = self.path("alertmanager.yml")
        route = {"receiver": "test", "group_by": ["..."], "group_wait": "1s", "group_interval": "1s"}
        receivers = [{"name": "test", "webhook_configs": [{"url": receiver_url}]}]
        file.write_text(json.dumps({"route": route, "receivers": receivers}))
        words = ["prometheus-alertmanager", f"--config.file={file}", f"--storage.path={self.path('nflog')}"]
        words += [f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]
        return self.add(Daemon(words, port, self.path("log"), {}, ready="/-/ready"))

    def node_exporter(self, *flags):
        port = free_ports()
        words = ["prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{port}", *flags]
        return self.add(Daemon(words, port, self.path("log"), {}, ready="/"))

    def close(self):
        for daemon in self.daemons:
            if daemon.process:
                daemon.kill()
            print(f"--- {' '.join(daemon.command[:4])}\n{daemon.log.read_text()[-3000:]}")
