"""The server's HTTP interface, without Slurm."""

import csv
import json
import socket
import stat
import time

import pytest

from harness.common import eventually
from harness.openapi import Api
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
    expected["over_limit"] = 0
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


def test_a_new_server_answers_the_page_and_says_what_to_do_next(server):
    api = Api(server)
    assert api.get("overview")["totals"]["utilization"] is None
    assert (
        api.get("storage")["filesystems"]
        == api.get("fabric")["nodes"]
        == api.get("search?q=1")["items"]
        == []
    )
    assert not any(api.get("charts/cluster")["lines"].values())
    checks = {check["name"]: check for check in api.get("status")["checks"]}
    assert (checks["Agents"]["state"], "--push" in checks["Agents"]["advice"]) == ("waiting", True)
    assert (checks["Slurm"]["state"], "--slurm-conf" in checks["Slurm"]["advice"]) == ("off", True)


def test_peak_utilization_is_the_busiest_device_of_the_last_five_minutes(server):
    now = int(time.time()) * 1000
    info = [({"__name__": "fleetlens_node_info", "node": node}, [(now, 1)]) for node in ("n1", "n2")]
    spiky = (UTILIZATION, [(now - 400_000, 100), (now - 30_000, 70), (now, 0)])
    write(server, [*info, spiky, (UTILIZATION | {"UUID": "GPU-b"}, [(now, 10)])])
    nodes = eventually(lambda: server.get("nodes")["items"])
    assert [node["accelerators"]["peak_utilization"] for node in nodes] == [0.7, None]


def test_status_tells_of_a_failing_push_and_when_it_last_worked(server):
    now = int(time.time()) * 1000
    push = {"__name__": "fleetlens_push_failing", "node": "n1", "url": "https://prometheus.invalid/write"}
    info = {"__name__": "fleetlens_node_info", "node": "n1"}
    write(server, [(info, [(now, 1)]), (push, [(now - 30_000, 0), (now - 15_000, 1), (now, 1)])])
    [check] = eventually(
        lambda: [one for one in server.get("status")["checks"] if one["name"] == push["url"]]
    )
    worked = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now // 1000 - 30))
    assert (check["role"], check["state"], check["last_success"]) == ("output", "failing", worked)
    assert "n1" in check["detail"]


def test_a_shared_file_system_is_listed_once(server):
    now = int(time.time()) * 1000
    series = []
    for node in ("n1", "n2"):
        series.append(({"__name__": "fleetlens_node_info", "node": node}, [(now, 1)]))
        for point, kind, free in (("/fsx", "lustre", 1), ("/", "ext4", 3)):
            labels = {"node": node, "mountpoint": point, "fstype": kind, "device": kind}
            series.append((labels | {"__name__": "node_filesystem_size_bytes"}, [(now, 4 << 30)]))
            series.append((labels | {"__name__": "node_filesystem_avail_bytes"}, [(now, free << 30)]))
    write(server, series)
    listed = eventually(lambda: Api(server).get("storage")["filesystems"])
    assert [(one["mount_point"], one["node"], one["node_count"], one["used"]) for one in listed] == [
        ("/fsx", None, 2, 0.75),
        ("/", "n1", 1, 0.25),
        ("/", "n2", 1, 0.25),
    ]


def test_csv_has_every_page_and_names_stay_text(server):
    hostile = ["=cmd()", " +1", "-1", "@sum(A1)", "<script>", "'; DROP", 'a,"b"\nc', "\t=1"]
    names = hostile + ["plain"] * 1200
    ended = {"state": "CANCELLED", "end": "2026-01-01T00:00:00Z"}
    api = Api(server)
    runs = [ended | {"job_id": str(i + 1), "name": name} for i, name in enumerate(names)]
    assert api.ask("import", {"runs": runs}).json["runs"]["added"] == len(names)
    rows = list(csv.DictReader(api.ask("jobs.csv?sort=id&order=asc").text.splitlines()))
    assert [row["job_id"] for row in rows] == [run["job_id"] for run in runs]
    defused = ["'=cmd()", "' +1", "'-1", "'@sum(A1)", "<script>", "'; DROP", 'a,"b"\\nc', "\\t=1"]
    assert [row["name"] for row in rows[: len(hostile)]] == defused
    assert rows[0]["coverage"] == ""
    assert [run["name"] for run in api.get("jobs?name=%27%3B%20drop")["items"]] == ["'; DROP"]
