"""Remote write from the agent and through the server: what arrives, in what order, and with what proof."""

import base64
import json
import shutil
import ssl
import struct
import time
import zlib

import pytest

from harness.access import certificate
from harness.common import eventually
from harness.programs import fleetlens, http
from harness.prometheus import Prometheus
from harness.remote_write import STALE, Sink, encode, write
from harness.signing_proxy import REGION, SigningProxy

pytest_plugins = ["harness.aws"]

FEW = ["--disable", "all", "--enable", "loadavg,meminfo"]
PROMPT = {"queue_config": {"batch_send_deadline": "50ms", "max_backoff": "200ms"}}


def config(lab, content):
    file = lab.path("config.yaml")
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return ["--config", file]


def targets(lab, *urls, **keys):
    return config(lab, {"remote_write": [{"url": url, **PROMPT, **keys} for url in urls]})


def counted(program, metric, *labels):
    series = program.metrics().items()
    return sum(v for name, v in series if name.startswith(metric) and all(part in name for part in labels))


def requests(program, outcome, url=""):
    return counted(program, "fleetlens_push_requests_total", f'outcome="{outcome}"', url)


def milliseconds():
    return int(time.time() * 1000)


def stored_times(prometheus, selector):
    return [at for _, samples in prometheus.samples(selector) for at, _ in samples]


def job_cgroup(lab):
    job = lab.folder / "cgroup/system.slice/slurmstepd.scope/job_7"
    job.mkdir(parents=True)
    (lab.folder / "cgroup/cgroup.controllers").write_text("cpu memory\n")
    (job / "cpu.stat").write_text("usage_usec 5000000\n")
    return job


@pytest.fixture
def prometheus(lab):
    with Prometheus(lab.folder) as running:
        yield running


def test_a_prometheus_that_is_stopped_midway_misses_no_sample(lab, prometheus, sink):
    server = lab.server(*targets(lab, prometheus.write_url))
    direct = lab.agent("direct", *FEW, *targets(lab, prometheus.write_url, sink.url), interval="100ms")
    relayed = lab.agent("relayed", *FEW, *targets(lab, sink.url), server=server, interval="100ms")
    eventually(lambda: len(prometheus.query("node_load1")) == 2)

    prometheus.stop()
    eventually(lambda: requests(direct, "failed") >= 3 and requests(server, "failed") >= 3)
    for program in (direct, server):
        program.stop()
        program.start()
    prometheus.start()
    back = milliseconds()
    eventually(lambda: sum(at > back for at in sink.times("node_load1")) > 4)
    for agent in (direct, relayed):
        agent.stop()

    def holds_all_that_the_sink_got():
        for node in ("direct", "relayed"):
            sent = [at for s, at, _ in sink.samples if (s["__name__"], s["node"]) == ("node_load1", node)]
            assert stored_times(prometheus, f'node_load1{{node="{node}"}}') == sent
            assert len(sent) > 2
        return True

    eventually(holds_all_that_the_sink_got)
    assert prometheus.query('fleetlens_build_info{job="fleetlens-server"}')


def test_what_a_server_without_a_store_acknowledged_survives_its_death(lab, prometheus):
    """The sender also repeats old samples, for any of which Prometheus refuses a whole request."""
    slow = {"queue_config": {"batch_send_deadline": "1h", "max_shards": 4}}
    server = lab.server("--prometheus", prometheus.url, *targets(lab, prometheus.write_url, **slow))
    start = milliseconds() - 60_000
    nodes = [f"n{number}" for number in range(6)]

    def send(steps):
        for step in steps:
            for node in nodes:
                series = [({"__name__": "steps", "instance": node}, [(start + step, step)])]
                assert write(server, series)[0] == 204

    send(range(5))
    server.stop()
    assert len(stored_times(prometheus, "steps")) == 30
    server.start()
    send(range(10))
    server.kill()
    server.start().stop()
    assert [samples for _, samples in prometheus.samples("steps")] == [
        [(start + step, step) for step in range(10)]
    ] * len(nodes)


