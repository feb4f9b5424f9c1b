"""`server --prometheus`, on a real Prometheus and a real VictoriaMetrics."""

import json
import statistics
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pytest import approx  # noqa: PT013

from harness.common import GIB, eventually
from harness.exporters import Node, import_jobs, make_series, send
from harness.programs import Lab, fleetlens, http
from harness.prometheus import Prometheus, VictoriaMetrics
from harness.remote_write import write
from harness.signing_proxy import SigningProxy

MINUTES = 150
# The first hours are read from Prometheus when they are needed, and the rest is followed into memory.
# It is 10 or 40 minutes past an hour, so that each hour with samples has the jobs too.
START = (int(time.time()) - (MINUTES + 25) * 60) // 1800 * 1800 + 600
QUICK = ("--prometheus-rate", "2000")
JOBS = range(1, 6)


def training(minute, device):
    return 0.95, 0.9


def hanging(minute, device):
    return training(minute, device) if minute < 100 else (1, 0.2)


def half_idle(minute, device):
    return training(minute, device) if device == 0 else (0, 0.1)


def cluster():
    return [
        Node("a1", "agent", 1, training, gap=range(40, 60)),
        Node("a2", "agent", 2, hanging),
        Node("a3", "agent", 2, hanging),
        Node("s1", "nvidia", 3, half_idle),
        Node("s2", "nvidia", 4, training, xid_minute=30),
        Node("t1", "neuron", 5, half_idle),
    ]


def moment(minute):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(START + minute * 60))


def leaves(value, path=""):
    """Everything in a reply, by its path, but what depends on when it was asked."""
    if isinstance(value, dict):
        parts = [(key, part) for key, part in value.items() if key not in ("id", "run_id", "scheduler")]
    elif isinstance(value, list):
        parts = enumerate(value)
    else:
        return {path: value}
    return {where: leaf for key, part in parts for where, leaf in leaves(part, f"{path}/{key}").items()}


def eventually_alike(servers, name, ask):
    def alike():
        assert leaves(ask(servers[name])) == approx(leaves(ask(servers["embedded"])), rel=0.01)
        return True

    eventually(alike, timeout=40)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("sources"))
    series = make_series(cluster(), START, MINUTES)
    with ExitStack() as stack:
        stack.callback(lab.close)
        # So small a limit that ranges must be split.
        prometheus = stack.enter_context(Prometheus(lab.folder, flags=["--query.max-samples=3000"]))
        victoria = stack.enter_context(VictoriaMetrics(lab.folder))
        embedded = lab.server()
        send(embedded.write_url, series, embedded.bearer("agent"))
        for database in (prometheus, victoria):
            send(database.write_url, series)
        victoria.flush()
        eventually(lambda: len(victoria.samples('{job!=""}', 4 * 3600)) == len(series))
        servers = {
            "embedded": embedded,
            "prometheus": lab.server("--prometheus", prometheus.url, *QUICK),
            "victoria": lab.server("--prometheus", victoria.url, *QUICK),
        }
        for server in servers.values():
            import_jobs(server, cluster(), START, MINUTES)
        yield servers


@pytest.fixture(params=["prometheus", "victoria"])
def name(request):
    return request.param


def test_job_reports_and_findings_are_those_of_the_embedded_store(servers, name):
    def kinds():
        found = {
            job: {one["kind"] for one in servers[name].run(job, "COMPLETED")["findings"]} for job in JOBS
        }
        assert found == {
            1: set(),
            2: {"hung"},
            3: {"idle_accelerator"},
            4: {"hardware_fault"},
            5: {"idle_accelerator"},
        }
        return True

    eventually(kinds, timeout=40)
    eventually_alike(servers, name, lambda server: [server.get(f"jobs/{job}?timelines=true") for job in JOBS])
    eventually_alike(servers, name, lambda server: server.get("jobs")["items"])
    assert servers[name].run(1, "COMPLETED")["coverage"] == approx(120 / 140, abs=0.01)
    stock = servers[name].run(3, "COMPLETED")
    assert stock["fabric"]["sent_bytes"] == approx(2 * GIB * 140 * 60, rel=0.02)
    assert servers[name].run(5, "COMPLETED")["accelerators"]["utilization"] == approx(0.475, rel=0.01)
    assert not (servers[name].data / "series").exists()


