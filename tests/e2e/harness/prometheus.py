"""A real Prometheus and a real VictoriaMetrics, which take remote write and can be restarted."""

import json
import time
import urllib.parse

from harness.common import free_ports, require_programs
from harness.programs import Daemon, http


class Database(Daemon):
    @property
    def write_url(self):
        return self.url + "/api/v1/write"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def query(self, expression, **parameters):
        form = urllib.parse.urlencode({"query": expression, **parameters}).encode()
        status, body = http(self.url + "/api/v1/query", form)
        assert status == 200, body
        return json.loads(body)["data"]["result"]

    def samples(self, selector, seconds=3600):
        """A list of (labels, [(milliseconds, value), ...])."""
        return [
            (series["metric"], [(round(at * 1000), float(value)) for at, value in series["values"]])
            for series in self.query(f"{selector}[{seconds}s]", time=int(time.time()) + 1)
        ]


class Prometheus(Database):
    def __init__(self, folder, config=None, flags=()):
        require_programs("prometheus")
        port = free_ports()
        home = folder / f"prometheus-{port}"
        home.mkdir(parents=True)
        (home / "prometheus.yml").write_text(json.dumps(config or {}))
        words = ["prometheus", f"--config.file={home}/prometheus.yml", f"--storage.tsdb.path={home}/data"]
        words += [f"--web.listen-address=127.0.0.1:{port}", "--web.enable-remote-write-receiver", *flags]
        super().__init__(words, port, home / "log", {}, ready="/-/ready")


class VictoriaMetrics(Database):
    def __init__(self, folder):
        require_programs("victoria-metrics")
        port = free_ports()
        home = folder / f"victoria-metrics-{port}"
        home.mkdir(parents=True)
        words = ["victoria-metrics", f"-storageDataPath={home}/data", f"-httpListenAddr=127.0.0.1:{port}"]
        super().__init__(words, port, home / "log", {}, ready="/health")

    def flush(self):
        """Makes what it has taken searchable now, rather than in a few seconds."""
        assert http(self.url + "/internal/force_flush")[0] == 200