def test_a_full_queue_refuses_the_only_copy_and_drops_nothing(lab, sink):
    sink.status = 503
    source = sink.url.removesuffix("/write")
    with Sink() as other:
        server = lab.server(
            "--prometheus", source, "--queue-size", "1MiB", *targets(lab, other.url, sink.url)
        )
        start, taken = milliseconds(), []
        while True:
            padding = base64.b64encode(ssl.RAND_bytes(100_000)).decode()
            status, answer = write(server, [({"__name__": "big", "pad": padding}, [(start + len(taken), 1)])])
            if status != 204:
                break
            taken.append(start + len(taken))
        assert (status, len(taken)) == (503, 7)
        assert "--queue-size" in answer
        sink.status = 204
        eventually(lambda: sink.times("big") == other.times("big") == taken)


@pytest.mark.parametrize("relayed", [False, True])
def test_stale_markers_end_series_in_prometheus(lab, prometheus, relayed):
    text = lab.folder / "text"
    text.mkdir()
    (text / "passing.prom").write_text("passing 1\n")
    job = job_cgroup(lab)
    flags = ["--textfile-dir", text, "--cgroupfs", lab.folder / "cgroup"]
    server = lab.server(*targets(lab, prometheus.write_url)) if relayed else None
    flags += [] if relayed else targets(lab, prometheus.write_url)
    agent = lab.agent("n1", *flags, server=server, interval="200ms")
    of_job = 'fleetlens_job_cpu_seconds_total{job_id="7"}'
    eventually(lambda: prometheus.query("passing") and prometheus.query(of_job))

    (text / "passing.prom").unlink()
    shutil.rmtree(job)
    eventually(lambda: not prometheus.query("passing") and not prometheus.query(of_job))
    assert prometheus.query("node_load1")
    assert requests(server or agent, "rejected") == 0

    agent.stop()
    if server:
        eventually(lambda: prometheus.query('{job="fleetlens-server"}'))
        server.stop()
    assert prometheus.query('{job=~".+"}') == []


def test_the_last_reading_of_a_job_arrives_before_its_marker(lab, prometheus):
    job = job_cgroup(lab)
    agent = lab.agent(
        "n1", "--cgroupfs", lab.folder / "cgroup", "--push", prometheus.write_url, interval="5m"
    )
    of_job = 'fleetlens_job_cpu_seconds_total{job_id="7"}'
    eventually(lambda: prometheus.query(of_job))
    with (job / "cpu.stat").open("r+") as file:
        file.write("usage_usec 9000000\n")
    assert agent.metrics()[of_job] == 9
    shutil.rmtree(job)
    agent.stop()
    [(_, samples)] = prometheus.samples(of_job)
    assert [value for _, value in samples] == [5, 9]
    assert prometheus.query(of_job) == []


def test_a_hanging_target_holds_up_neither_another_nor_ingest(lab, sink):
    with Sink() as hanging:
        hanging.open.clear()
        server = lab.server(*targets(lab, hanging.url, sink.url))
        lab.agent("n1", *FEW, *targets(lab, hanging.url + "?direct"), server=server, interval="100ms")
        eventually(lambda: len(hanging.authorizations) == 2 and len(sink.times("node_load1")) > 8)
        assert server.get("series?node=n1&signal=node_memory_total_bytes")["items"]
        assert (hanging.samples, len(hanging.authorizations)) == ([], 2)
        seen = sink.times("node_load1")
        hanging.open.set()
        eventually(lambda: all(hanging.times("node_load1").count(at) == 2 for at in seen))


