"""The server's HTTP interface, without Slurm."""

import json
import socket
import stat
import time

import pytest

from harness.common import eventually
from harness.programs import http
from harness.remote_write import HEADERS, encode, write

UTILIZATION = {"__name__": "DCGM_FI_DEV_GPU_UTIL", "node": "n1", "UUID": "GPU-a"}


@pytest.fixture
def server(lab):
    return lab.server()


def test_every_write_needs_the_right_token(server):
    def status(headers):
        return http(server.write_url, encode([]), HEADERS | headers)[0]

    assert [status({}), status({"Authorization": "Bearer guess"})] == [401, 401]
    assert [status(server.bearer(role)) for role in ("viewer", "agent", "admin")] == [403, 204, 204]
    assert {stat.S_IMODE(file.stat().st_mode) for file in server.data.glob("*.token")} == {0o600}


def test_reading_is_open_only_on_loopback_and_unproxied(server, lab):
    jobs = server.url + "/api/v1/jobs"
    proxied = {"X-Forwarded-For": "192.0.2.1"}
    assert http(jobs)[0] == 200
    assert http(jobs, headers=proxied)[0] == 401
    assert http(jobs, headers=proxied | server.bearer("agent"))[0] == 403
    assert http(jobs, headers=proxied | server.bearer("viewer"))[0] == 200

    strict = lab.server("--require-token")
    assert "--token-file" in strict.cli("jobs", status=1).stderr
    assert strict.cli("jobs", "--token-file", strict.data / "viewer.token").stdout == ""
    assert http(strict.url + "/healthz")[0] == 200


def test_tokens_rotate_without_a_restart(server):
    old = server.bearer("agent")
    (server.data / "agent.token").write_text("# rotated\r\nfirst\r\nsecond\r\n")
    eventually(lambda: http(server.write_url, encode([]), HEADERS | old)[0] == 401)
    assert http(server.write_url, encode([]), HEADERS | {"Authorization": "Bearer second"})[0] == 204


def test_bad_samples_are_dropped_and_counted_but_do_not_fail_their_batch(server):
    now = int(time.time()) * 1000
    good, too_high, late, early = (
        (now - 9000, 40),
        (now - 8000, 140),
        (now - 25 * 3600_000, 1),
        (now + 3600_000, 1),
    )
    series = [(UTILIZATION, [late, good, too_high, early]), ({"__name__": "other", "node": "n1"}, [good])]
    assert write(server, [*series, ({"__name__": "DCGM_FI_DEV_GPU_UTIL", "node": "n1"}, [good])])[0] == 204
    assert write(server, [(UTILIZATION, [(good[0], 99)])])[0] == 204

    later = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 7200))
    [one] = server.get(f"series?node=n1&from=26h&to={later}")["items"]
    assert [(bucket["count"], bucket["max"]) for bucket in one["buckets"]] == [(1, 0.4)]
    expected = {"kept": 2, "ignored": 1, "bad_labels": 1, "out_of_range": 1, "too_late": 1, "too_early": 1}
    assert server.get("status")["samples"] == expected
    assert server.metrics()['fleetlens_received_samples_total{outcome="too_late"}'] == 1


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"plain text", {}, 400, "Snappy"),
        (b"\x03\x08\x0a\x7f\x00", {}, 400, "remote write 1.0"),
        (b"\xff\xff\xff\xff\x0f", {}, 400, "decompresses"),
        (b"\0", {"Content-Encoding": "gzip"}, 415, "snappy"),
        (b"\0", {"Content-Type": "application/x-protobuf;proto=io.prometheus.write.v2.Request"}, 415, "1.0"),
        (bytes(17 << 20), {}, 413, "16.0 MiB"),
    ],
    ids=["not snappy", "cut", "bomb", "gzip", "version 2", "too large"],
)
def test_bad_write_is_refused_with_its_cause(server, body, headers, status, cause):
    answer = http(server.write_url, body, HEADERS | server.bearer("agent") | headers)
    assert (answer[0], cause in answer[1]) == (status, True)


def test_client_that_lingers_after_a_refusal_is_cut_off(server):
    with socket.create_connection(("127.0.0.1", int(server.url.rsplit(":", 1)[1])), timeout=30) as client:
        client.sendall(b"nonsense\r\n\r\n")
        assert client.recv(4096).startswith(b"HTTP/1.1 400")

        def cut_off():
            try:
                client.sendall(b"more")
            except ConnectionError:
                return True
            return False

        assert eventually(cut_off, timeout=30)


def test_bad_parameter_is_named(server):
    for query in (
        "usr=a",
        "limit=0",
        "since=soon",
        "sort=cpus",
        "state=runing",
        "cursor=x",
        "node=n[3-1]",
        "order=up",
    ):
        status, body = http(f"{server.url}/api/v1/jobs?{query}")
        assert (status, json.loads(body)["error"].split(":")[0]) == (400, query.split("=")[0])


def test_reused_name_shows_each_instance(server):
    now = int(time.time()) * 1000
    for age, instance in ((3600_000, "i-0aaa"), (1000, "i-0bbb")):
        labels = {
            "__name__": "fleetlens_node_info",
            "node": "n1",
            "instance_id": instance,
            "addresses": "192.0.2.7",
        }
        write(server, [(labels, [(now - age, 1)])])
    node = eventually(lambda: len((node := server.json("node", "i-0aaa"))["instances"]) == 2 and node)
    assert [instance["instance_id"] for instance in node["instances"]] == ["i-0bbb", "i-0aaa"]
    assert (node["name"], node["instance_id"], node["state"]) == ("n1", "i-0bbb", None)
    assert server.json("node", "192.0.2.7")["name"] == "n1"