def test_series_are_those_of_the_embedded_store(servers, name):
    for minute, step in ((0, "7m"), (120, "1s")):
        path = f"series?node=a1,s1,t1&from={moment(minute)}&to={moment(MINUTES)}&step={step}"
        assert len(servers[name].get(path)["items"]) > 40
        eventually_alike(servers, name, lambda server, path=path: server.get(path))


def test_waste_and_nodes_are_those_of_the_embedded_store(servers, name):
    def hours(server):
        answer = server.get("waste?by=node")
        assert answer["complete"]
        return [
            {key: item[key] for key in ("key", "useful", "idle", "underused")} for item in answer["items"]
        ]

    eventually_alike(servers, name, hours)
    assert sum(item["idle"]["hours"] for item in hours(servers[name])) > 4
    eventually_alike(servers, name, lambda server: server.get("nodes")["items"])
    assert [node["name"] for node in servers[name].get("nodes")["items"]] == [node.name for node in cluster()]
    devices = servers[name].get("nodes/s1")["accelerators"]["devices"]
    assert [(one["index"], one["uuid"], one["model"]) for one in devices] == [
        (0, "GPU-s1-0", "NVIDIA H100"),
        (1, "GPU-s1-1", "NVIDIA H100"),
    ]
    # Its exporter is long silent, so it may be busy.
    assert {one["node"]: one["silent"] for one in servers[name].get("scaling/activity")["items"]}["s1"]


def test_a_long_chart_is_sketched_and_looks_the_same(servers, name):
    def means(server):
        lines = {}
        for path, value in leaves(server.get(f"charts/nodes/s1?from={moment(-2000)}&points=100")).items():
            if isinstance(value, int | float) and path.rsplit("/", 1)[1].isdigit():
                lines.setdefault(path.rsplit("/", 1)[0], []).append(value)
        return {line: statistics.mean(values) for line, values in lines.items()}

    expected = means(servers["embedded"])
    assert len(expected) > 8
    assert means(servers[name]) == approx(expected, rel=0.1)


def check(server, name="Prometheus"):
    return next(one for one in server.get("status")["checks"] if one["name"] == name)


def test_an_outage_is_unknown_and_what_was_queued_meanwhile_is_read(lab):
    config = lab.folder / "fleetlens.yaml"
    with Prometheus(lab.folder) as prometheus:
        config.write_text(
            f"server:\n  prometheus: {prometheus.url}\n  resolve_after: 1s\n"
            f"  remote_write:\n    - url: {prometheus.write_url}\n"
            "findings:\n  series_unreachable: {for: 1s}\n  node_silent: {for: 2s}\n"
        )
        server = lab.server("--config", config, *QUICK)
        lab.agent("live", server=server, **lab.gpus("live").env)
        eventually(lambda: [node["reporting"] for node in server.get("nodes")["items"]] == [True])

        prometheus.stop()
        eventually(
            lambda: [alert["kind"] for alert in server.get("alerts")["items"]] == ["series_unreachable"]
        )
        assert check(server)["state"] == "failing"
        listing = server.cli("nodes", "--json")
        assert "the newest readings are unknown" in listing.stderr
        [node] = json.loads(listing.stdout)["items"]
        assert (node["reporting"], node["accelerators"]["utilization"]) == (None, None)
        assert http(server.url + "/api/v1/series?node=live")[0] == 503

        # A node that comes and goes meanwhile, and whose samples outlast the server too.
        start, gone = int(time.time()) - 50 * 60, [Node("gone", "agent", 9, training)]
        send(server.write_url, make_series(gone, start, 30), server.bearer("agent"))
        import_jobs(server, gone, start, 30)
        server.kill()
        server.start()
        assert server.run(9, "COMPLETED")["accelerators"]["utilization"] is None

        prometheus.start()
        eventually(lambda: [job["coverage"] for job in server.get("jobs")["items"]] == [approx(1, abs=0.01)])
        eventually(lambda: check(server)["state"] == "ok")
        eventually(
            lambda: "series_unreachable" not in [alert["kind"] for alert in server.get("alerts")["items"]]
        )
        assert "node_silent" not in [one["kind"] for one in server.get("nodes/live")["findings"]]


