"""Each limit of docs/limits.md on what is sent or read, passed while memory is capped."""

import json
import subprocess
import time
from urllib.parse import quote

import pytest
import snappy

from harness.common import MIB, environment
from harness.programs import FLEETLENS, http
from harness.remote_write import HEADERS, _nested, _varint, write
from harness.wire import cap_memory

MEMORY = "node_memory_MemTotal_bytes"
DEEP = "[" * 1_000_000 + "]" * 1_000_000


@pytest.fixture
def server(lab):
    server = cap_memory(lab.server(), 256)
    yield server
    assert write(server, [({"__name__": "up", "node": "last"}, [now()])])[0] == 204
    server.stop()


def now(value=1024):
    return int(time.time() * 1000), value


def post(server, path, body):
    return http(f"{server.url}/api/v1/{path}", body, HEADERS | server.bearer("admin"))


def get(server, target):
    return http(f"{server.url}/api/v1/{target}")


def assert_refused(reply, words, status=400):
    assert (reply[0], words in reply[1]) == (status, True), reply[1][:300]


def dropped(server):
    return server.metrics()['fleetlens_received_samples_total{outcome="over_limit"}']


def test_size_of_a_body_before_and_after_decompression(server):
    assert_refused(post(server, "write", bytes(16 * MIB + 1)), "over 16.0 MiB", 413)
    assert_refused(post(server, "write", snappy.compress(bytes(64 * MIB + 1))), "over 64.0 MiB")
    assert_refused(post(server, "write", _varint(2**32 - 1)), "over 64.0 MiB")
    assert post(server, "write", snappy.compress(_nested(15, bytes(64 * MIB - 10))))[0] == 204


@pytest.mark.parametrize("field", [1, 2, 3, 4], ids=["labels", "samples", "exemplars", "histograms"])
def test_a_series_of_millions_of_empty_parts(server, field):
    message = _nested(1, _nested(field, b"") * 30_000_000)
    assert_refused(post(server, "write", snappy.compress(message)), "a series has over")


def test_labels_of_a_series(server):
    labels = {"__name__": MEMORY, "node": "n1"} | {f"l{i}": "x" for i in range(254)}
    assert write(server, [(labels, [now()])])[0] == 204
    assert_refused(write(server, [(labels | {"more": "x"}, [now()])]), "over 256 labels")


def test_series_of_a_node(server):
    def gpus(node, numbers, at):
        return [
            ({"__name__": "DCGM_FI_DEV_GPU_UTIL", "node": node, "UUID": f"GPU-{i}"}, [at]) for i in numbers
        ]

    first = now(50)
    assert write(server, gpus("wild", range(50_010), first))[0] == 204
    assert dropped(server) == 10
    assert "new series of node 'wild'" in server.log.read_text()
    later = (first[0] + 1, 60)
    assert write(server, gpus("wild", [0], later) + gpus("tame", [50_020], later))[0] == 204
    assert dropped(server) == 10


def test_nodes_of_a_server(server):
    at = [now()]
    assert write(server, [({"__name__": MEMORY, "node": f"n{i}"}, at) for i in range(100_005)])[0] == 204
    assert dropped(server) == 5


def test_json_in_a_request(server):
    members = json.dumps(dict.fromkeys(map(str, range(400_000)), 0))
    for value, words in [
        (DEEP, "200 levels"),
        (f"[{'{},' * 5_000_000}0]", "500000 values"),
        (members, "256 members"),
    ]:
        for path in ("import", "alerts/silence", "alerts/unsilence"):
            assert_refused(post(server, path, f'{{"runs": {value}}}'.encode()), words)
    assert_refused(post(server, "login", b"[" * 4000), "send a JSON object")


def test_hostlists(server):
    long_names = "x" * 20_000 + "[1-99999]"
    for hostlist, words in [
        ("n[0-999999999999]", "names"),
        ("a[1-999]b[1-999]c[1-9]", "names"),
        (long_names, "in all"),
    ]:
        for route in ("jobs", "waste", "series"):
            assert_refused(get(server, f"{route}?node={quote(hostlist)}"), words)
        run = {"job_id": "1", "nodes": hostlist}
        assert_refused(post(server, "import", json.dumps({"runs": [run]}).encode()), words)
    assert_refused(get(server, "jobs?node=n[0-100000]"), "more than 100000 names")
    assert_refused(get(server, "series?node=n[0-2000]"), "to 2000 nodes")
    for route in ("jobs", "waste"):
        assert get(server, f"{route}?node=n[1-100000]")[0] == 200


def test_range_of_a_query(server):
    end = now()[0]
    points = [(end - 100 * i, 1024) for i in range(200_001, 0, -1)]
    assert write(server, [({"__name__": MEMORY, "node": "n1"}, points)])[0] == 204
    assert_refused(get(server, "series?node=n1&from=366d&step=1ms"), "over 200000 buckets")
    [series] = server.get("series?node=n1&from=366d&step=366d")["items"]
    assert [bucket["count"] for bucket in series["buckets"]] == [200_001]
    assert_refused(get(server, "series?node=n1&from=367d"), "no more than 366d")
    assert_refused(get(server, "charts/cluster?from=401d"), "no more than 400d")
    assert_refused(get(server, "charts/cluster?points=1001"), "from 1 to 1000")
    assert_refused(get(server, "jobs?limit=1001"), "from 1 to 1000")
    assert_refused(get(server, "jobs?name=" + "_" * 30_000), "longer than 4096 bytes")

    # These read only what there is, and so need no limit.
    first, last = "1971-01-01T00:00:00Z", "2200-01-01T00:00:00Z"
    for route in ("jobs", "jobs.csv", "waste"):
        assert get(server, f"{route}?since={first}&until={last}")[0] == 200
    assert get(server, f"storage?from={first}&to={last}")[0] == 200


def capped(*arguments):
    """What the program says, having failed within 128 MiB."""
    sanitized = b"__sanitizer_" in FLEETLENS.read_bytes()
    cap = [] if sanitized else ["prlimit", f"--data={128 * MIB}"]
    result = subprocess.run(
        [*cap, FLEETLENS, *arguments], env=environment(), capture_output=True, text=True, timeout=60
    )
    assert result.returncode in (1, 2), result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DEEP, "32 levels"),
        ("[" * 5000, "32 levels"),
        ("- " * 1_000_000, "32 levels"),
        ("- x\n" * 1_000_000, "100000 values"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30)),
            "100000 values",
        ),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 50_000}]", "4.00 MiB of text"),
        (f"a: &a {'x' * 100_000}\nb: [{'{*a : 1},' * 20_000}]", "4.00 MiB of text"),
        ("#" * 5 * MIB, "4.00 MiB of text"),
        ("interval: 1s\n---\n,", "line 3: nothing can start with"),
    ],
    ids=["brackets", "open", "dashes", "items", "aliases", "long values", "long keys", "size", "comma"],
)
def test_yaml(tmp_path, text, words):
    (tmp_path / "config.yaml").write_text(text)
    assert words in capped(
        "server", "--listen", "127.0.0.1:0", "--data", tmp_path, "--config", tmp_path / "config.yaml"
    )
