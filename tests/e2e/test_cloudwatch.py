"""Sending to CloudWatch and reading FSx from it, against moto, which checks signatures and policies."""

import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from harness.common import eventually
from harness.programs import fleetlens, http

pytest_plugins = ["harness.aws"]

FSX = "fs-0123456789abcdef0"
NO_SUCH_FSX = "fs-0fffffffffffffff0"
NO_AWS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
SENT = 'fleetlens_cloudwatch_data_total{outcome="sent"}'
EVERY_SECOND = ["--cloudwatch-period", "1s"]
CORES = {"0": {"neuroncore_utilization": 62.5}, "1": {"neuroncore_utilization": 25}}
NEURON_REPORT = {
    "neuron_runtime_data": [
        {
            "pid": 1,
            "neuron_runtime_tag": "serve",
            "error": "",
            "report": {"neuroncore_counters": {"neuroncores_in_use": CORES}},
        }
    ],
    "neuron_hardware_info": {"neuron_device_count": 1, "neuroncore_per_device_count": 2},
}


# Each may do only what docs/cloudwatch.md says it needs. moto calls that service "monitoring".
@pytest.fixture(scope="module")
def writer(moto):
    return moto.env_for(moto.add_user("writer", ["monitoring:PutMetricData"]))


@pytest.fixture(scope="module")
def reader(moto):
    return moto.env_for(moto.add_user("reader", ["monitoring:GetMetricData"]))


@pytest.fixture
def queues(lab):
    """The flags of an agent whose only series of note are these."""
    folder = lab.folder / "textfiles"
    folder.mkdir()
    (folder / "queues.prom").write_text(
        'depth{queue="a",shard="1"} 1\ndepth{queue="a",shard="2"} 3\ndepth{queue="été"} 7\n'
        'depth{queue="broken"} NaN\nsize_mib 2\n'
    )
    return ["--disable", "all", "--enable", "textfile", "--textfile-dir", folder]


def choose(namespace, *choices):
    return [
        "--cloudwatch-namespace",
        namespace,
        *(word for c in choices for word in ("--cloudwatch-metric", c)),
    ]


def add_fsx_minute(moto, start, targets):
    """Each storage target reports for itself, as FSx's do."""
    of_target = {
        "DataReadBytes": 6000,
        "DataWriteBytes": 600,
        "DataReadOperations": 60,
        "DataWriteOperations": 30,
    }
    values = [(name, value) for name, value in of_target.items() for _ in range(targets)]
    values += [("FreeDataStorageCapacity", 1000 * (target + 1)) for target in range(targets)]
    values += [("MetadataOperations", 300), ("ClientConnections", 12)]
    dimensions = [{"Name": "FileSystemId", "Value": FSX}]
    data = [{"MetricName": n, "Dimensions": dimensions, "Timestamp": start, "Value": v} for n, v in values]
    moto.cloudwatch("PutMetricData", Namespace="AWS/FSx", MetricData=data)


def fsx_status(server):
    return next((source for source in server.get("status")["sources"] if source["name"] == "fsx"), None)


def test_fsx_is_exported_and_on_the_storage_page_without_its_incomplete_minute(lab, moto, reader):
    last = int(time.time()) // 60 * 60 - 240
    for start, targets in ((last - 120, 2), (last - 60, 2), (last, 1)):
        add_fsx_minute(moto, start, targets)
    server = lab.server("--fsx", f"{FSX},{NO_SUCH_FSX}", **reader)
    assert f"no figures for {NO_SUCH_FSX}" in eventually(lambda: fsx_status(server))["error"]

    label = f'file_system_id="{FSX}"'
    assert {name: value for name, value in server.metrics().items() if name.startswith("fleetlens_fsx")} == {
        f"fleetlens_fsx_read_bytes_per_second{{{label}}}": 200,
        f"fleetlens_fsx_written_bytes_per_second{{{label}}}": 20,
        f'fleetlens_fsx_operations_per_second{{{label},kind="read"}}': 2,
        f'fleetlens_fsx_operations_per_second{{{label},kind="write"}}': 1,
        f'fleetlens_fsx_operations_per_second{{{label},kind="metadata"}}': 5,
        f"fleetlens_fsx_free_bytes{{{label}}}": 3000,
        f"fleetlens_fsx_fullest_target_free_bytes{{{label}}}": 1000,
        f"fleetlens_fsx_client_connections{{{label}}}": 12,
    }
    known, unknown = server.get("storage?from=1h")["fsx"]
    assert (known["free_bytes"], known["error"], unknown["free_bytes"]) == (3000, None, None)
    assert [free for free in known["history"]["lines"]["free_bytes"] if free is not None] == [3000, 3000]
    assert http(f"{server.url}/api/v1/storage?from=1h&to=2h")[0] == 400