def test_without_a_target_writes_are_refused_so_that_senders_keep_them(lab):
    server = lab.server("--prometheus", "http://127.0.0.1:9")
    status, body = write(server, [({"__name__": "fleetlens_node_info", "node": "n1"}, [(1, 1)])])
    assert (status, "remote_write" in body) == (503, True)


def send_memory(url, headers=None, **labels):
    labels |= {"__name__": "node_memory_MemTotal_bytes"}
    send(url, [(labels, [(int(time.time() * 1000), GIB)])], headers)


def names(server):
    return [node["name"] for node in server.get("nodes")["items"]]


def test_a_label_picks_one_cluster_of_several(lab):
    with Prometheus(lab.folder) as prometheus:
        for cluster_name in "ab":
            send_memory(prometheus.write_url, instance=f"node-of-{cluster_name}", cluster=cluster_name)
        mixed = lab.server("--prometheus", prometheus.url + "/api/v1/query", *QUICK)
        one = lab.server("--prometheus", prometheus.url, "--prometheus-label", 'cluster="b"', *QUICK)
        assert eventually(lambda: names(one)) == ["node-of-b"]
        eventually(lambda: "--prometheus-label cluster=" in mixed.log.read_text())


def test_queries_are_signed_as_botocore_signs_them(lab):
    with Prometheus(lab.folder) as prometheus, SigningProxy(prometheus.url, session_token="token") as proxy:
        send_memory(prometheus.write_url, instance="n1")
        config = lab.folder / "fleetlens.yaml"
        config.write_text(
            f"server:\n  prometheus:\n    url: {proxy.url}/\n    sigv4: {{region: eu-west-1}}\n"
        )
        server = lab.server("--config", config, *QUICK, **proxy.env)
        assert eventually(lambda: names(server)) == ["n1"]
        assert server.get("series?node=n1&from=3h")["items"]
        assert (proxy.accepted > 10, proxy.refused) == (True, 0)
        server.stop()

        wrong = lab.server("--config", config, **proxy.env | {"AWS_SECRET_ACCESS_KEY": "wrong"})
        eventually(lambda: "403" in check(wrong)["detail"])


@pytest.mark.parametrize(
    ("keys", "authorization"),
    [
        ("prometheus: URL, prometheus_token_file: SECRET, prometheus_tenant: team", "Bearer s3cret"),
        (
            "prometheus: {url: URL, basic_auth: {username: ann, password_file: SECRET},"
            " headers: {X-Scope-OrgID: team}}",
            "Basic YW5uOnMzY3JldA==",
        ),
    ],
)
def test_queries_carry_the_credentials_and_the_tenant(lab, keys, authorization):
    seen = set()

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.add((self.headers["Authorization"], self.headers["X-Scope-OrgID"]))
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(401)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refusing) as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.05], daemon=True).start()
        secret, config = lab.folder / "secret", lab.folder / "fleetlens.yaml"
        secret.write_text("s3cret\n")
        keys = keys.replace("URL", f"'http://127.0.0.1:{gateway.server_port}'").replace("SECRET", str(secret))
        config.write_text(f"server: {{{keys}}}\n")
        server = lab.server("--config", config)
        eventually(lambda: "check the credentials, the tenant" in check(server)["detail"])
        gateway.shutdown()
    assert seen == {(authorization, "team")}
    assert "s3cret" not in server.log.read_text()


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--prometheus", "prom:9090"], "starts with http://"),
        (["--prometheus", "http://prom/graph?g0.expr=up"], "Grafana's data source"),
        (
            ["--prometheus", "http://127.0.0.1:9", "--prometheus-label", "cluster=~a.*"],
            "patterns are not taken",
        ),
        (["--prometheus", "http://127.0.0.1:9", "--prometheus-rate", "0"], "from 1 to"),
    ],
)
def test_bad_settings_are_refused(lab, flags, advice):
    assert advice in fleetlens("server", "--data", lab.folder, *flags, status=2).stderr