def test_agents_follow_a_server_that_starts_and_stops_forwarding(lab, sink):
    flags = config(lab, {})
    server = lab.server(*flags)
    lab.agent("n1", *FEW, "--allow", "node_load5|node_memory_MemTotal_bytes", server=server, interval="100ms")
    eventually(lambda: server.get("status")["samples"]["kept"])

    def restart(content):
        server.stop()
        flags[1].write_text(json.dumps(content))
        server.start()

    restart({"server": {"remote_write": [{"url": sink.url, **PROMPT}]}})
    eventually(lambda: len(sink.times("node_load5")) > 2)
    of_agent = [(json.dumps(labels), at) for labels, at, _ in sink.samples if labels["job"] == "fleetlens"]
    assert len(of_agent) == len(set(of_agent))
    last = sink.times("node_load5")[-1]
    # A signal that the list leaves out still comes, and other series do not.
    assert last in sink.times("node_memory_MemAvailable_bytes")
    assert last in sink.times("node_memory_MemTotal_bytes")
    assert "node_load15" not in sink.names()

    restart({})

    def ignores_no_more():
        before = server.get("status")["samples"]
        after = eventually(lambda: (now := server.get("status")["samples"])["kept"] > before["kept"] and now)
        return after["ignored"] == before["ignored"]

    eventually(ignores_no_more)


def test_the_server_joins_requests_up_to_the_limit_and_passes_markers_on(lab, sink):
    queue = {"batch_send_deadline": "1h", "max_samples_per_send": 25}
    keep = [{"source_labels": ["__name__"], "regex": "steps", "action": "keep"}]
    server = lab.server(*targets(lab, sink.url, queue_config=queue, write_relabel_configs=keep))
    start = milliseconds()
    for step, value in enumerate([1, 2, STALE]):
        for node in range(20):
            write(server, [({"__name__": "steps", "instance": f"n{node}"}, [(start + step, value)])])
    server.stop()
    assert [len(request.samples) for request in sink.requests] == [25, 25, 10]
    assert sink.times("steps") == [start] * 20 + [start + 1] * 20
    assert [at for _, at, _ in sink.stale] == [start + 2] * 20


def test_a_key_in_a_url_is_sent_and_never_shown(lab, sink):
    sink.status = 503
    urls = [sink.url.replace("//", "//user:hush@") + f"?key=hush{number}" for number in (1, 2)]
    server = lab.server(*targets(lab, *urls))
    agent = lab.agent("n1", *FEW, "--push", urls[0], "--push", urls[1])
    for program in (server, agent):
        for shown in (f'url="{sink.url}"', f'url="{sink.url}#2"'):
            eventually(lambda: requests(program, "failed", shown))  # noqa: B023
        assert "hush" not in http(program.url + "/metrics")[1] + program.log.read_text()
    assert sink.url in json.dumps(server.get("status"))
    assert "hush" not in json.dumps(server.get("status"))
    assert set(sink.paths) == {"/write?key=hush1", "/write?key=hush2"}

    for slip in ("http://127.0.0.1:9/?key=hush", "htp://127.0.0.1:9/write?key=hush"):
        assert "hush" not in fleetlens("agent", "--once", "--push", slip, status=2).stderr


def test_targets_of_one_url_are_told_apart_by_the_url_label(lab, sink):
    """A server keeps the signal of a failing target by that label alone."""
    named = [{"url": sink.url, "name": name} for name in ("a", "b")]
    agent = lab.agent("n1", *FEW, *config(lab, {"remote_write": named}))
    assert [name for name in agent.metrics() if name.startswith("fleetlens_push_failing")] == [
        f'fleetlens_push_failing{{url="{sink.url}",name="a"}}',
        f'fleetlens_push_failing{{url="{sink.url}#2",name="b"}}',
    ]


def test_a_queue_of_version_1_is_found_and_sent(lab, sink):
    """Written as docs/storage.md says, and as the first release did: both forms, and then one."""
    url = sink.url + "?tenant=a"
    key = 0xCBF29CE484222325
    for byte in url.encode():
        key = (key ^ byte) * 0x100000001B3 % 2**64
    start = milliseconds()
    log = b"fleetlens queue 1\n"
    for step, names in enumerate([("signal", "kept"), (None, "kept")]):
        bodies = [encode([({"__name__": name}, [(start + step, 1)])]) if name else b"" for name in names]
        record = b"".join(bytes([len(body)]) + body for body in bodies)
        log += struct.pack("<II", len(record), zlib.crc32(record, len(record) + 1)) + record
    folder = lab.path("data") / f"queues/n1-{key:016x}"
    folder.mkdir(parents=True)
    (folder / "000000000001.log").write_bytes(log)
    lab.agent("n1", *FEW, "--push", url)
    eventually(lambda: sink.times("node_load1"))
    assert (sink.times("kept"), sink.times("signal")) == ([start, start + 1], [])