def test_fsx_without_the_right_says_which_is_missing(lab, writer):
    server = lab.server("--fsx", FSX, **writer)
    assert "allow the IAM action cloudwatch:GetMetricData" in eventually(lambda: fsx_status(server))["error"]
    assert not [name for name in server.metrics() if name.startswith("fleetlens_fsx")]


def test_nothing_is_asked_of_aws_by_default(lab, fake_aws):
    both = lab.server(*EVERY_SECOND, command="up", **fake_aws.env)
    eventually(lambda: both.get("status")["samples"]["kept"])
    assert both.get("storage")["fsx"] == []
    both.stop()
    assert not fake_aws.calls


def test_one_flag_sends_neuroncore_utilisation_alone_and_a_stop_flushes_it(lab, moto, writer):
    reports = lab.folder / "reports.json"
    reports.write_text(json.dumps(NEURON_REPORT) + "\n")
    agent = lab.agent(
        "inf", "--neuron-input", reports, "--cloudwatch-metric", "neuroncore-utilization", **writer
    )
    eventually(lambda: agent.metrics()['fleetlens_cloudwatch_metrics{state="admitted"}'] == 2)
    agent.stop()
    names = ["NeuronCoreUtilizationNC0", "NeuronCoreUtilizationNC1"]
    assert moto.metric_names("fleetlens") == [(name, {"node": "inf"}) for name in names]
    point = moto.statistics("fleetlens", names[0], node="inf")
    assert (point["Average"], point["Unit"]) == (62.5, "Percent")


def test_the_dry_run_lists_what_is_then_created(lab, moto, writer, queues):
    config = lab.folder / "fleetlens.yaml"
    config.write_text("""
agent:
  cloudwatch_namespace: Lab/Chosen
  cloudwatch_metric:
    - sum(depth{queue!="broken"}) by (node, Queue=queue, qeueu)
    - {series: size_mib, name: "SizeOn{node}", unit: Bytes, scale: 1048576}
    - no_such_metric
""")
    flags = [*queues, "--config", config]
    dry = fleetlens("agent", "--node", "n1", *flags, "--cloudwatch-dry-run", **NO_AWS)
    rows = [
        re.split(r"\s\s+", line) for line in dry.stdout.splitlines() if line.startswith(("depth", "Size"))
    ]
    assert rows == [
        ["depth", "Queue=a, node=n1", "None", "sum of 2 series"],
        ["depth", "Queue=%C3%A9t%C3%A9, node=n1", "None", "1 series"],
        ["SizeOnn1", "–", "Bytes", "1 series"],
    ]
    assert "$1.34 a month for each node: $0.90 for 3 metrics, and $0.44 for 43800 requests" in dry.stdout
    assert "'no_such_metric' gives no metric" in dry.stderr
    assert re.findall("has the label '(.*)'", dry.stderr) == ["qeueu"]

    agent = lab.agent("n1", *flags, *EVERY_SECOND, **writer)
    eventually(lambda: agent.metrics()[SENT] >= 3)
    assert moto.metric_names("Lab/Chosen") == [
        ("SizeOnn1", {}),
        ("depth", {"Queue": "%C3%A9t%C3%A9", "node": "n1"}),
        ("depth", {"Queue": "a", "node": "n1"}),
    ]
    assert moto.statistics("Lab/Chosen", "depth", Queue="a", node="n1")["Average"] == 4
    assert moto.statistics("Lab/Chosen", "SizeOnn1")["Maximum"] == 2 << 20


def test_the_cap_holds_back_the_later_choices_and_says_so(lab, moto, writer, queues):
    flags = [*queues, *choose("Capped", "size_mib", "depth by queue"), "--cloudwatch-max-metrics", "2"]
    dry = fleetlens("agent", *flags, "--cloudwatch-dry-run").stdout
    assert "would create 2 metrics" in dry
    assert dry.count("held back") == 2

    agent = lab.agent("n1", *flags, *EVERY_SECOND, **writer)
    eventually(lambda: agent.metrics()[SENT] >= 2)
    assert moto.metric_names("Capped") == [("depth", {"queue": "a"}), ("size_mib", {})]
    assert agent.metrics()['fleetlens_cloudwatch_metrics{state="held_back"}'] == 2
    assert agent.log.read_text().count("the cap of 2 metrics holds back 2 more") == 1


def test_what_was_refused_for_its_signature_is_sent_once_the_key_is_right(lab, moto, writer, queues):
    file = lab.folder / "credentials"

    def write_key(secret):
        fresh = file.with_suffix(".new")
        fresh.write_text(
            f"[default]\naws_access_key_id={writer['AWS_ACCESS_KEY_ID']}\naws_secret_access_key={secret}\n"
        )
        fresh.replace(file)

    write_key("wrong")
    env = writer | NO_AWS | {"AWS_SHARED_CREDENTIALS_FILE": file}
    agent = lab.agent("n1", *queues, *choose("Late", "size_mib"), *EVERY_SECOND, **env)
    eventually(lambda: "check the secret access key" in agent.log.read_text())
    waiting = eventually(lambda: agent.metrics()["fleetlens_cloudwatch_waiting_data"])
    write_key(writer["AWS_SECRET_ACCESS_KEY"])
    eventually(lambda: agent.metrics()[SENT] > waiting)
    assert moto.statistics("Late", "size_mib")["SampleCount"] > waiting
    assert agent.metrics()['fleetlens_cloudwatch_data_total{outcome="dropped"}'] == 0


def test_under_up_both_parts_send_but_no_metric_twice(lab, moto, writer, queues):
    kept = 'fleetlens_received_samples_total{outcome="kept"}'
    flags = [*queues, *choose("Both", "fleetlens_build_info", "size_mib", kept)]
    names = ["fleetlens_build_info", "size_mib", "fleetlens_received_samples_per_second"]
    # Each part also tells how many metrics it sends, this one included.
    own = ["--cloudwatch-metric", 'fleetlens_cloudwatch_metrics{state="admitted"} by job']
    both = lab.server(*flags, *own, *EVERY_SECOND, command="up", **writer)

    def counts():
        points = [moto.statistics("Both", name, **job) for name, job in moto.metric_names("Both") if job]
        return len(points) == 2 and min(point["SampleCount"] for point in points) >= 3 and points

    assert sum(point["Maximum"] for point in eventually(counts)) == len(names) + 2
    assert {name for name, job in moto.metric_names("Both") if not job} == set(names)

    flags += ["--listen", both.url.removeprefix("http://"), "--data", both.data, "--cloudwatch-dry-run"]
    dry = fleetlens("up", *flags, **NO_AWS)
    assert [line.split()[0] for line in dry.stdout.splitlines() if "1 series" in line] == names
    assert dry.stderr == ""
    both.stop()
    assert "start it without" in fleetlens("up", *flags, status=3).stderr


def test_the_servers_dry_run_finds_its_token(lab):
    server = lab.server("--require-token")
    flags = [
        "--listen",
        server.url.removeprefix("http://"),
        *choose("S", "fleetlens_build_info"),
        "--cloudwatch-dry-run",
    ]
    assert "The server would create 1 metric" in fleetlens("server", *flags, "--data", server.data).stdout
    assert "with its --data" in fleetlens("server", *flags, "--data", lab.folder, status=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can open a port as another user")
def test_the_token_goes_to_no_port_of_another_user(lab):
    offered = []

    class AsksForToken(BaseHTTPRequestHandler):
        def do_GET(self):
            offered.append(self.headers["Authorization"])
            self.send_error(401)

    stranger = 65534
    os.seteuid(stranger)
    try:
        other = HTTPServer(("127.0.0.1", 0), AsksForToken)
    finally:
        os.seteuid(0)
    threading.Thread(target=other.serve_forever, args=[0.05], daemon=True).start()
    token = lab.folder / "viewer.token"
    token.write_text("t" * 32 + "\n")
    flags = ["--listen", f"127.0.0.1:{other.server_port}", "--data", lab.folder, "--cloudwatch-dry-run"]
    flags += choose("S", "fleetlens_build_info")
    with other:
        assert "viewer.token is not sent" in fleetlens("server", *flags, status=1).stderr
        assert offered == [None]
        # The same listener is the server, once the token is its own.
        os.chown(token, stranger, -1)
        fleetlens("server", *flags, status=3)
        assert offered == [None, None, "Bearer " + "t" * 32]
        other.shutdown()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["agent", "--cloudwatch-metric", "node_load1"], "region"),
        (["agent", "--cloudwatch-period", "45s"], "whole minutes"),
        (["agent", "--cloudwatch-namespace", "AWS/EC2"], "AWS's own"),
        (["agent", "--cloudwatch-max-metrics", "0"], "from 1 to"),
        (["server", "--fsx", "/fsx"], "like fs-"),
        (["server", "--fsx", FSX], "region"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_the_start(lab, words, message):
    result = fleetlens(*words, "--listen", "127.0.0.1:0", "--data", lab.folder / "data", status=2)
    assert message in result.stderr