def test_only_the_target_with_insecure_skip_verify_takes_an_unknown_certificate(lab, authority):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*certificate(lab.folder, "other", authority, "DNS:other.example"))
    with Sink(tls) as private:
        each = {
            "skips": {"insecure_skip_verify": True},
            "checks": {"insecure_skip_verify": False},
            "usual": {},
            "misnamed": {"ca_file": str(authority[0])},
        }
        listed = [
            {"url": private.url, "name": name, "bearer_token": name, "tls_config": keys}
            for name, keys in each.items()
        ]
        agent = lab.agent("n1", *FEW, *config(lab, {"remote_write": listed}))
        eventually(lambda: private.samples and agent.log.read_text().count("not trusted") == 3)
        assert set(private.authorizations) == {"Bearer skips"}


def test_the_queue_of_a_renamed_target_is_named_and_kept(lab, sink):
    sink.status = 503
    flags = targets(lab, sink.url, name="old")
    server = lab.server(*flags)
    at = milliseconds()
    assert write(server, [({"__name__": "kept"}, [(at, 1)])])[0] == 204

    def restart(before, after):
        server.kill()
        flags[1].write_text(flags[1].read_text().replace(f'"{before}"', f'"{after}"'))
        server.start()
        return server.log.read_text().count("holds unsent samples")

    assert (restart("old", "old"), restart("old", "new")) == (0, 1)
    restart("new", "old")
    sink.status = 204
    eventually(lambda: sink.times("kept") == [at])


def test_retry_after_is_heeded(lab, sink):
    with Sink() as busy:
        sink.status = busy.status = 429
        busy.reply_headers = {"Retry-After": "600"}
        lab.agent("n1", *FEW, *targets(lab, busy.url, sink.url), interval="100ms")
        eventually(lambda: busy.authorizations and len(sink.authorizations) >= 5)
        assert len(busy.authorizations) == 1


def test_botocore_accepts_the_signatures_and_prometheus_the_samples(lab, prometheus):
    with SigningProxy(prometheus.url, session_token="session/token+==") as proxy:
        signed = {"sigv4": {}, "headers": {"X-Team": "two  words"}}
        url = proxy.write_url + "?b=x%2fy&a=1+1"
        agent = lab.agent("n1", *FEW, *targets(lab, url, **signed), interval="100ms", **proxy.env)
        proxy.keys["AKIDINLINE"] = ("inline", None)
        keys = {"region": REGION, "access_key": "AKIDINLINE", "secret_key": "inline"}
        server = lab.server(*targets(lab, proxy.write_url, sigv4=keys))
        eventually(lambda: prometheus.query("node_load1") and prometheus.query('{job="fleetlens-server"}'))
        assert (proxy.refused, requests(agent, "rejected")) == (0, 0)

        # What Managed Prometheus would refuse stays behind, and does not take the rest with it.
        now = milliseconds()
        wide = {f"l{number}": "x" for number in range(150)}
        series = [
            ({"__name__": "aged"}, [(now - 3_700_000, 1), (now, 2)]),
            ({"__name__": "wide", **wide}, [(now, 3)]),
        ]
        assert write(server, series)[0] == 204
        eventually(lambda: stored_times(prometheus, '{__name__=~"aged|wide"}') == [now])
        for reason in ("too_old", "too_large"):
            eventually(lambda: counted(server, "fleetlens_push_dropped_samples_total", reason) == 1)  # noqa: B023

        proxy.keys["AKIDPROXY"] = ("another secret", "session/token+==")
        eventually(lambda: "aps:RemoteWrite" in agent.log.read_text())
        assert proxy.refused > 0
        assert counted(agent, "fleetlens_push_queue_bytes") > 0


def test_a_profile_that_a_tool_rewrites_is_read_again(lab, sink):
    file = lab.folder / "credentials"
    profile = "[metrics]\naws_access_key_id = {}\naws_secret_access_key = {}\n"
    file.write_text(profile.format("AKIDOLD", "old"))
    with SigningProxy(sink.url.removesuffix("/write")) as proxy:
        proxy.keys = {"AKIDOLD": ("old", None), "AKIDNEW": ("new", None)}
        flags = ["--aws-region", REGION, *targets(lab, proxy.write_url, sigv4={"profile": "metrics"})]
        agent = lab.agent("n1", *FEW, *flags, interval="100ms", AWS_SHARED_CREDENTIALS_FILE=file)
        eventually(lambda: sink.samples)
        file.write_text(profile.format("AKIDNEW", "new"))
        del proxy.keys["AKIDOLD"]
        eventually(lambda: proxy.refused)
        before = proxy.accepted
        eventually(lambda: proxy.accepted > before)
        assert (proxy.refused, requests(agent, "failed")) == (1, 0)


def test_a_role_is_assumed(lab, sink, moto):
    role = moto.add_role("writer", ["aps:RemoteWrite"])
    env = moto.env_for(moto.add_user("node", ["sts:AssumeRole"]))
    lab.agent("n1", *FEW, *targets(lab, sink.url, sigv4={"role_arn": role}), **env)
    headers = eventually(lambda: sink.requests)[0].headers
    assert "Credential=ASIA" in headers["Authorization"]
    assert headers["X-Amz-Security-Token"]


def test_a_pasted_block_gives_each_target_its_own(lab, sink, authority):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority[0])
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(*certificate(lab.folder, "mimir", authority, "DNS:mimir.example"))
    crt, key = certificate(lab.folder, "client", authority)
    (lab.folder / "password").write_text("open sesame\n")
    with Sink(tls) as private:
        pasted = f"""
remote_write:
  -
    url: {private.url}
    remote_timeout: 30s
    basic_auth:
      username: 123456
      password_file: {lab.folder}/password
    tls_config:
      ca_file: {authority[0]}
      cert_file: {crt}
      key_file: {key}
      server_name: mimir.example
    queue_config:
        max_samples_per_send: 2
        max_shards: 200
        capacity: 2500
    write_relabel_configs:
    - source_labels: [__name__]
      regex: node_load.*
      action: keep
    - source_labels: [__name__, node]
      separator: ;
      regex: node_load1;n1
      replacement: $1
      action: drop
  - url: {sink.url}
    name: vision
    headers:
      X-Scope-OrgID: vision
    authorization: {{type: ApiKey, credentials: k3y}}
    labels: {{team: vision, node: other}}
  - url: {sink.url}
    name: speech
    headers: {{X-Scope-OrgID: speech}}
    bearer_token: t0ken
    proxy_url: null
"""
        agent = lab.agent("n1", *FEW, *config(lab, pasted), interval="100ms")
        eventually(lambda: len(private.samples) > 4)
        agent.stop()
    assert private.names() == {"node_load5", "node_load15"}
    assert set(private.authorizations) == {"Basic " + base64.b64encode(b"123456:open sesame").decode()}
    assert {
        (
            request.headers["X-Scope-OrgID"],
            request.headers["Authorization"],
            labels.get("team"),
            labels["node"],
        )
        for request in sink.requests
        for labels, _, _ in request.samples
    } == {("vision", "ApiKey k3y", "vision", "n1"), ("speech", "Bearer t0ken", None, "n1")}
    assert "line 17 of the config: capacity is ignored" in agent.log.read_text()


def test_all_that_is_not_supported_is_named_at_once(lab):
    pasted = """remote_write:
  - url: http://127.0.0.1:9/a
    oauth2: {client_id: a}
    write_relabel_configs:
      - action: labeldrop
        regex: pod
  - url: http://127.0.0.1:9/b
    tls_config:
      ca_ref: b
    queue_config:
      max_shard: 3
"""
    error = fleetlens("agent", "--once", *config(lab, pasted), status=2).stderr
    for part in ("3: oauth2", "5: the action 'labeldrop'", "9: ca_ref", "11: unknown key 'max_shard'"):
        assert f"line {part}" in error
